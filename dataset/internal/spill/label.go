package spill

import (
	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
)

// A label is one engine's eval and best move for a position. Its parts are never taken
// from different rows.
type label struct {
	eval         board.Score
	source, best int16
	extraCount   extraCount
}

var noLabel = label{eval: board.NoScore, source: -1, best: -1}

// rank says which of two labels is kept: the one with more extras, then a labeller's
// eval before one that came with the input, then one with a best move.
func (l label) rank() (rank int) {
	if l.eval != board.NoScore {
		rank = 2
		if l.byLabeller() {
			rank = 4
		}
	}
	if l.best >= 0 {
		rank++
	}
	return rank + 8*int(l.extraCount)
}

func (l label) byLabeller() bool { return l.eval != board.NoScore && l.source > 0 }

func (l label) flipIf(flipped bool) label {
	if flipped {
		l.eval, l.best = l.eval.For(board.Black), encode.FlipMove(l.best)
	}
	return l
}

// label returns the pick's label in White's view.
func (m *Pick) label() label {
	return label{m.Eval, m.EvalSource, m.Best, m.extraCount}.flipIf(m.Flipped)
}

// offer gives the pick a label in White's view, if that outranks its own.
func (m *Pick) offer(l label) {
	if l.rank() > m.label().rank() {
		l = l.flipIf(m.Flipped)
		m.Eval, m.EvalSource, m.Best, m.extraCount = l.eval, l.source, l.best, l.extraCount
	}
}
