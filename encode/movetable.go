package encode

import (
	"fmt"
	"strings"

	"github.com/chessmill/chessmill/board"
)

// A moveTable numbers moves.
type moveTable struct {
	names   []string // in UCI
	moves   []tableMove
	indexes [5][64][64]int16 // by promotionSlot, from and to
	// leela has the king castle onto its rook in standard chess too, and gives
	// a promotion to a knight the entry of the plain move.
	leela bool
}

type tableMove struct {
	from, to  board.Square
	promotion board.Role
}

var promotionSlot = [8]uint8{board.Bishop: 1, board.Knight: 2, board.Queen: 3, board.Rook: 4}

func newMoveTable(names []string, leela bool) *moveTable {
	t := &moveTable{names: names, leela: leela}
	for i, name := range names {
		square := func(text string) board.Square { return board.SquareAt(int(text[0]-'a'), int(text[1]-'1')) }
		m := tableMove{square(name), square(name[2:]), board.NoRole}
		if len(name) > 4 {
			m.promotion = board.Role(strings.IndexByte("pnbrq", name[4]))
		}
		t.moves, *t.entry(m.from, m.to, m.promotion) = append(t.moves, m), int16(i)
	}
	if leela {
		t.indexes[promotionSlot[board.Knight]] = t.indexes[0]
	}
	return t
}

func (t *moveTable) at(index int16) (from, to board.Square, promotion board.Role) {
	m := t.moves[index]
	return m.from, m.to, m.promotion
}

func (t *moveTable) entry(from, to board.Square, promotion board.Role) *int16 {
	return &t.indexes[promotionSlot[promotion&7]][from&63][to&63]
}

func (t *moveTable) has(index int16) bool { return index >= 0 && int(index) < len(t.names) }

func (t *moveTable) index(m board.Move, chess960, flipped bool) int16 {
	if m == board.NoMove {
		return -1
	}
	return *t.entry(flipIf(flipped, m.From()), flipIf(flipped, m.UCITarget(chess960 || t.leela)), m.Promotion())
}

func (t *moveTable) decode(p *board.Position, index int16, flipped bool) (board.Move, error) {
	if !t.has(index) {
		return board.NoMove, fmt.Errorf("%w: the move table has no index %d", board.ErrNotAMove, index)
	}
	from, to, promotion := t.at(index)
	from, to = flipIf(flipped, from), flipIf(flipped, to)
	if t.leela && promotion == board.NoRole && to.Rank()%7 == 0 && p.RoleAt(from) == board.Pawn {
		promotion = board.Knight
	}
	if move, legal := p.FindMove(from, to, promotion); legal {
		return move, nil
	}
	return board.NoMove, board.ErrIllegalMove
}

// translate returns the index in another table of a move on a board, or −1 for none.
// A table of Leela's kind is only ever used in the mover's view.
func (t *moveTable) translate(index int16, other *moveTable, planes *Planes, chess960 bool) int16 {
	if !t.has(index) {
		return -1
	}
	from, to, promotion := t.at(index)
	if t.leela != other.leela {
		const e1 = 4
		switch moves := func(role board.Role) bool { return planes[role]>>from&1 != 0 }; {
		case moves(board.Pawn) && to.Rank() == 7 && promotion == board.NoRole:
			promotion = board.Knight
		case moves(board.King) && !chess960 && from == e1 && to.Rank() == 0:
			to = [8]board.Square{2, 1, 0, 3, 4, 5, 7, 6}[to] // a1 and c1 change places, and so do g1 and h1
		}
	}
	return *other.entry(from, to, promotion)
}

func queenTargets(from board.Square) board.Bitboard {
	return board.Attacks(board.PieceOf(board.White, board.Queen), from, 0)
}

func knightTargets(from board.Square) board.Bitboard {
	return board.Attacks(board.PieceOf(board.White, board.Knight), from, 0)
}

// appendMoves appends the moves to the targets in ascending order.
func appendMoves(names []string, from board.Square, targets board.Bitboard) []string {
	for ; targets != 0; targets &= targets - 1 {
		names = append(names, from.String()+targets.First().String())
	}
	return names
}

// appendPromotions appends promotions in this order: by the pawn's file, then by the
// files that it moves sideways, then by the letters in roles.
func appendPromotions(names []string, fromRank, toRank int, sideways []int, roles string) []string {
	for file := range 8 {
		for _, step := range sideways {
			for i := 0; i < len(roles) && file+step >= 0 && file+step < 8; i++ {
				names = append(names, board.SquareAt(file, fromRank).String()+board.SquareAt(file+step, toRank).String()+roles[i:i+1])
			}
		}
	}
	return names
}
