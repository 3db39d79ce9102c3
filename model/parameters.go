package model

import (
	"slices"

	"github.com/chessmill/chessmill/internal/network/features"
	"github.com/chessmill/chessmill/internal/network/param"
)

// A Parameter is one of a network's trained tensors.
type Parameter struct {
	Name   string // as in the checkpoint, such as "layers.0.weight"
	Shape  []int
	Values []float32 // the network's own memory, not a copy
}

// Parameters lists all that training changes, first layer first, and the
// factoriser last.
func (n *Network) Parameters() []Parameter {
	var all []Parameter
	for k, l := range n.Layers {
		all = append(all,
			Parameter{param.Weight(k), []int{l.Out, l.In}, l.Weight},
			Parameter{param.Bias(k), []int{l.Out}, l.Bias})
	}
	if n.Factoriser != nil {
		all = append(all, Parameter{param.Factoriser, []int{len(n.Factoriser) / features.PieceSquares, features.PieceSquares}, n.Factoriser})
	}
	return all
}

// WithParameters returns a network of n's shape that uses the given values, by
// name and without a copy. It is valid only if every parameter is given.
func (n *Network) WithParameters(values map[string][]float32) *Network {
	other := *n
	other.Factoriser = values[param.Factoriser]
	other.Layers = slices.Clone(n.Layers)
	for k := range other.Layers {
		other.Layers[k].Weight, other.Layers[k].Bias = values[param.Weight(k)], values[param.Bias(k)]
	}
	return &other
}
