package native

import "github.com/chessmill/chessmill/internal/kernel"

const (
	// fusedUnits bounds the layer after the first, whose deltas each fused task
	// reads in full. They should stay in the second-level cache.
	fusedUnits = 64
	// fusedSamples is how many deltas are finished while they are in the first-level cache.
	fusedSamples = 64
)

// fuses reports whether the first two layers are better updated by fusedUpdates.
// The results are the same either way.
func (t *trainer) fuses(threads int) bool {
	if len(t.hidden) == 0 || t.first.bf16 != nil || t.hidden[0].units > fusedUnits {
		return false
	}
	tasks := t.first.panels()
	return tasks%threads == 0 || tasks >= 4*threads
}

// fusedUpdates returns a task for each panel of the first layer, which updates
// the weights that lead to it and from it. The task also computes the panel's
// deltas, which the first phase leaves out, so that they stay in its core's cache.
func (t *trainer) fusedUpdates() (tasks []func(*worker)) {
	first, next := t.first, t.hidden[0]
	transposed := next.products.(*floatProducts).transposed
	for p := range first.panels() {
		tasks = append(tasks, func(w *worker) {
			if w.panelDelta.Rows != t.capacity {
				w.panelDelta = kernel.NewMatrix[kernel.Row](t.capacity, kernel.Width)
			}
			delta, out := w.panelDelta.Panel(0), first.out.Panel(p)
			for from := 0; from < t.samples; from += fusedSamples {
				to := min(from+fusedSamples, t.samples)
				t.kernels.Mul(kernel.Product{C: w.panelDelta, From: from, To: to, Done: func(int) {
					t.kernels.ActivateGradient(first.activation, delta[from:to], out[from:to])
				}}, next.delta, transposed.Only(p))
			}
			for q := range next.panels() {
				next.update(w, p, q)
			}
			first.updateBias(w, p, delta)
			first.update(w, p, 0, first.weights.in, w.panelDelta, 0)
		})
	}
	return tasks
}
