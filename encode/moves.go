package encode

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/board"
)

// MoveCount is the size of the move table: every queen and knight move and the
// 176 promotions, as UCI strings sorted as text.
const MoveCount = 1968

var uciMoves = newMoveTable(allUCIMoves())

func allUCIMoves() (names []string) {
	queen, knight := board.PieceOf(board.White, board.Queen), board.PieceOf(board.White, board.Knight)
	// Squares are visited file by file, which is their order as text.
	for i := range 64 {
		from := board.SquareAt(i/8, i%8)
		reach := board.Attacks(queen, from, 0) | board.Attacks(knight, from, 0)
		for j := range 64 {
			to := board.SquareAt(j/8, j%8)
			if !reach.Has(to) {
				continue
			}
			name := from.String() + to.String()
			names = append(names, name)
			if canPromote(from, to) {
				names = append(names, name+"b", name+"n", name+"q", name+"r")
			}
		}
	}
	return names
}

func canPromote(from, to board.Square) bool {
	sideways := from.File() - to.File()
	return sideways >= -1 && sideways <= 1 &&
		(from.Rank() == 6 && to.Rank() == 7 || from.Rank() == 1 && to.Rank() == 0)
}

// Moves returns the move table.
func Moves() []string { return slices.Clone(uciMoves.names) }

// MoveIndex returns the place in the move table of a move, flipped if asked, or
// −1 for NoMove. Castling is e1g1, but the king taking its rook in Chess960.
func MoveIndex(m board.Move, chess960, flipped bool) int16 {
	return uciMoves.index(m, chess960, flipped)
}

// DecodeMove is the inverse of MoveIndex for a legal move in the real position p.
func DecodeMove(p *board.Position, index int16, flipped bool) (board.Move, error) {
	return uciMoves.decode(p, index, flipped)
}

// FlipMove returns the index of a move with its ranks mirrored, or −1 for an index
// outside the move table.
func FlipMove(index int16) int16 {
	if index < 0 || int(index) >= len(uciMoves.flipped) {
		return -1
	}
	return uciMoves.flipped[index]
}

// A moveTable numbers moves.
type moveTable struct {
	names   []string         // in UCI
	indexes [5][64][64]int16 // by promotionSlot, from and to
	flipped []int16
}

var promotionSlot = [8]uint8{board.Bishop: 1, board.Knight: 2, board.Queen: 3, board.Rook: 4}

func newMoveTable(names []string) *moveTable {
	t := &moveTable{names: names}
	entry := func(name string, flipped bool) *int16 {
		square := func(text string) board.Square {
			return flipIf(flipped, board.SquareAt(int(text[0]-'a'), int(text[1]-'1')))
		}
		return &t.indexes[strings.Index(" bnqr", name[4:])][square(name)][square(name[2:])]
	}
	for i, name := range names {
		*entry(name, false) = int16(i)
	}
	for _, name := range names {
		t.flipped = append(t.flipped, *entry(name, true))
	}
	return t
}

func (t *moveTable) index(m board.Move, chess960, flipped bool) int16 {
	if m == board.NoMove {
		return -1
	}
	from, to := flipIf(flipped, m.From()), flipIf(flipped, m.UCITarget(chess960))
	return t.indexes[promotionSlot[m.Promotion()&7]][from&63][to&63]
}

func (t *moveTable) decode(p *board.Position, index int16, flipped bool) (board.Move, error) {
	if index < 0 || int(index) >= len(t.names) {
		return board.NoMove, fmt.Errorf("%w: the move table has no index %d", board.ErrNotAMove, index)
	}
	name := []byte(t.names[index])
	if flipped {
		name[1], name[3] = '1'+'8'-name[1], '1'+'8'-name[3]
	}
	return p.ParseUCI(string(name))
}
