package model

import (
	"slices"

	"github.com/chessmill/chessmill/model/features"
	"github.com/chessmill/chessmill/model/param"
)

// A Parameter is one of a network's trained tensors.
type Parameter struct {
	Name   string // as in the checkpoint, such as "layers.0.weight"
	Shape  []int
	Values []float32 // the network's own memory, not a copy
	// ClipShare is its share of a limit on the weights: a half for two tensors that are added up.
	ClipShare float64
}

// Parameters lists all that training changes, first layer first, and the
// factoriser or the move head last.
func (n *Network) Parameters() []Parameter {
	var all []Parameter
	for k, l := range n.Layers {
		all = append(all,
			Parameter{param.Weight(k), []int{l.Out, l.In}, l.Weight, 1},
			Parameter{param.Bias(k), []int{l.Out}, l.Bias, 1})
	}
	if n.Factoriser != nil {
		all = append(all, Parameter{param.Factoriser, []int{len(n.Factoriser) / features.PieceSquares, features.PieceSquares}, n.Factoriser, 0.5})
		all[0].ClipShare = 0.5
	}
	if h := n.Move; h != nil {
		all = append(all,
			Parameter{param.MoveContextWeight, []int{h.Context.Out, h.Context.In}, h.Context.Weight, 1},
			Parameter{param.MoveContextBias, []int{h.Context.Out}, h.Context.Bias, 1},
			Parameter{param.MoveTable, []int{features.MoveInputs, h.Context.Out}, h.Table, 1},
			Parameter{param.MoveHiddenWeight, []int{h.Hidden.Out, h.Hidden.In}, h.Hidden.Weight, 1},
			Parameter{param.MoveHiddenBias, []int{h.Hidden.Out}, h.Hidden.Bias, 1},
			Parameter{param.MoveOut, []int{1, h.Hidden.Out}, h.Out, 1})
	}
	return all
}

// WithParameters returns a network of n's shape that uses these values, by the parameters'
// names, without a copy. It is valid only if every parameter is there.
func (n *Network) WithParameters(values map[string][]float32) *Network {
	net := *n
	net.Factoriser, net.Layers = values[param.Factoriser], slices.Clone(n.Layers)
	for k := range net.Layers {
		net.Layers[k].Weight, net.Layers[k].Bias = values[param.Weight(k)], values[param.Bias(k)]
	}
	if n.Move != nil {
		h := *n.Move
		h.Context.Weight, h.Context.Bias, h.Table = values[param.MoveContextWeight], values[param.MoveContextBias], values[param.MoveTable]
		h.Hidden.Weight, h.Hidden.Bias, h.Out = values[param.MoveHiddenWeight], values[param.MoveHiddenBias], values[param.MoveOut]
		net.Move = &h
	}
	return &net
}
