package native

import (
	"math"
	"slices"

	"github.com/chessmill/chessmill/internal/kernel"
)

const (
	// fixedSamples is the smallest batch that pays for packing the weights.
	fixedSamples = 1024
	// Weights are rounded to steps of 1/one. The coarsest is the QA that engines play with.
	leastOne, mostOne = 255, 1 << 14
)

// A fixedPoint lets a step sum its rows in 16 bits, two panels at a time. It is
// made anew from the weights for each step, so a run has no more state to save.
type fixedPoint struct {
	weights kernel.Matrix[kernel.FixedRow]
	out     kernel.Matrix[kernel.FixedRow] // as perspective.out
	pairs   []pair
}

// A pair is two panels of hidden units.
type pair struct {
	one      int // 0 if the weights are too large
	bias     [1]kernel.FixedRow
	readouts [][2]kernel.Row // the output's weights, scaled for the phase in progress
}

// pack prepares the batch in progress for fixed point, and reports whether it can have that.
func (t *perspective) pack() bool {
	if t.batch.Len() < t.fixedSamples || t.folded.Panels%2 != 0 {
		return false
	}
	f, columns := &t.fixed, t.folded.Panels/2*kernel.Width
	if f.pairs == nil {
		f.weights, f.pairs = kernel.NewMatrix[kernel.FixedRow](t.folded.Rows, columns), make([]pair, t.folded.Panels/2)
	}
	if views := 2 * t.batch.Len(); views > f.out.Rows {
		f.out = kernel.NewMatrix[kernel.FixedRow](views, columns)
	}
	t.pool.run(len(f.pairs), func(_ *worker, p int) { t.packPair(p) })
	return !slices.ContainsFunc(f.pairs, func(p pair) bool { return p.one == 0 })
}

// packPair takes the finest steps in which no view's sum can overflow.
func (t *perspective) packPair(p int) {
	pair, bias := &t.fixed.pairs[p], t.bias.vector()[2*p:][:2]
	low, high := t.folded.Panel(2*p), t.folded.Panel(2*p+1)
	var largest kernel.Row
	for _, rows := range [][]kernel.Row{low, high, bias} {
		t.kernels.Largest(&largest, rows)
	}
	// Rounding adds less than 1 to each term.
	one := (math.MaxInt16/float32(t.order.longest+1) - 1) / slices.Max(largest[:])
	pair.one = 0
	if !(one >= leastOne) {
		return
	}
	pair.one = int(min(one, mostOne))
	t.kernels.Pack(t.fixed.weights.Panel(p), low, high, pair.one)
	t.kernels.Pack(pair.bias[:], bias[:1], bias[1:], pair.one)

	pair.readouts = resized(pair.readouts, t.outWeights.value.Rows)
	unit := t.activationUnit(p)
	for half := range 2 {
		for r, row := range t.outWeights.value.Panel(2*p + half) {
			for j, weight := range row {
				pair.readouts[r][half][j] = weight * unit
			}
		}
	}
}

// activationUnit returns what a 1 stands for after the activation.
func (t *perspective) activationUnit(p int) float32 {
	unit := 1 / float32(t.fixed.pairs[p].one)
	if t.squared {
		return unit * unit
	}
	return unit
}

func (t *perspective) fixedReadout(p int, r run) kernel.FixedReadout {
	pair := &t.fixed.pairs[p]
	return kernel.FixedReadout{Weights: &pair.readouts[r.outRow], Squared: t.squared, One: pair.one}
}

func (t *perspective) forwardFixed(part *part) {
	t.setViews(part)
	f := &t.fixed
	for p := range f.pairs {
		for _, run := range part.runs {
			t.kernels.AccumulateFixed(f.out.Panel(p)[run.from:run.to], t.dots[run.from:run.to], &part.views, run.from-part.from,
				f.weights, p, &f.pairs[p].bias[0], t.fixedReadout(p, run))
		}
	}
}

// scaleDeltas scales a pair's readouts so that each column's deltas can just
// reach kernel.MaxDelta, and returns what a 1 then stands for in each.
func (t *perspective) scaleDeltas(p int, largestFactor float32) (units [2]kernel.Row) {
	// The floors keep the scaled weights finite.
	const floor = 1e-15
	pair, step := &t.fixed.pairs[p], max(largestFactor, floor)/kernel.MaxDelta
	steepest, reach := float32(1), float32(1)
	if t.squared {
		steepest, reach = 2, float32(pair.one)
	}
	for half := range units {
		weights := t.outWeights.value.Panel(2*p + half)
		var largest kernel.Row
		t.kernels.Largest(&largest, weights)
		for j := range largest {
			unit := step * max(largest[j], floor)
			units[half][j] = unit * steepest
			for r := range weights {
				pair.readouts[r][half][j] = weights[r][j] / (unit * reach)
			}
		}
	}
	return units
}

// backwardFixed is backward for a pair of panels.
func (t *perspective) backwardFixed(w *worker, p int, largestFactor float32, apply applyFunc) {
	rows := t.folded.Rows
	if w.fixedDelta == nil {
		w.pairGradient, w.fixedDelta = kernel.NewMatrix[kernel.Row](rows, 2*kernel.Width), kernel.Aligned[kernel.FixedRow](partViews+1)
		w.outSums = kernel.Aligned[[2]kernel.Row](t.outWeights.value.Rows)
	}
	clear(w.outSums)
	units := t.scaleDeltas(p, largestFactor)
	var deltaSum [2]kernel.Row
	for i := range t.order.parts {
		part := &t.order.parts[i]
		for _, run := range part.runs {
			t.kernels.PropagateFixed(w.fixedDelta[run.from-part.from:run.to-part.from], t.fixed.out.Panel(p)[run.from:run.to],
				t.factors[run.from:run.to], t.fixedReadout(p, run), &w.outSums[run.outRow], &deltaSum)
		}
		t.kernels.AddFixedByInput(w.pairGradient.Panel(0), w.pairGradient.Panel(1), w.fixedDelta[:part.views.Len()+1], &part.views, &units)
	}
	unit := t.activationUnit(p)
	for half := range 2 {
		biasGradient, outGradient := w.rows[:1], w.rows[1:][:len(w.outSums)]
		for j := range kernel.Width {
			biasGradient[0][j] = deltaSum[half][j] * units[half][j]
			for r := range outGradient {
				outGradient[r][j] = w.outSums[r][half][j] * unit
			}
		}
		apply(t.bias, 0, 2*p+half, biasGradient)
		apply(t.outWeights, 2*p+half, 0, outGradient)
		t.updateWeights(w, w.pairGradient.Panel(half), 2*p+half, apply)
	}
}
