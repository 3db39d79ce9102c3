package native

import (
	"math"

	"github.com/chessmill/chessmill/internal/kernel"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train/internal/backend"
)

// A derivative smaller than minDelta is rounded to zero. A
// saturated sigmoid would otherwise send denormals through every product.
const minDelta = 1e-20

// A headLayer is the last layer, with its few units, and the heads' losses.
type headLayer struct {
	t             *trainer
	in            *layer
	heads         model.Heads
	loss          backend.Loss
	weights, bias *tensor // the weights have a row for each unit

	sums, deltas [][]float32 // for each unit, a value for each sample
	losses       []float64   // for each sample
}

func newHeadLayer(t *trainer, l model.Layer, in *layer, loss backend.Loss) *headLayer {
	return &headLayer{t: t, in: in, heads: t.shape.Heads, loss: loss, weights: newRows(l.Weight, l.In), bias: newVector(l.Bias)}
}

// identity returns a layer that passes on its inputs. It follows the sparse layer
// of a network without hidden layers, and is not trained.
func identity(size int) model.Layer {
	l := model.Layer{In: size, Out: size, Weight: make([]float32, size*size), Bias: make([]float32, size)}
	for i := range size {
		l.Weight[i*size+i] = 1
	}
	return l
}

func (h *headLayer) reserve(samples int) {
	h.sums, h.deltas, h.losses = nil, nil, make([]float64, samples)
	for range h.heads.Size() {
		h.sums, h.deltas = append(h.sums, make([]float32, samples)), append(h.deltas, make([]float32, samples))
	}
}

func (h *headLayer) forward(from, to int) {
	for unit, bias := range kernel.Floats(h.bias.vector())[:len(h.sums)] {
		sums := h.sums[unit][from:to]
		for i := range sums {
			sums[i] = bias
		}
		for p := range h.in.panels() {
			h.t.kernels.Dot(sums, h.in.out.Panel(p)[from:to], &h.weights.value.Panel(p)[unit])
		}
	}
}

// outputs fills dst with the outputs of the samples from first on.
func (h *headLayer) outputs(dst []float32, first int) {
	values := make([]float64, len(h.sums))
	for i := first; len(dst) > 0; i, dst = i+1, dst[len(values):] {
		for unit := range values {
			values[unit] = float64(h.sums[unit][i])
		}
		for unit, output := range h.heads.Link(values) {
			dst[unit] = float32(output)
		}
	}
}

// backward computes the losses, and the deltas of the layer before.
func (h *headLayer) backward(w *worker, from, to int) {
	end, unit := min(to, h.t.batch.Len()), 0
	clear(h.losses[from:to])
	for _, head := range h.heads {
		if head.Link == model.Softmax {
			h.softmaxLosses(unit, unit+head.Size(), from, end)
		} else {
			h.sigmoidLosses(unit, from, end)
		}
		unit += head.Size()
	}
	for _, deltas := range h.deltas {
		clear(deltas[end:to])
	}
	for p := range h.in.panels() {
		weights, delta := h.weights.value.Panel(p), h.in.delta.Panel(p)
		for unit := range h.deltas {
			if unit == 0 && h.t.moves == nil { // otherwise the move head has set the deltas
				h.t.kernels.Outer(delta[from:to], h.deltas[0][from:to], &weights[0])
				continue
			}
			for first := from; first < to; first += len(w.rows) {
				n := min(len(w.rows), to-first)
				h.t.kernels.Outer(w.rows[:n], h.deltas[unit][first:][:n], &weights[unit])
				h.t.kernels.Add(delta[first:][:n], delta[first:][:n], w.rows[:n])
			}
		}
		h.in.finishDelta(p, from, to)
	}
}

func (h *headLayer) sigmoidLosses(unit, from, to int) {
	targets, scale := h.t.batch.Targets, h.scale()
	for i := from; i < to; i++ {
		var loss, delta float64
		if target := targets[i*len(h.sums)+unit]; target == target {
			loss, delta = lossAndDelta(h.loss, float64(h.sums[unit][i]), float64(target))
		}
		h.losses[i], h.deltas[unit][i] = h.losses[i]+loss, float32(delta*scale)
	}
}

// softmaxLosses adds the cross-entropy of the units from first up to end.
func (h *headLayer) softmaxLosses(first, end, from, to int) {
	scale, odds := h.scale(), make([]float64, end)
	for i := from; i < to; i++ {
		targets, largest := h.t.batch.Targets[i*len(h.sums):], h.sums[first][i]
		for unit := first; unit < end; unit++ {
			largest = max(largest, h.sums[unit][i])
		}
		var total, mass float64 // the mass of the targets is 1, or 0 without this label
		for unit := first; unit < end; unit++ {
			sum, target := float64(h.sums[unit][i]-largest), float64(targets[unit])
			odds[unit] = math.Exp(sum)
			total, mass, h.losses[i] = total+odds[unit], mass+target, h.losses[i]-target*sum
		}
		h.losses[i] += mass * math.Log(total)
		for unit := first; unit < end; unit++ {
			h.deltas[unit][i] = float32(scale * flush(mass*odds[unit]/total-float64(targets[unit])))
		}
	}
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// lossAndDelta returns the loss of a sigmoid output and its derivative by the logit.
func lossAndDelta(kind backend.Loss, logit, target float64) (loss, delta float64) {
	score := sigmoid(logit)
	miss := score - target
	if kind == backend.MSE {
		return miss * miss, flush(2 * miss * score * (1 - score))
	}
	// -target log(score) - (1-target) log(1-score), in a form that stays finite.
	return max(logit, 0) - logit*target - math.Log(max(score, 1-score)), flush(miss)
}

func flush(delta float64) float64 {
	if math.Abs(delta) < minDelta {
		return 0
	}
	return delta
}

func (h *headLayer) meanLoss() float64 {
	n, sum := h.t.batch.Len(), 0.0
	for _, loss := range h.losses[:n] {
		sum += loss
	}
	return sum * backend.OutcomeWeight(h.t.shape) / float64(n)
}

// scale returns a sample's weight in the loss.
func (h *headLayer) scale() float64 {
	return backend.OutcomeWeight(h.t.shape) / float64(h.t.batch.Len())
}

// updates returns the layer's tasks for the second phase.
func (h *headLayer) updates() (tasks []func(*worker)) {
	for p := range h.in.panels() {
		tasks = append(tasks, func(w *worker) {
			n, gradient := h.t.samples, w.rows[:len(h.deltas)]
			clear(gradient)
			for unit, deltas := range h.deltas {
				h.t.kernels.WeightedSum(&gradient[unit], deltas[:n], h.in.out.Panel(p)[:n])
			}
			h.t.apply(h.weights, p, 0, gradient)
		})
	}
	return append(tasks, func(w *worker) {
		w.rows[0] = kernel.Row{}
		for unit, deltas := range h.deltas {
			var sum float32
			for _, delta := range deltas[:h.t.samples] {
				sum += delta
			}
			w.rows[0][unit] = sum
		}
		h.t.apply(h.bias, 0, 0, w.rows[:1])
	})
}
