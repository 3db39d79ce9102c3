package rows

import (
	"math"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
)

// A Blend makes one target of a row's result and eval.
type Blend struct {
	EvalWeight float64
	*Sources
}

// Sources tells a dataset's rows apart by where their labels came from.
type Sources struct {
	// Scales has a factor on the evals of each source, inside the logistic function.
	Scales []float64
	// ByLabeller gives the source for each value of the column eval_source, and ByGame that of
	// the evals that came with a game. Any other eval is from source 0.
	ByLabeller []int
	ByGame     map[int64]uint8
	// OnTime has the ids of the games whose result is no label.
	OnTime map[int64]struct{}
}

// OneScale returns the Sources of rows whose evals all have one scale, and whose results all count.
func OneScale(scale float64) *Sources { return &Sources{Scales: []float64{scale}} }

// Columns returns those that s needs beside LabelColumns.
func (s *Sources) Columns() (columns dataset.Columns) {
	if len(s.ByLabeller) > 1 || len(s.ByGame) > 0 {
		columns |= dataset.EvalSource
	}
	if len(s.ByGame)+len(s.OnTime) > 0 {
		columns |= dataset.GameID
	}
	return columns
}

// Of returns the source of a row's eval.
func (s *Sources) Of(b *dataset.Batch, i int) int {
	switch {
	case len(s.ByLabeller) > 1 && b.EvalSource[i] > 0 && int(b.EvalSource[i]) < len(s.ByLabeller):
		return s.ByLabeller[b.EvalSource[i]]
	case len(s.ByGame) > 0:
		return int(s.ByGame[b.GameID[i]])
	}
	return 0
}

// Played reports whether row i's game was decided on the board.
func (s *Sources) Played(b *dataset.Batch, i int) bool {
	if len(s.OnTime) == 0 {
		return true
	}
	_, found := s.OnTime[b.GameID[i]]
	return !found
}

// Result returns a row's value, or NaN if it has none that counts.
func (s *Sources) Result(b *dataset.Batch, i int) float32 {
	if !s.Played(b, i) {
		return float32(math.NaN())
	}
	return b.Value[i]
}

// Expected returns the expected score for an eval at a scale.
func Expected(eval board.Score, scale float64) float64 {
	return 1 / (1 + math.Exp(-float64(eval)*scale))
}

// Expected returns the expected score for a row's eval.
func (s *Sources) Expected(b *dataset.Batch, i int) float64 {
	return Expected(b.Eval[i], s.Scales[s.Of(b, i)])
}

// EvalShare returns the eval's share in a row's target, and whether it has a target.
func (b Blend) EvalShare(rows *dataset.Batch, i int) (share float64, labelled bool) {
	hasEval := HasEval(rows, i)
	switch {
	case hasEval && b.EvalWeight == 1:
		return 1, true
	case !HasValue(rows, i) || !b.Played(rows, i):
		return 1, hasEval
	case !hasEval:
		return 0, true
	}
	return b.EvalWeight, true
}

// Target returns a row's target, or NaN if it has none.
func (b Blend) Target(rows *dataset.Batch, i int) float32 {
	switch share, labelled := b.EvalShare(rows, i); {
	case !labelled:
		return float32(math.NaN())
	case share == 0:
		return rows.Value[i]
	case share == 1:
		return float32(b.Expected(rows, i))
	default:
		return float32(share*b.Expected(rows, i) + (1-share)*float64(rows.Value[i]))
	}
}
