package native

import (
	"slices"

	"github.com/chessmill/chessmill/internal/kernel"
	"github.com/chessmill/chessmill/model"
)

// tasksPerThread is how finely a layer's weights are cut for the second phase,
// so that the threads finish it at nearly the same time.
const tasksPerThread = 2

// A layer is what the sparse and the dense layers share.
type layer struct {
	t             *trainer
	units         int
	activation    kernel.Activation
	weights, bias *tensor

	// These have a row for each sample and a column for each unit.
	out   matrix // after the activation
	delta matrix // the loss's derivative by the sums before the activation
	ones  []float32

	// Called for each finished piece, so that bf16 products can round their copies.
	onOut, onDelta func(p, from, to int)
}

// newLayer pads the weights to this many rows.
func newLayer(t *trainer, l model.Layer, activation kernel.Activation, rows int) layer {
	return layer{
		t: t, units: l.Out, activation: activation,
		weights: newWeights(l.Weight, l.In, l.Out, rows), bias: newVector(l.Bias),
	}
}

func (l *layer) panels() int { return kernel.Panels(l.units) }

func (l *layer) reserve(samples int) {
	l.out = kernel.NewMatrix[kernel.Row](samples, l.units)
	l.delta = kernel.NewMatrix[kernel.Row](samples, l.units)
	l.ones = slices.Repeat([]float32{1}, samples)
}

// finishOut turns the sums in a piece of out into outputs.
func (l *layer) finishOut(p, from, to int) {
	rows := l.out.Panel(p)[from:to]
	l.t.kernels.Activate(l.activation, rows, rows)
	if l.onOut != nil {
		l.onOut(p, from, to)
	}
}

// finishDelta turns the derivatives by the outputs in a piece of delta into
// those by the sums.
func (l *layer) finishDelta(p, from, to int) {
	l.t.kernels.ActivateGradient(l.activation, l.delta.Panel(p)[from:to], l.out.Panel(p)[from:to])
	if l.onDelta != nil {
		l.onDelta(p, from, to)
	}
}

func (l *layer) updateBias(w *worker, p int, delta []kernel.Row) {
	n, gradient := l.t.samples, w.rows[:1]
	clear(gradient)
	l.t.kernels.WeightedSum(&gradient[0], l.ones[:n], delta[:n])
	l.t.apply(l.bias, 0, p, gradient)
}
