package quantised

import (
	"fmt"
	"math"
	"slices"

	"github.com/chessmill/chessmill/model/features"
)

// CheckHeadroom reports if an engine's 16-bit arithmetic could overflow on some
// board, however unlikely the board is.
func (n *Net) CheckHeadroom() error {
	// Vector code computes SCReLU as (x × weight) × x, with the first product in int16.
	largest := max(int(slices.Max(n.OutputWeights)), -int(slices.Min(n.OutputWeights)))
	if n.Squared && largest*n.QA > math.MaxInt16 {
		return fmt.Errorf("an output weight of size %d times QA (%d) overflows the int16 multiply-add that most engines use for SCReLU", largest, n.QA)
	}
	for bucket := range n.Features.Kings.Count() {
		for unit := range n.Hidden {
			if bound := max(n.accumulatorBound(bucket, unit, 1), n.accumulatorBound(bucket, unit, -1)); bound > math.MaxInt16 {
				return fmt.Errorf("the sum of hidden unit %d may reach a size of %d, which overflows an int16 accumulator", unit, bound)
			}
		}
	}
	return nil
}

// accumulatorBound returns the most that sign times a unit's sum can be, with
// 32 pieces of any kind on squares of their own.
func (n *Net) accumulatorBound(bucket, unit, sign int) int {
	var bySquare [64]int
	for input := range features.PieceSquares {
		weight := n.Weights[(bucket*features.PieceSquares+input)*n.Hidden+unit]
		bySquare[input%64] = max(bySquare[input%64], sign*int(weight))
	}
	slices.Sort(bySquare[:])
	bound := sign * int(n.Biases[unit])
	for _, weight := range bySquare[32:] {
		bound += weight
	}
	return bound
}
