package model

import (
	"fmt"
	"math"
)

// An Activation is the function that a layer applies to its sums.
type Activation string

// The last layer is always Sigmoid, and no other is.
const (
	LeakyReLU   Activation = "leaky_relu"   // x above 0, otherwise 0.01 x
	ReLU        Activation = "relu"         // x above 0, otherwise 0
	ClippedReLU Activation = "clipped_relu" // x held between 0 and 1
	Tanh        Activation = "tanh"
	Sigmoid     Activation = "sigmoid"
)

const leakySlope = 0.01

func (a Activation) checkHidden() error {
	switch a {
	case LeakyReLU, ReLU, ClippedReLU, Tanh:
		return nil
	}
	return fmt.Errorf("%q is no activation for a hidden layer: use leaky_relu, relu, clipped_relu or tanh", string(a))
}

func (a Activation) apply(x float64) float64 {
	switch a {
	case LeakyReLU:
		return max(x, leakySlope*x)
	case ReLU:
		return max(x, 0)
	case ClippedReLU:
		return min(max(x, 0), 1)
	case Tanh:
		return math.Tanh(x)
	}
	return 1 / (1 + math.Exp(-x))
}
