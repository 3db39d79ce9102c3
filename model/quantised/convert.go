package quantised

import (
	"cmp"
	"fmt"
	"math"

	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/model/features"
)

// The factors that most engines use.
const (
	DefaultQA    = 255
	DefaultQB    = 64
	DefaultScale = 400
)

// From quantises a perspective network by its own QA and QB, or else the usual
// ones. It rounds to the nearest integer, and refuses a weight beyond int16.
func From(net *model.Network) (*Net, error) {
	if err := net.Validate(); err != nil {
		return nil, err
	}
	set, err := features.NewPerspective(net.FeatureSet, net.Input)
	if err != nil {
		return nil, fmt.Errorf("%v is not a perspective network, so it has no quantised form", net)
	}
	if net.Heads[0].Link != model.Sigmoid {
		return nil, fmt.Errorf("engines read one score, and this network has only the heads %v: train it with --heads value,%[1]v", net.Heads)
	}
	net = net.Folded().WithFirstHead()
	first, last := net.Layers[0], net.Layers[1]
	n := &Net{
		Features: set, Hidden: first.Out, Squared: first.Activation == model.SCReLU,
		QA: cmp.Or(net.QA, DefaultQA), QB: cmp.Or(net.QB, DefaultQB),
		Scale: int(min(math.Round(1/net.EvalScale), math.MaxInt32)),
	}
	if err := n.CheckConstants(); err != nil {
		return nil, err
	}
	var errs [4]error
	n.Weights, errs[0] = round(transpose(first.Weight, first.In), n.QA, "a weight of the first layer", "QA")
	n.Biases, errs[1] = round(first.Bias, n.QA, "a bias of the first layer", "QA")
	n.OutputWeights, errs[2] = round(last.Weight, n.QB, "an output weight", "QB")
	n.OutputBiases, errs[3] = round(last.Bias, n.QA*n.QB, "an output bias", "QA × QB")
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	return n, nil
}

// CheckConstants reports a QA, QB or Scale that is out of range.
func (n *Net) CheckConstants() error {
	if min(n.QA, n.QB, n.Scale) < 1 || max(n.QA, n.QB, n.Scale) > math.MaxInt16 {
		return fmt.Errorf("QA is %d, QB %d and SCALE %d, but each must be from 1 to %d", n.QA, n.QB, n.Scale, math.MaxInt16)
	}
	return nil
}

func round(values []float32, factor int, what, factorName string) ([]int16, error) {
	rounded := make([]int16, len(values))
	for i, value := range values {
		product := math.Round(float64(value) * float64(factor))
		if product < math.MinInt16 || product > math.MaxInt16 {
			return nil, fmt.Errorf("%s overflows int16: %g times %s (%d) is %.0f; train with --clip, or export with a smaller --qa or --qb",
				what, value, factorName, factor, product)
		}
		rounded[i] = int16(product)
	}
	return rounded, nil
}

// Network returns n in floats, of which From makes n again.
func (n *Net) Network() *model.Network {
	activation := model.ClippedReLU
	if n.Squared {
		activation = model.SCReLU
	}
	return &model.Network{
		Input:      encode.Input{Encoding: encode.Encoding{Flip: true}},
		FeatureSet: features.PerspectiveName(n.Features.Kings, n.Features.Buckets()),
		EvalScale:  1 / float64(n.Scale), QA: n.QA, QB: n.QB, Heads: model.Heads{model.Value},
		Layers: []model.Layer{{
			In: n.Features.Size(), Out: n.Hidden, Activation: activation,
			Weight: transpose(divide(n.Weights, n.QA), n.Hidden), Bias: divide(n.Biases, n.QA),
		}, {
			In: 2 * n.Hidden, Out: n.Features.Buckets(),
			Weight: divide(n.OutputWeights, n.QB), Bias: divide(n.OutputBiases, n.QA*n.QB),
		}},
	}
}

func divide(values []int16, factor int) []float32 {
	quotients := make([]float32, len(values))
	for i, value := range values {
		quotients[i] = float32(float64(value) / float64(factor))
	}
	return quotients
}

func transpose(matrix []float32, columns int) []float32 {
	transposed, rows := make([]float32, len(matrix)), len(matrix)/columns
	for i, value := range matrix {
		transposed[i%columns*rows+i/columns] = value
	}
	return transposed
}
