package model

import (
	"math"
	"slices"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/model/features"
)

// Predict returns White's expected score, from 0 to 1, in the last position of
// a game so far, given in playing order. One position is enough: the earlier
// ones matter only to a network that is fed history, and the first stands in
// for those that are missing. With no position at all, it returns NaN.
func (n *Network) Predict(game ...board.Position) float64 {
	return ExpectedScore(n.Heads, n.Outputs(game...))
}

// Outputs is like Predict, but returns the outputs of all heads in turn, for White.
func (n *Network) Outputs(game ...board.Position) []float64 {
	return n.RatedOutputs(encode.Ratings{}, game...)
}

// RatedOutputs is Outputs for players whose ratings are known: White's, then Black's.
func (n *Network) RatedOutputs(ratings encode.Ratings, game ...board.Position) []float64 {
	if len(game) == 0 {
		return slices.Repeat([]float64{math.NaN()}, n.Heads.Size())
	}
	sample := n.sample(ratings, game)
	outputs := n.outputs(&sample)
	if n.Input.Flips(sample.Turn()) {
		n.Heads.Turn(outputs)
	}
	return outputs
}

func (n *Network) sample(ratings encode.Ratings, game []board.Position) encode.Sample {
	sample := n.Input.Sample(game...)
	sample.Ratings = ratings.For(n.Input.Flips(sample.Turn()))
	return sample
}

// Score returns the expected score of a sample in the network's encoding, in the
// sample's view. It is computed plainly, in float64, and is NaN if the feature set
// or an activation is unknown.
func (n *Network) Score(sample *encode.Sample) float64 {
	return ExpectedScore(n.Heads, n.outputs(sample))
}

func (n *Network) outputs(sample *encode.Sample) []float64 {
	set, err := features.New(n.FeatureSet, n.Input)
	if err != nil {
		return slices.Repeat([]float64{math.NaN()}, n.Heads.Size())
	}
	values, inputs := n.trunk(set, sample)
	if len(n.Layers) > 1 {
		values = n.Layers[len(n.Layers)-1].apply(values)
	}
	size := n.Heads.Size()
	outputs := n.Heads.Link(values[set.BucketOf(inputs)*size:][:size])
	if set.Opposed(sample) {
		n.Heads.Turn(outputs)
	}
	return outputs
}

// trunk returns the outputs of the last hidden layer, or else of the only layer, and the number of active inputs in a view.
func (n *Network) trunk(set features.Set, sample *encode.Sample) (values []float64, inputs int) {
	for view := range set.Views() {
		active := set.AppendActive(nil, sample, view)
		values, inputs = append(values, n.firstLayer(active)...), len(active)
	}
	for k := 1; k < len(n.Layers)-1; k++ {
		values = n.Layers[k].apply(values)
	}
	return values, inputs
}

func (n *Network) firstLayer(active []uint16) []float64 {
	l := n.Layers[0]
	out := make([]float64, l.Out)
	for o := range out {
		weights, sum := l.Weight[o*l.In:], float64(l.Bias[o])
		for _, index := range active {
			if index&encode.Negative == 0 {
				sum += float64(weights[index])
			} else {
				sum -= float64(weights[index&^encode.Negative])
			}
			if n.Factoriser != nil {
				sum += float64(n.Factoriser[o*features.PieceSquares+int(index)%features.PieceSquares])
			}
		}
		out[o] = sum
	}
	return l.Activation.apply(out)
}

func (l Layer) apply(in []float64) []float64 {
	out := make([]float64, l.Out)
	for o := range out {
		sum := float64(l.Bias[o])
		for i, w := range l.Weight[o*l.In:][:len(in)] {
			sum += float64(w) * in[i]
		}
		out[o] = sum
	}
	return l.Activation.apply(out)
}
