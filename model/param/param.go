// Package param names a network's parameters. Checkpoints, ONNX files, the
// optimiser's state and the back ends all use these names, which are PyTorch's.
package param

import "fmt"

// Factoriser names the weights that all king buckets share.
const Factoriser = "factoriser.weight"

// The parameters of a move head.
const (
	MoveContextWeight = "move.context.weight"
	MoveContextBias   = "move.context.bias"
	MoveTable         = "move.table.weight"
	MoveHiddenWeight  = "move.hidden.weight"
	MoveHiddenBias    = "move.hidden.bias"
	MoveOut           = "move.out.weight"
)

// Weight returns the name of a layer's weights. Layers count from 0.
func Weight(layer int) string { return fmt.Sprintf("layers.%d.weight", layer) }

// Bias returns the name of a layer's biases.
func Bias(layer int) string { return fmt.Sprintf("layers.%d.bias", layer) }
