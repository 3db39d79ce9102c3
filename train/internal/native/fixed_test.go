package native

import (
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/kernel"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train/internal/backend"
)

// filled returns a network with buckets whose parameters come from next.
func filled(activation model.Activation, next func() float32) *model.Network {
	shape := model.Perspective{Hidden: 120, Activation: activation, KingBuckets: "4", OutputBuckets: 8}
	net := must(model.NewPerspective(encode.Encoding{}, shape, 1))
	for _, p := range net.Parameters() {
		for i := range p.Values {
			p.Values[i] = next()
		}
	}
	return net
}

func spread(activation model.Activation) *model.Network {
	random := rand.New(rand.NewPCG(2, 0))
	return filled(activation, func() float32 { return 0.5 * (random.Float32() - 0.5) })
}

// fixedError returns the greatest relative distance of a gradient in fixed point
// from that in floats, which package graph holds to gorgonia.
func fixedError(t *testing.T, net *model.Network, batch *backend.Batch, kernels *kernel.Set) (worst float64) {
	trainer := start(t, net, backend.Config{Loss: backend.BCE}, kernels).(*perspective)
	got := must(trainer.Gradients(batch))
	trainer.fixedSamples = math.MaxInt
	for name, want := range must(trainer.Gradients(batch)) {
		var off, size float64
		for i, x := range want {
			off, size = off+math.Pow(float64(got[name][i]-x), 2), size+math.Pow(float64(x), 2)
		}
		if off != 0 {
			worst = max(worst, math.Sqrt(off/size))
		}
	}
	return worst
}

// Nearly all of the error is from accumulators that round to the other side of a kink.
func TestFixedPointIsCloseToFloats(t *testing.T) {
	batch := randomViews(fixedSamples)
	for _, kernels := range kernel.All() {
		for _, activation := range []model.Activation{model.SCReLU, model.ClippedReLU} {
			if off := fixedError(t, spread(activation), batch, kernels); !(0 < off && off < 0.05) {
				t.Errorf("%s, %v: off by %g", kernels.Name, activation, off)
			}
		}
	}
}

// Small multiples of the finest step are not rounded, so only the deltas are.
func TestFixedPointDeltasAreFine(t *testing.T) {
	batch, random := randomViews(fixedSamples), rand.New(rand.NewPCG(3, 0))
	for _, kernels := range kernel.All() {
		for _, activation := range []model.Activation{model.SCReLU, model.ClippedReLU} {
			net := filled(activation, func() float32 { return float32(790-random.IntN(1+random.IntN(1200))) / mostOne })
			if off := fixedError(t, net, batch, kernels); !(0 < off && off < 0.001) {
				t.Errorf("%s, %v: off by %g", kernels.Name, activation, off)
			}
		}
	}
}

// Equal weights and targets take every sum to its bound, and leave little to round.
func TestFixedPointDoesNotOverflow(t *testing.T) {
	batch := randomViews(fixedSamples)
	clear(batch.Targets)
	for _, kernels := range kernel.All() {
		for _, weight := range []float32{0.02, 1.98, -1.98} {
			net := filled(model.ClippedReLU, func() float32 { return weight })
			if off := fixedError(t, net, batch, kernels); !(off < 0.002) {
				t.Errorf("%s, weights of %g: off by %g", kernels.Name, weight, off)
			}
		}
	}
}

func TestLargeWeightsStayFloats(t *testing.T) {
	net := spread(model.SCReLU)
	net.Layers[0].Weight[5] = -4
	if off := fixedError(t, net, randomViews(fixedSamples), kernel.Best()); off != 0 {
		t.Errorf("off by %g", off)
	}
}

func TestFixedPointRepeatsAcrossThreadsAndResuming(t *testing.T) {
	net, batch := spread(model.SCReLU), randomViews(fixedSamples)
	whole := start(t, net, backend.Config{Loss: backend.MSE, Threads: 1}, kernel.Best())
	must(whole.Step(batch, 0.01))
	resumed := start(t, whole.Network(), backend.Config{Loss: backend.MSE, Threads: 2, State: whole.State()}, kernel.Best())
	for range 2 {
		must(whole.Step(batch, 0.01))
		must(resumed.Step(batch, 0.01))
	}
	if !reflect.DeepEqual(backend.Weights(whole.Network()), backend.Weights(resumed.Network())) {
		t.Error("the weights differ")
	}
}
