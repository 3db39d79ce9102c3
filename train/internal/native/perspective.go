package native

import (
	"math"

	"github.com/chessmill/chessmill/internal/kernel"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/model/features"
	"github.com/chessmill/chessmill/model/param"
	"github.com/chessmill/chessmill/train/internal/backend"
)

// lossSamples is how many samples one task computes the loss of.
const lossSamples = 512

// A perspective trains the network that engines use. It takes the two views of
// a sample apart, and sorts all views into parts that share a king bucket, so a
// part needs no more weights than a network without buckets has.
//
// A step has three parallel phases. The first takes each part forward. The
// second puts each sample's views together for its loss. The third takes each
// panel of hidden units backward through all parts, and updates its weights.
// A large batch does the first and the third in fixed point.
type perspective struct {
	*core
	features *features.Perspective
	loss     backend.Loss
	squared  bool

	weights, bias *tensor
	factoriser    *tensor // may be nil
	folded        matrix  // the weights plus the factoriser
	// The output's weights have two rows for each bucket: the mover's, and the other side's.
	outWeights, outBias *tensor

	fixed        fixedPoint
	fixedSamples int // the smallest batch that uses it

	batch *backend.Batch
	order viewOrder
	// These have a row for each view, in sorted order.
	out     matrix    // the accumulators, held between 0 and 1
	dots    []float32 // the view's share of the logit
	factors []float32 // the loss's derivative by that
	// These have a value for each sample.
	losses []float64
	deltas []float32
}

func newPerspective(c *core, net *model.Network, loss backend.Loss) (*perspective, error) {
	set, err := features.NewPerspective(net.FeatureSet, net.Input)
	if err != nil {
		return nil, err
	}
	first, last := net.Layers[0], net.Layers[1]
	t := &perspective{
		core: c, features: set, loss: loss, squared: first.Activation == model.SCReLU, fixedSamples: fixedSamples,
		weights: newWeights(first.Weight, first.In, first.Out, first.In), bias: newVector(first.Bias),
		outWeights: newRows(last.Weight, first.Out), outBias: newVector(last.Bias),
	}
	t.tensors[param.Weight(0)], t.tensors[param.Bias(0)] = t.weights, t.bias
	t.tensors[param.Weight(1)], t.tensors[param.Bias(1)] = t.outWeights, t.outBias
	t.folded = t.weights.value
	if net.Factoriser != nil {
		t.factoriser = newWeights(net.Factoriser, features.PieceSquares, first.Out, features.PieceSquares)
		t.tensors[param.Factoriser] = t.factoriser
		t.folded = t.weights.newMatrix()
		for p := range t.folded.Panels {
			for first := 0; first < t.folded.Rows; first += features.PieceSquares {
				t.fold(p, first, features.PieceSquares)
			}
		}
	}
	return t, nil
}

// fold brings rows of a panel of t.folded, all in one king bucket, up to date.
func (t *perspective) fold(p, first, rows int) {
	t.kernels.Add(t.folded.Panel(p)[first:][:rows], t.weights.value.Panel(p)[first:][:rows],
		t.factoriser.value.Panel(p)[first%features.PieceSquares:][:rows])
}

func (t *perspective) Step(b *backend.Batch, learningRate float64) (float64, error) {
	t.learn(b, t.beginStep(learningRate))
	var sum float64
	for _, loss := range t.losses[:b.Len()] {
		sum += loss
	}
	return sum / float64(b.Len()), nil
}

func (t *perspective) Gradients(b *backend.Batch) (backend.Tensors, error) {
	return t.gradients(func(apply applyFunc) { t.learn(b, apply) }), nil
}

func (t *perspective) Predict(b *backend.Batch, scores []float32) error {
	for first := 0; first < b.Len(); first += predictSamples {
		end := min(first+predictSamples, b.Len())
		t.begin(&backend.Batch{Inputs: b.Inputs, Starts: b.Starts[first : end+1]})
		t.growOut()
		t.pool.run(len(t.order.parts), func(_ *worker, i int) { t.forward(&t.order.parts[i]) })
		for i := range end - first {
			scores[first+i] = float32(sigmoid(t.logit(i)))
		}
	}
	return nil
}

func (t *perspective) learn(b *backend.Batch, apply applyFunc) {
	t.begin(b)
	fixed, forward := t.pack(), t.forwardFixed
	if !fixed {
		t.growOut()
		forward = t.forward
	}
	t.pool.run(len(t.order.parts), func(_ *worker, i int) {
		part := &t.order.parts[i]
		forward(part)
		part.views.Transpose()
	})
	t.pool.run(ceilDiv(b.Len(), lossSamples), func(_ *worker, task int) {
		for i := task * lossSamples; i < min((task+1)*lossSamples, b.Len()); i++ {
			loss, delta := lossAndDelta(t.loss, t.logit(i), float64(b.Targets[i]))
			t.losses[i], t.deltas[i] = loss, float32(delta/float64(b.Len()))
		}
	})
	var outBiasGradient kernel.Row
	var largest float32
	for i, delta := range t.deltas[:b.Len()] {
		t.factors[t.order.places[2*i]], t.factors[t.order.places[2*i+1]] = delta, delta
		outBiasGradient[t.outputOf(i)] += delta
		largest = max(largest, float32(math.Abs(float64(delta))))
	}
	apply(t.outBias, 0, 0, []kernel.Row{outBiasGradient})
	if fixed {
		t.pool.run(len(t.fixed.pairs), func(w *worker, p int) { t.backwardFixed(w, p, largest, apply) })
	} else {
		t.pool.run(t.out.Panels, func(w *worker, p int) { t.backward(w, p, apply) })
	}
}

// begin makes b the batch in progress.
func (t *perspective) begin(b *backend.Batch) {
	t.batch = b
	t.order.sort(b, t.features)
	if n := b.Len(); n > len(t.losses) {
		t.dots, t.factors = make([]float32, 2*n), make([]float32, 2*n)
		t.losses, t.deltas = make([]float64, n), make([]float32, n)
	}
}

// growOut makes room for the batch's accumulators as floats.
func (t *perspective) growOut() {
	if views := 2 * t.batch.Len(); views > t.out.Rows {
		t.out = kernel.NewMatrix[kernel.Row](views, t.weights.out)
	}
}

// setViews lists the inputs of a part's views, and clears their shares of the logits.
func (t *perspective) setViews(part *part) {
	var inputs [partViews][]uint16
	for i, view := range t.order.views[part.from:part.to] {
		inputs[i] = t.batch.View(int(view>>1), int(view&1))
	}
	part.views.Set(inputs[:part.to-part.from], part.kingBucket, t.folded.Rows)
	clear(t.dots[part.from:part.to])
}

// forward computes the accumulators of a part's views, and their shares of the logits.
func (t *perspective) forward(part *part) {
	t.setViews(part)
	for p := range t.out.Panels {
		for _, run := range part.runs {
			t.kernels.Accumulate(t.out.Panel(p)[run.from:run.to], t.dots[run.from:run.to], &part.views, run.from-part.from,
				t.folded, p, &t.bias.vector()[p], t.readout(p, run))
		}
	}
}

func (t *perspective) readout(p int, r run) kernel.Readout {
	return kernel.Readout{Weights: &t.outWeights.value.Panel(p)[r.outRow], Squared: t.squared}
}

func (t *perspective) outputOf(sample int) uint8 { return t.order.outputs[sample] }

func (t *perspective) logit(sample int) float64 {
	places := t.order.places[2*sample:]
	return float64(t.outBias.vector()[0][t.outputOf(sample)] + t.dots[places[0]] + t.dots[places[1]])
}

// backward sums the gradients of a panel of hidden units, and applies them.
func (t *perspective) backward(w *worker, p int, apply applyFunc) {
	if w.gradient == nil {
		w.gradient, w.delta = kernel.Aligned[kernel.Row](t.folded.Rows), kernel.Aligned[kernel.Row](partViews+1)
	}
	small := w.rows[:1+t.outWeights.value.Rows]
	clear(small)
	biasGradient, outGradient := small[:1], small[1:]
	for i := range t.order.parts {
		part := &t.order.parts[i]
		for _, run := range part.runs {
			t.kernels.Propagate(w.delta[run.from-part.from:run.to-part.from], t.out.Panel(p)[run.from:run.to],
				t.factors[run.from:run.to], t.readout(p, run), &outGradient[run.outRow], &biasGradient[0])
		}
		t.kernels.AddByInput(w.gradient, w.delta[:part.views.Len()+1], &part.views)
	}
	apply(t.bias, 0, p, biasGradient)
	apply(t.outWeights, p, 0, outGradient)
	t.updateWeights(w, w.gradient, p, apply)
}

// updateWeights applies a panel's gradient and clears it. It takes a few
// rows at a time, so that they stay in the first-level cache throughout.
func (t *perspective) updateWeights(w *worker, panel []kernel.Row, p int, apply applyFunc) {
	const rows = kernel.Width
	for input := 0; input < features.PieceSquares; input += rows {
		if t.factoriser != nil {
			sum := w.rows[:rows]
			clear(sum)
			for first := input; first < len(panel); first += features.PieceSquares {
				t.kernels.Add(sum, sum, panel[first:][:rows])
			}
			apply(t.factoriser, p, input, sum)
		}
		for first := input; first < len(panel); first += features.PieceSquares {
			gradient := panel[first:][:rows]
			changed := apply(t.weights, p, first, gradient)
			clear(gradient)
			if changed && t.factoriser != nil {
				t.fold(p, first, rows)
			}
		}
	}
}
