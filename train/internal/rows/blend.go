package rows

import (
	"math"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
)

// A Blend makes one target of a row's result and eval.
type Blend struct{ EvalWeight, EvalScale float64 }

// Expected returns the expected score for an eval.
func (b Blend) Expected(eval board.Score) float64 {
	return 1 / (1 + math.Exp(-float64(eval)*b.EvalScale))
}

// EvalShare returns the eval's share in the target of a row that has a label.
func (b Blend) EvalShare(rows *dataset.Batch, i int) float64 {
	switch {
	case !HasEval(rows, i):
		return 0
	case !HasValue(rows, i):
		return 1
	}
	return b.EvalWeight
}

// Target returns the target of a row that has a label.
func (b Blend) Target(rows *dataset.Batch, i int) float32 {
	switch share := b.EvalShare(rows, i); share {
	case 0:
		return rows.Value[i]
	case 1:
		return float32(b.Expected(rows.Eval[i]))
	default:
		return float32(share*b.Expected(rows.Eval[i]) + (1-share)*float64(rows.Value[i]))
	}
}
