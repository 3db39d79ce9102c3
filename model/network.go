// Package model says what a network is: inputs, a trunk of layers, and heads. It has
// the plain prediction that judges all faster ones, the checkpoint file and ONNX.
package model

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/model/features"
)

// DefaultEvalScale turns centipawns into an expected score, as
// 1 / (1 + exp(-centipawns × scale)). It is Lichess's fit to its players' games.
const DefaultEvalScale = 0.00368208

// maxWeights keeps a typo in the layer sizes from exhausting memory.
const maxWeights = 1 << 30

// A Target describes what a network has learnt, so that it is measured against the same.
type Target struct {
	EvalWeight float64 `json:"eval_weight"` // the eval's share beside a result
	// FittedScales says that each source of evals had a scale of its own, and not Network.EvalScale.
	FittedScales bool `json:"fitted_scales"`
	ClockResults bool `json:"clock_results"` // it learnt the results that the clock decided
	// Ratings are the lowest and the highest that it was fed often enough to stand for.
	Ratings [2]int `json:"ratings,omitzero"`
}

// A Network maps a position to an expected score from 0 to 1: the mover's if
// Input.Flip is set, otherwise White's. Its methods only read it, so they may
// be called from several goroutines.
type Network struct {
	Input     encode.Input
	EvalScale float64 // between its centipawns and its scores
	// Layers are the trunk, and then a layer without activation that all heads share.
	Layers []Layer
	Heads  Heads
	// Move, if set, is a further head, which foresees the move that is played.
	Move *MoveHead
	// FeatureSet names the way that a position becomes inputs. "planes", for
	// which empty stands, gives Input's vector. NewPerspective sets a name that
	// holds the buckets, such as "perspective king_buckets=10 output_buckets=8".
	FeatureSet string
	// Factoriser, if a perspective network has one, is a row of 768 weights for
	// each hidden unit, which is added to that unit's weights in every king bucket.
	Factoriser []float32
	// QA and QB are what a perspective network's two layers are multiplied by
	// when it is quantised. Zero stands for the usual 255 and 64.
	QA, QB int
	// Target says how the labels that it was trained on became targets. It is nil if that is unknown.
	Target *Target
	// Positions holds hashes of a sample of its training positions, by which a test
	// on the same games is noticed.
	Positions []int64
}

// A Layer computes Activation(Weight × input + Bias), like PyTorch's Linear.
type Layer struct {
	In, Out    int
	Weight     []float32 // Out rows of In
	Bias       []float32 // Out
	Activation Activation
}

// New returns an untrained network with hidden layers of the given sizes, and
// the given heads or else Value. Weights and biases are uniform within ±1/√In, as in
// PyTorch, and a seed gives the same ones on every machine.
func New(input encode.Input, hidden []int, activation Activation, seed uint64, heads ...Head) (*Network, error) {
	return newMLP("", input, hidden, activation, seed, heads)
}

func newMLP(featureSet string, input encode.Input, hidden []int, activation Activation, seed uint64, heads Heads) (*Network, error) {
	set, err := features.New(featureSet, input)
	if err := errors.Join(err, activation.checkHidden()); err != nil {
		return nil, err
	}
	n := &Network{Input: input, FeatureSet: featureSet, EvalScale: DefaultEvalScale, Heads: orValue(heads)}
	in, weights := set.Size(), 0
	for _, out := range append(slices.Clone(hidden), n.Heads.Size()) {
		if out < 1 {
			return nil, fmt.Errorf("a layer of size %d: every layer needs at least one unit", out)
		}
		if out > (maxWeights-weights)/in {
			return nil, fmt.Errorf("layers of sizes %v have more than %d weights: choose smaller ones", hidden, maxWeights)
		}
		n.Layers = append(n.Layers, Layer{In: in, Out: out, Activation: activation})
		in, weights = out, weights+in*out
	}
	n.Layers[len(hidden)].Activation = ""
	n.randomise(seed)
	return n, nil
}

func orValue(heads Heads) Heads {
	if len(heads) == 0 {
		return Heads{Value}
	}
	return heads
}

func (n *Network) randomise(seed uint64) {
	random := rand.NewPCG(seed, 0)
	for i := range n.Layers {
		n.Layers[i].randomise(random)
	}
}

func (l *Layer) randomise(random rand.Source) {
	bound := 1 / math.Sqrt(float64(l.In))
	l.Weight, l.Bias = uniform(random, l.In*l.Out, bound), uniform(random, l.Out, bound)
}

func uniform(random rand.Source, n int, bound float64) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(float64(int64(random.Uint64())) / (1 << 63) * bound)
	}
	return values
}

// String returns the sizes of the input and the layers, such as 768-256-32-1,
// or (768 -> 256)x2 -> 1 for a perspective network.
func (n *Network) String() string {
	if set, err := features.NewPerspective(n.FeatureSet, n.Input); err == nil && len(n.Layers) > 0 {
		return perspectiveString(set, n.Layers[0].Out, n.Heads.Size())
	}
	sizes := []string{strconv.Itoa(n.Input.Size())}
	for _, l := range n.Layers {
		sizes = append(sizes, strconv.Itoa(l.Out))
	}
	if h := n.Move; h != nil {
		sizes[0] = strconv.Itoa(n.Layers[0].In)
		return fmt.Sprintf("%s, moves %d-%d-%d-1", strings.Join(sizes, "-"), features.MoveInputs, h.Context.Out, h.Hidden.Out)
	}
	return strings.Join(sizes, "-")
}

// Validate reports why n cannot be used or saved, if so. Networks from New,
// Load and Read are valid.
func (n *Network) Validate() error {
	set, err := features.New(n.FeatureSet, n.Input)
	if err != nil {
		return err
	}
	if !(n.EvalScale > 0) || math.IsInf(n.EvalScale, 0) {
		return fmt.Errorf("eval_scale is %v, not a positive number", n.EvalScale)
	}
	if len(n.Layers) == 0 {
		return errors.New("there are no layers")
	}
	if err := n.Heads.validate(); err != nil {
		return err
	}
	in := set.Size()
	for i, l := range n.Layers {
		if err := l.validate(in, i == len(n.Layers)-1, set.Buckets()*n.Heads.Size()); err != nil {
			return fmt.Errorf("layer %d: %w", i, err)
		}
		in = l.Out
		if i == 0 {
			in *= set.Views()
		}
	}
	return errors.Join(n.validatePerspective(), n.validateMoveHead())
}

func (l Layer) validate(in int, last bool, outputs int) error {
	switch {
	case l.In != in:
		return fmt.Errorf("it takes %d inputs but is given %d", l.In, in)
	case l.Out < 1 || len(l.Bias) != l.Out || len(l.Weight) != l.In*l.Out:
		return fmt.Errorf("%d weights and %d biases do not make %d outputs from %d inputs", len(l.Weight), len(l.Bias), l.Out, l.In)
	case slices.ContainsFunc(l.Weight, notFinite) || slices.ContainsFunc(l.Bias, notFinite):
		return errors.New("a weight is NaN or infinite")
	case !last:
		return l.Activation.checkHidden()
	case l.Out != outputs || l.Activation != "":
		return fmt.Errorf("the last layer must have %d outputs and no activation of its own, not %d and %q", outputs, l.Out, string(l.Activation))
	}
	return nil
}

func notFinite(x float32) bool { return x-x != 0 }
