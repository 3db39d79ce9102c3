package graph

import (
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/model/features"
	"github.com/chessmill/chessmill/model/param"
	"github.com/chessmill/chessmill/train/internal/backend"
)

// perspectiveLogits computes every output bucket for every row, and then picks each row's own.
func (g *graph) perspectiveLogits(net *model.Network, views gorgonia.Nodes,
	matrix func(name string, values []float32, rows, columns int) *gorgonia.Node,
	parameter func(name string, values []float32, rows int) *gorgonia.Node,
) *gorgonia.Node {
	first, last := net.Layers[0], net.Layers[1]
	weight, bias := parameter(param.Weight(0), first.Weight, first.Out), parameter(param.Bias(0), first.Bias, 1)
	var factoriser *gorgonia.Node
	if net.Factoriser != nil {
		factoriser = parameter(param.Factoriser, net.Factoriser, first.Out)
	}
	var hidden gorgonia.Nodes
	for view, inputs := range views {
		sums := plusBias(timesTransposed(inputs, weight), bias)
		g.shared[view] = make([]float32, g.rows*features.PieceSquares)
		if factoriser != nil {
			shared := matrix(fmt.Sprint("shared", view), g.shared[view], g.rows, features.PieceSquares)
			sums = must(gorgonia.Add(sums, timesTransposed(shared, factoriser)))
		}
		// A product sets the view in its half of the hidden layer.
		place := make([]float32, first.Out*last.In)
		for unit := range first.Out {
			place[unit*last.In+view*first.Out+unit] = 1
		}
		hidden = append(hidden, must(gorgonia.Mul(must(activations[first.Activation](sums)), matrix(fmt.Sprint("place", view), place, first.Out, last.In))))
	}
	outputs := timesTransposed(must(gorgonia.Add(hidden[0], hidden[1])), parameter(param.Weight(1), last.Weight, last.Out))
	outputs = plusBias(outputs, parameter(param.Bias(1), last.Bias, 1))

	g.buckets = make([]float32, g.rows*last.Out)
	own := must(gorgonia.HadamardProd(outputs, matrix("buckets", g.buckets, g.rows, last.Out)))
	if last.Out == 1 {
		return own
	}
	return must(gorgonia.Mul(own, matrix("ones", slices.Repeat([]float32{1}, last.Out), last.Out, 1)))
}

// setViews fills in a row's inputs and its bucket.
func (g *graph) setViews(b *backend.Batch, row int) {
	for view := range g.inputs {
		for _, input := range b.View(row, view) {
			g.inputs[view][row*g.width+int(input)] = 1
			g.shared[view][row*features.PieceSquares+int(input)%features.PieceSquares] = 1
		}
	}
	g.buckets[row*g.perspective.Buckets()+g.perspective.BucketOf(len(b.View(row, 0)))] = 1
}
