package model

import (
	"fmt"
	"math"
	"slices"
)

// An Activation is the function that a layer applies to its sums.
type Activation string

// The activations of hidden layers, and the links of heads.
const (
	LeakyReLU   Activation = "leaky_relu"   // x above 0, otherwise 0.01 x
	ReLU        Activation = "relu"         // x above 0, otherwise 0
	ClippedReLU Activation = "clipped_relu" // x held between 0 and 1
	SCReLU      Activation = "screlu"       // the square of ClippedReLU
	Tanh        Activation = "tanh"

	Sigmoid Activation = "sigmoid"
	Softmax Activation = "softmax"
)

const leakySlope = 0.01

// activations holds the plain form of each.
var activations = map[Activation]func(float64) float64{
	LeakyReLU:   func(x float64) float64 { return max(x, leakySlope*x) },
	ReLU:        func(x float64) float64 { return max(x, 0) },
	ClippedReLU: func(x float64) float64 { return min(max(x, 0), 1) },
	SCReLU:      func(x float64) float64 { return math.Pow(min(max(x, 0), 1), 2) },
	Tanh:        math.Tanh,
	Sigmoid:     func(x float64) float64 { return 1 / (1 + math.Exp(-x)) },
}

func (a Activation) checkHidden() error {
	if activations[a] == nil || a == Sigmoid {
		return fmt.Errorf("%q is no activation for a hidden layer: use leaky_relu, relu, clipped_relu, screlu or tanh", string(a))
	}
	return nil
}

// apply replaces sums with outputs: NaN, if the activation is unknown.
func (a Activation) apply(sums []float64) []float64 {
	if a == "" {
		return sums
	}
	if a == Softmax {
		largest, total := slices.Max(sums), 0.0
		for i, sum := range sums {
			sums[i] = math.Exp(sum - largest)
			total += sums[i]
		}
		for i := range sums {
			sums[i] /= total
		}
		return sums
	}
	f := activations[a]
	if f == nil {
		f = func(float64) float64 { return math.NaN() }
	}
	for i, sum := range sums {
		sums[i] = f(sum)
	}
	return sums
}
