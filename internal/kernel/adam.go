package kernel

import "math"

// Adam holds the settings of PyTorch's Adam, or if Decoupled of its AdamW.
type Adam struct {
	Beta1, Beta2, Epsilon, WeightDecay float64
	Decoupled                          bool
}

// An AdamStep holds the constants of one step, in the order that the assembly
// reads them.
type AdamStep [10]float32

// The moments and the weights of inputs that stop occurring decay until they
// are denormal, and many CPUs then take a hundred times as long over them. So
// absorb is added to gradients, means and weights and taken off again, which
// turns anything under 2⁻⁵⁷ into zero and leaves anything over 2⁻⁷ as it is, and
// mean squares stay above a floor whose root is far below epsilon.
const (
	absorb          = 0x1p-32
	meanSquareFloor = 1e-30
)

// Step returns the constants of step n, counted from 1.
func (a Adam) Step(n int64, learningRate float64) AdamStep {
	l2, keep := a.WeightDecay, 1.0
	if a.Decoupled {
		l2, keep = 0, 1-learningRate*a.WeightDecay
	}
	// Both bias corrections are folded into the rate and epsilon.
	root := math.Sqrt(1 - math.Pow(a.Beta2, float64(n)))
	rate := -learningRate * root / (1 - math.Pow(a.Beta1, float64(n)))
	return AdamStep{
		float32(l2), float32(keep), float32(a.Beta1), float32(1 - a.Beta1), float32(a.Beta2), float32(1 - a.Beta2),
		float32(rate), float32(a.Epsilon * root), absorb, meanSquareFloor,
	}
}

// Adam updates weights and their moments from their gradient.
func (s *Set) Adam(weights, mean, meanSquare, gradient []Row, step *AdamStep) {
	require(len(mean) == len(weights) && len(meanSquare) == len(weights) && len(gradient) == len(weights))
	s.adam(weights, mean, meanSquare, gradient, (*[10]float32)(step))
}
