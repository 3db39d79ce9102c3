package search

import (
	"math"
	"slices"

	"github.com/chessmill/chessmill/board"
)

// A picker hands out a node's moves, the most promising first. It works in
// stages, since most nodes cut off before the later ones are needed.
type picker struct {
	stage      stage
	ttMove     board.Move
	everything bool // if not, only captures and promotions that lose nothing
	wantQuiets bool // may be switched off on the way
	onlyChecks bool // the other quiet moves would be pruned, so they need no ranks
	generated  []board.Move
	ranked     []rankedMove
	losing     []board.Move
}

type stage uint8

const (
	tryTTMove stage = iota
	rankCaptures
	goodCaptures
	rankQuiets
	quietMoves
	badCaptures
)

// A rankedMove has its rank in the high 16 bits and its move in the low ones.
type rankedMove int32

func (p *picker) start(ttMove board.Move, everything bool) {
	p.stage, p.ttMove, p.everything, p.wantQuiets = tryTTMove, ttMove, everything, everything
	p.ranked, p.losing, p.onlyChecks = p.ranked[:0], p.losing[:0], false
}

// pick returns the frame's next move, or NoMove.
func (w *worker) pick(f *frame) board.Move {
	p, position := &f.picker, &f.position
	switch p.stage {
	case tryTTMove:
		p.stage++
		if m := p.ttMove; m != board.NoMove && (p.everything || !isQuiet(position, m)) && isLegal(position, m) {
			return m
		}
		fallthrough
	case rankCaptures:
		p.stage++
		p.generated = position.LegalCaptures(p.generated[:0])
		for _, m := range p.generated {
			p.add(m, 8*gain(position, m)+int(*w.history.capture(position, m))/captureHistoryDivisor-int(position.RoleAt(m.From())))
		}
		fallthrough
	case goodCaptures:
		for len(p.ranked) > 0 {
			m := p.takeBest()
			if role := m.Promotion(); (role == board.NoRole || role == board.Queen) && see(position, m, 0) {
				return m
			}
			if p.everything {
				p.losing = append(p.losing, m)
			}
		}
		p.stage++
		fallthrough
	case rankQuiets:
		p.stage++
		if p.wantQuiets {
			w.rankQuiets(f)
		}
		fallthrough
	case quietMoves:
		if p.wantQuiets && len(p.ranked) > 0 {
			return p.takeBest()
		}
		p.stage++
	}
	if len(p.losing) == 0 {
		return board.NoMove
	}
	m := p.losing[0]
	p.losing = append(p.losing[:0], p.losing[1:]...)
	return m
}

func (w *worker) rankQuiets(f *frame) {
	p, position := &f.picker, &f.position
	// For each role, the squares from which it gives direct check.
	var checks [board.NoRole + 1]board.Bitboard
	them := position.Turn().Other()
	king, occupied := position.King(them), position.Occupied()
	for role := range board.Queen {
		checks[role] = board.Attacks(board.PieceOf(them, role), king, occupied)
	}
	checks[board.Queen] = checks[board.Bishop] | checks[board.Rook]
	checks[board.King] = board.Attacks(board.PieceOf(them, board.King), king, occupied)

	var roles [64]board.Role // of the mover's pieces; 0 is the pawn
	for b := position.ByColor(position.Turn()) &^ position.ByRole(board.Pawn); b != 0; b &= b - 1 {
		roles[b.First()&63] = position.RoleAt(b.First())
	}

	p.generated = position.LegalMoves(p.generated[:0])
	if p.onlyChecks {
		for _, m := range p.generated {
			if checks[roles[m.From()]].Has(m.To()) && isQuiet(position, m) {
				p.add(m, math.MaxInt16)
			}
		}
		return
	}
	danger := lesserAttacks(position, them)
	ranked, kept := slices.Grow(p.ranked, len(p.generated))[:len(p.generated)], 0
	for _, m := range p.generated { // without branches, which would be mispredicted
		role := roles[m.From()]
		rank := w.history.score(f, role, m)
		if checks[role].Has(m.To()) {
			rank += checkBonus
		}
		rank = min(rank+threatBonus*(count(danger[role].Has(m.From()))-count(danger[role].Has(m.To()))), math.MaxInt16-1)
		if m == f.killer {
			rank = math.MaxInt16
		}
		ranked[kept] = rankedMove(rank)<<16 | rankedMove(m)
		kept += count(!position.IsCapture(m)) & count(m.Promotion() == board.NoRole) & count(m != p.ttMove)
	}
	p.ranked = ranked[:kept]
}

// lesserAttacks returns for each role the squares that a side attacks with a piece of less worth.
func lesserAttacks(p *board.Position, by board.Color) (squares [board.NoRole + 1]board.Bitboard) {
	var attacked board.Bitboard
	for role := board.Pawn; role < board.Queen; role++ {
		for b := p.Pieces(by, role); b != 0; b &= b - 1 {
			attacked |= board.Attacks(board.PieceOf(by, role), b.First(), p.Occupied())
		}
		squares[role+1] = attacked
	}
	squares[board.Bishop] = squares[board.Knight]
	return squares
}

func (p *picker) add(m board.Move, rank int) {
	if m != p.ttMove {
		p.ranked = append(p.ranked, rankedMove(rank)<<16|rankedMove(m))
	}
}

// takeBest removes the best move. It swaps by min and max because a branch
// here would be mispredicted often.
func (p *picker) takeBest() board.Move {
	rest := p.ranked[:len(p.ranked)-1]
	best := p.ranked[len(rest)]
	for i, other := range rest {
		rest[i], best = min(best, other), max(best, other)
	}
	p.ranked = rest
	return board.Move(best)
}

// isLegal checks a move from the TT, which may belong to another position.
func isLegal(p *board.Position, m board.Move) bool {
	found, ok := p.FindMove(m.From(), m.To(), m.Promotion())
	return ok && found == m
}

// givesCheck reports whether the piece that moves attacks the king. It overlooks discovered checks.
func givesCheck(p *board.Position, m board.Move) bool {
	return board.Attacks(p.PieceAt(m.From()), m.To(), p.Occupied()).Has(p.King(p.Turn().Other()))
}
