package kernel

import (
	"fmt"
	"math"
	"slices"
)

// An Activation is tanh, or else a rectifier: x between 0 and limit, slope × x
// below, and limit above. A rectifier without a slope may be squared.
type Activation struct {
	tanh, squared bool
	slope, limit  float32
}

var noLimit = float32(math.Inf(1))

// Identity is for a last layer, whose sigmoid the caller applies.
var Identity = Activation{slope: 1, limit: noLimit}

var activations = map[string]Activation{
	"leaky_relu":   {slope: 0.01, limit: noLimit},
	"relu":         {limit: noLimit},
	"clipped_relu": {limit: 1},
	"screlu":       {limit: 1, squared: true},
	"tanh":         {tanh: true},
}

// ActivationNamed returns a hidden layer's activation by its name in checkpoints.
func ActivationNamed(name string) (Activation, error) {
	f, ok := activations[name]
	if !ok {
		return Activation{}, fmt.Errorf("there is no kernel for the activation %q", name)
	}
	return f, nil
}

// Activate sets dst, which may be src, to f of src. A NaN stays one.
func (s *Set) Activate(f Activation, dst, src []Row) {
	require(len(src) == len(dst))
	if f.tanh {
		s.tanh(dst, src, tanhConstants)
	} else {
		s.rectify(dst, src, f.slope, f.limit)
	}
	if f.squared {
		s.training.square(dst)
	}
}

// ActivateGradient multiplies delta by the slope of f where it gave out.
func (s *Set) ActivateGradient(f Activation, delta, out []Row) {
	require(len(out) == len(delta))
	if f.tanh {
		s.tanhGradient(delta, out, 1)
	} else {
		s.rectifyGradient(delta, out, f.slope, f.limit)
	}
	if f.squared {
		s.training.squareGradient(delta, out)
	}
}

// tanhConstants holds the bounds beyond which tanh is ±1 in float32, and then
// P and Q, highest coefficient first, of tanh x ≈ x P(x²) / Q(x²). That is
// Lambert's continued fraction x / (1 + x² / (3 + x² / (5 + … + x² / 29))),
// which is within 5e-7 of tanh after rounding.
var tanhConstants = func() []float32 {
	const terms = 8
	p, q := [terms]float64{1}, [terms]float64{29}
	for odd := 27.0; odd > 0; odd -= 2 { // p/q becomes 1 / (odd + x² p/q)
		next := [terms]float64{odd * q[0]}
		for i := 1; i < terms; i++ {
			next[i] = odd*q[i] + p[i-1]
		}
		p, q = q, next
	}
	constants := []float32{-9, 9}
	for _, polynomial := range [][]float64{p[:], q[:]} {
		for _, c := range slices.Backward(polynomial) {
			constants = append(constants, float32(c/q[0]))
		}
	}
	return constants
}()
