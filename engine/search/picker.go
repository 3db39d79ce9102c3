package search

import (
	"math"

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
	p := &f.picker
	switch p.stage {
	case tryTTMove:
		p.stage++
		if m := p.ttMove; m != board.NoMove && (p.everything || !f.isQuiet(m)) && f.isLegal(m) {
			return m
		}
		fallthrough
	case rankCaptures:
		p.stage++
		p.generated = f.position.LegalCaptures(p.generated[:0])
		for _, m := range p.generated {
			p.add(m, 8*f.gain(m)+int(*w.history.capture(f, m))/captureHistoryDivisor-int(f.mover(m)))
		}
		fallthrough
	case goodCaptures:
		for len(p.ranked) > 0 {
			m := p.takeBest()
			if role := m.Promotion(); (role == board.NoRole || role == board.Queen) && f.see(m, 0) {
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
	p := &f.picker
	p.generated = f.position.LegalQuiets(p.generated[:0])
	if p.onlyChecks {
		for _, m := range p.generated {
			if f.givesCheck(m) {
				p.add(m, math.MaxInt16)
			}
		}
		return
	}
	for _, m := range p.generated {
		danger := f.byLesser[f.mover(m)]
		rank := w.history.score(f, m) + checkBonus*count(f.givesCheck(m)) + threatBonus*(count(danger.Has(m.From()))-count(danger.Has(m.To())))
		if m == f.killer {
			rank = 2 * math.MaxInt16
		}
		p.add(m, rank/2) // halved to fit an int16
	}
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
