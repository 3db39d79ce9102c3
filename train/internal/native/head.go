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

// A head is the last layer, with its one unit, and the loss.
type head struct {
	t             *trainer
	in            *layer
	loss          backend.Loss
	weights, bias *tensor

	// These have a value for each sample.
	logits, deltas []float32
	losses         []float64
}

func newHead(t *trainer, l model.Layer, in *layer, loss backend.Loss) *head {
	return &head{t: t, in: in, loss: loss, weights: newVector(l.Weight), bias: newVector(l.Bias)}
}

// newPassingHead is for a network without hidden layers, whose sparse layer
// already computes the logit. It is not trained.
func newPassingHead(t *trainer, in *layer, loss backend.Loss) *head {
	return newHead(t, model.Layer{Weight: []float32{1}, Bias: []float32{0}}, in, loss)
}

func (h *head) reserve(samples int) {
	h.logits, h.deltas, h.losses = make([]float32, samples), make([]float32, samples), make([]float64, samples)
}

func (h *head) forward(from, to int) {
	logits, bias, weights := h.logits[from:to], h.bias.vector()[0][0], h.weights.vector()
	for i := range logits {
		logits[i] = bias
	}
	for p := range weights {
		h.t.kernels.Dot(logits, h.in.out.Panel(p)[from:to], &weights[p])
	}
}

// scores fills dst with the scores of the samples from first on.
func (h *head) scores(dst []float32, first int) {
	for i := range dst {
		dst[i] = float32(sigmoid(float64(h.logits[first+i])))
	}
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// backward computes the losses, and the deltas of the layer before.
func (h *head) backward(from, to int) {
	n := h.t.batch.Len()
	end, scale := min(to, n), 1/float64(n)
	for i := from; i < end; i++ {
		loss, delta := lossAndDelta(h.loss, float64(h.logits[i]), float64(h.t.batch.Targets[i]))
		h.losses[i], h.deltas[i] = loss, float32(delta*scale)
	}
	clear(h.deltas[end:to])
	weights := h.weights.vector()
	for p := range weights {
		h.t.kernels.Outer(h.in.delta.Panel(p)[from:to], h.deltas[from:to], &weights[p])
		h.in.finishDelta(p, from, to)
	}
}

// lossAndDelta returns a sample's loss and its derivative by the logit.
func lossAndDelta(kind backend.Loss, logit, target float64) (loss, delta float64) {
	score := sigmoid(logit)
	miss := score - target
	if kind == backend.MSE {
		loss, delta = miss*miss, 2*miss*score*(1-score)
	} else {
		// -target log(score) - (1-target) log(1-score), in a form that stays finite.
		loss, delta = max(logit, 0)-logit*target-math.Log(max(score, 1-score)), miss
	}
	if math.Abs(delta) < minDelta {
		delta = 0
	}
	return loss, delta
}

func (h *head) meanLoss() float64 {
	n, sum := h.t.batch.Len(), 0.0
	for _, loss := range h.losses[:n] {
		sum += loss
	}
	return sum / float64(n)
}

// updates returns the head's tasks for the second phase.
func (h *head) updates() (tasks []func(*worker)) {
	for p := range h.in.panels() {
		tasks = append(tasks, func(w *worker) {
			n, gradient := h.t.samples, w.rows[:1]
			clear(gradient)
			h.t.kernels.WeightedSum(&gradient[0], h.deltas[:n], h.in.out.Panel(p)[:n])
			h.t.apply(h.weights, 0, p, gradient)
		})
	}
	return append(tasks, func(w *worker) {
		var sum float32
		for _, delta := range h.deltas[:h.t.samples] {
			sum += delta
		}
		w.rows[0] = kernel.Row{sum}
		h.t.apply(h.bias, 0, 0, w.rows[:1])
	})
}
