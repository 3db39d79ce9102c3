package model

import (
	"math"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/model/features"
)

// Predict returns White's expected score, from 0 to 1, in the last position of
// a game so far, given in playing order. One position is enough: the earlier
// ones matter only to a network that is fed history, and the first stands in
// for those that are missing. With no position at all, it returns NaN.
func (n *Network) Predict(game ...board.Position) float64 {
	if len(game) == 0 {
		return math.NaN()
	}
	sample := n.Input.Sample(game...)
	score := n.Score(&sample)
	if n.Input.Flips(sample.Turn()) {
		return 1 - score
	}
	return score
}

// Score returns the network's output for a sample in its encoding: the expected
// score in the sample's view. It is computed plainly, in float64, and is NaN if
// the feature set or an activation is unknown.
func (n *Network) Score(sample *encode.Sample) float64 {
	set, err := features.New(n.FeatureSet, n.Input)
	if err != nil {
		return math.NaN()
	}
	return n.score(set, sample)
}

func (n *Network) score(set features.Set, sample *encode.Sample) float64 {
	var values []float64
	for view := range set.Views() {
		values = append(values, n.firstLayer(set.AppendActive(nil, sample, view))...)
	}
	for _, l := range n.Layers[1:] {
		values = l.apply(values)
	}
	if set.Opposed(sample) {
		return 1 - values[set.Bucket(sample)]
	}
	return values[set.Bucket(sample)]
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
