package native

import (
	"github.com/chessmill/chessmill/internal/kernel"
	"github.com/chessmill/chessmill/model"
)

// A square holds the weights from one panel of inputs to one of units.
type square = [kernel.Width]kernel.Row

// A denseLayer is a hidden layer after the first.
type denseLayer struct {
	layer
	in       *layer
	products products
}

// products are a dense layer's three matrix products in one precision, with
// the copies of their operands that they need.
type products interface {
	reserve(samples int)
	// setWeights takes the square from input panel p to panel q, and its transpose.
	setWeights(p, q int, weights, transposed *square)
	forward(kernel.Product)         // input × weights
	backward(kernel.Product)        // delta × weightsᵀ
	gradient(dst *square, p, q int) // inputᵀ × delta
}

func newDenseLayer(t *trainer, l model.Layer, activation kernel.Activation, in *layer, bf16 bool) *denseLayer {
	d := &denseLayer{layer: newLayer(t, l, activation, in.panels()*kernel.Width), in: in}
	if bf16 {
		d.products = newBF16Products(d)
	} else {
		d.products = newFloatProducts(d)
	}
	scratch := new(square)
	for p := range in.panels() {
		for q := range d.panels() {
			d.weightsChanged(p, q, scratch)
		}
	}
	return d
}

func (l *denseLayer) reserve(samples int) {
	l.layer.reserve(samples)
	l.products.reserve(samples)
}

func (l *denseLayer) weightsChanged(p, q int, scratch *square) {
	weights := (*square)(l.weights.value.Panel(q)[p*kernel.Width:])
	kernel.Transpose(scratch, weights)
	l.products.setWeights(p, q, weights, scratch)
}

func (l *denseLayer) forward(from, to int) {
	l.products.forward(kernel.Product{
		C: l.out, From: from, To: to, Bias: l.bias.vector(),
		Done: func(p int) { l.finishOut(p, from, to) },
	})
}

// backward computes the deltas of the layer before.
func (l *denseLayer) backward(from, to int) {
	l.products.backward(kernel.Product{
		C: l.in.delta, From: from, To: to,
		Done: func(p int) { l.in.finishDelta(p, from, to) },
	})
}

// updates returns the layer's tasks for the second phase.
func (l *denseLayer) updates(threads int) (tasks []func(*worker)) {
	cuts := min(ceilDiv(tasksPerThread*threads, l.in.panels()), l.panels())
	for p := range l.in.panels() {
		for i := range cuts {
			tasks = append(tasks, func(w *worker) {
				for q, end := share(l.panels(), i, cuts); q < end; q++ {
					l.update(w, p, q)
				}
			})
		}
	}
	return tasks
}

func (l *denseLayer) update(w *worker, p, q int) {
	if p == q%l.in.panels() {
		l.updateBias(w, q, l.delta.Panel(q))
	}
	gradient := (*square)(w.rows)
	l.products.gradient(gradient, p, q)
	changed := l.t.apply(l.weights, q, p*kernel.Width, gradient[:])
	if changed {
		l.weightsChanged(p, q, gradient)
	}
}
