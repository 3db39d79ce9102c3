package native

import (
	"github.com/chessmill/chessmill/internal/kernel"
	"github.com/chessmill/chessmill/model"
)

// partSamples is how many samples one task sorts by input. It is fixed, as it
// decides the order in which their deltas are summed.
const partSamples = 512

// A sparseLayer is the first. A sample's sums are those of a few rows of
// weights, and an input's gradient is the sum of the deltas of the samples
// that have it.
type sparseLayer struct {
	layer
	byInput []kernel.Sparse // for each part of the batch

	// In bfloat16, these rounded copies are what is summed.
	bf16                   *kernel.BF16
	halfWeights, halfDelta kernel.Matrix[kernel.HalfRow]
}

func newSparseLayer(t *trainer, l model.Layer, activation kernel.Activation, bf16 bool) *sparseLayer {
	s := &sparseLayer{layer: newLayer(t, l, activation, l.In)}
	if bf16 {
		s.bf16, s.halfWeights = t.kernels.BF16, kernel.NewMatrix[kernel.HalfRow](l.In, l.Out)
		s.onDelta = func(p, from, to int) { s.round(s.halfDelta, s.delta, p, from, to) }
		for p := range s.panels() {
			s.round(s.halfWeights, s.weights.value, p, 0, l.In)
		}
	}
	return s
}

func (l *sparseLayer) round(dst kernel.Matrix[kernel.HalfRow], src matrix, p, from, to int) {
	l.bf16.Narrow(dst.Panel(p)[from:to], src.Panel(p)[from:to])
}

func (l *sparseLayer) reserve(samples int) {
	l.layer.reserve(samples)
	l.byInput = make([]kernel.Sparse, ceilDiv(samples, partSamples))
	if l.bf16 != nil {
		l.halfDelta = kernel.NewMatrix[kernel.HalfRow](samples, l.units)
	}
}

func (l *sparseLayer) forward(w *worker, from, to int) {
	b, bias := l.t.batch, l.bias.vector()
	end := min(to, b.Len())
	w.inputs.Set(b.Inputs, b.Starts[from:end+1], l.weights.in)
	for p := range l.panels() {
		out := l.out.Panel(p)
		if l.bf16 != nil {
			l.bf16.Gather(out[from:end], bias[p:p+1], &w.inputs, 0, l.halfWeights, p)
		} else {
			l.t.kernels.Gather(out[from:end], bias[p:p+1], &w.inputs, 0, l.weights.value, p)
		}
		clear(out[end:to])
		l.finishOut(p, from, to)
	}
}

func (l *sparseLayer) parts() int { return ceilDiv(l.t.batch.Len(), partSamples) }

func (l *sparseLayer) transpose(part int) {
	b, from := l.t.batch, part*partSamples
	to := min(from+partSamples, b.Len())
	l.byInput[part].SetTransposed(b.Inputs, b.Starts[from:to+1], l.weights.in, from, l.delta.Rows)
}

// updates returns the layer's tasks for the second phase.
func (l *sparseLayer) updates(threads int) (tasks []func(*worker)) {
	cuts := ceilDiv(tasksPerThread*threads, l.panels())
	for p := range l.panels() {
		for i := range cuts {
			tasks = append(tasks, func(w *worker) {
				if i == 0 {
					l.updateBias(w, p, l.delta.Panel(p))
				}
				from, to := share(l.weights.in, i, cuts)
				l.update(w, p, from, to, l.delta, p)
			})
		}
	}
	return tasks
}

// update takes the weights from a range of inputs to panel p of units, whose
// deltas are the given panel of delta.
func (l *sparseLayer) update(w *worker, p, from, to int, delta matrix, panel int) {
	for ; from < to; from += len(w.rows) {
		gradient := w.rows[:min(to-from, len(w.rows))]
		var sum []kernel.Row
		for part := range l.parts() {
			if l.bf16 != nil {
				l.bf16.Gather(gradient, sum, &l.byInput[part], from, l.halfDelta, p)
			} else {
				l.t.kernels.Gather(gradient, sum, &l.byInput[part], from, delta, panel)
			}
			sum = gradient
		}
		changed := l.t.apply(l.weights, p, from, gradient)
		if changed && l.bf16 != nil {
			l.round(l.halfWeights, l.weights.value, p, from, from+len(gradient))
		}
	}
}
