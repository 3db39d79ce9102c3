package model

import "errors"

// Widen returns a perspective network with more hidden units that computes the same as n.
// The new units have random weights, and no say in the output yet.
func (n *Network) Widen(hidden int, seed uint64) (*Network, error) {
	shape, ok := n.Perspective()
	if !ok || hidden < shape.Hidden {
		return nil, errors.New("only a perspective network can be widened, to more units than it has")
	}
	narrow := shape.Hidden
	shape.Hidden = hidden
	fresh, err := NewPerspective(n.Input.Encoding, shape, seed, n.Heads...)
	if err != nil {
		return nil, err
	}
	wide := *n
	wide.Layers, wide.Factoriser = fresh.Layers, fresh.Factoriser
	copy(wide.Factoriser, n.Factoriser)
	copy(wide.Layers[0].Weight, n.Layers[0].Weight)
	copy(wide.Layers[0].Bias, n.Layers[0].Bias)
	copy(wide.Layers[1].Bias, n.Layers[1].Bias)
	clear(wide.Layers[1].Weight)
	for half := range 2 * wide.Layers[1].Out { // each output has weights for the mover's view, then the other side's
		copy(wide.Layers[1].Weight[half*hidden:], n.Layers[1].Weight[half*narrow:][:narrow])
	}
	return &wide, nil
}
