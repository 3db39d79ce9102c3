package model

import (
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
// factoriser last.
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
	return all
}
