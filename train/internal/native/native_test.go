package native

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/kernel"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train/internal/backend"
)

// oddInput has 397 values, some of them negative.
var oddInput = encode.Input{Encoding: encode.Encoding{Spec: encode.Spec384}, Features: encode.Features{State: true}}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newNetwork(hidden []int, activation model.Activation) *model.Network {
	net := must(model.New(oddInput, hidden, activation, 1))
	for i := range net.Layers[0].Weight {
		net.Layers[0].Weight[i] *= 6 // reaches the limit of clipped_relu
	}
	return net
}

func start(t testing.TB, net *model.Network, config backend.Config, kernels *kernel.Set) backend.Backend {
	b := must(newTrainer(net, config, kernels))
	t.Cleanup(b.Close)
	return b
}

// randomBatch has samples of 0 to 32 inputs.
func randomBatch(seed uint64, samples int, signed bool) *backend.Batch {
	random, b := rand.New(rand.NewPCG(seed, 0)), new(backend.Batch)
	for range samples + 1 {
		for _, i := range random.Perm(oddInput.Size())[:random.IntN(33)] {
			if signed {
				i += random.IntN(2) * backend.Negative
			}
			b.Inputs = append(b.Inputs, uint16(i))
		}
		b.EndSample(random.Float32())
	}
	return b.Slice(1, samples+1)
}

// checkClose compares the length of each tensor's error with its own.
func checkClose(t *testing.T, what string, got, want backend.Tensors, tolerance float64) {
	t.Helper()
	for k := range want {
		var miss, size float64
		for i, w := range want[k] {
			miss, size = math.Hypot(miss, float64(got[k][i]-w)), math.Hypot(size, float64(w))
		}
		if !(miss <= tolerance*size) {
			t.Errorf("%s: %s is off by %.2g of its size", what, k, miss/size)
		}
	}
}

// eachPrecision runs a test with each set of kernels, and in bf16 where it has it.
func eachPrecision(t *testing.T, test func(t *testing.T, kernels *kernel.Set, bf16 bool)) {
	for _, kernels := range kernel.All() {
		t.Run(kernels.Name, func(t *testing.T) { test(t, kernels, false) })
		if kernels.BF16 != nil {
			t.Run("bf16", func(t *testing.T) { test(t, kernels, true) })
		}
	}
}

func TestGradientsMatchTheReference(t *testing.T) {
	for i, c := range []struct {
		hidden     []int
		activation model.Activation
		loss       backend.Loss
		samples    int
	}{
		{nil, model.ReLU, backend.BCE, 50},
		{[]int{1}, model.Tanh, backend.MSE, 1},
		{[]int{65}, model.ClippedReLU, backend.MSE, 37},
		{[]int{33, 7}, model.LeakyReLU, backend.MSE, 1043},
		{[]int{64, 32}, model.ReLU, backend.BCE, 128},
		{[]int{531, 545, 3}, model.Tanh, backend.BCE, 19},
	} {
		net, b := newNetwork(c.hidden, c.activation), randomBatch(1, c.samples, i != 4)
		scores, loss, gradients := reference(net, b, c.loss)
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			eachPrecision(t, func(t *testing.T, kernels *kernel.Set, bf16 bool) {
				tolerance := 2e-5
				if bf16 {
					tolerance = 0.1 // rounding moves some units across the bend of a rectifier
				}
				native := start(t, net, backend.Config{Loss: c.loss, BF16: bf16}, kernels)
				must(native.Gradients(randomBatch(2, c.samples+9, true))) // must leave nothing behind
				checkClose(t, "gradients", must(native.Gradients(b)), gradients, tolerance)
				got := make([]float32, c.samples)
				must(0, native.Predict(b, got))
				checkClose(t, "scores", backend.Tensors{"scores": got}, backend.Tensors{"scores": scores}, tolerance/20)
				if got := must(native.Step(b, 0.001)); !(math.Abs(got-loss) <= tolerance/20*loss) {
					t.Errorf("loss %v, want %v", got, loss)
				}
			})
		})
	}
}

func TestStepsMatchTheReference(t *testing.T) {
	for _, config := range []backend.Config{
		{Loss: backend.MSE, WeightDecay: 0.001},
		{Loss: backend.BCE, WeightDecay: 1.2, Decoupled: true},
	} {
		for _, kernels := range kernel.All() {
			net := newNetwork([]int{37, 35}, model.Tanh)
			native := start(t, net, config, kernels)
			state := native.State()
			for step := range uint64(6) {
				b := randomBatch(step, 30, true)
				_, _, gradients := reference(net, b, config.Loss)
				referenceAdam(net, gradients, state, config, 0.01)
				must(native.Step(b, 0.01))
			}
			checkClose(t, kernels.Name+" weights", backend.Weights(native.Network()), backend.Weights(net), 1e-4)
			checkClose(t, kernels.Name+" means", native.State().Mean, state.Mean, 1e-4)
			checkClose(t, kernels.Name+" mean squares", native.State().MeanSquare, state.MeanSquare, 1e-4)
		}
	}
}

func TestThreadsAndResumingChangeNoBit(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(40))
	var batches []*backend.Batch
	for i, samples := range []int{700, 3, 1100, 90} {
		batches = append(batches, randomBatch(uint64(i), samples, true))
	}
	eachPrecision(t, func(t *testing.T, kernels *kernel.Set, bf16 bool) {
		net := newNetwork([]int{70, 40, 5}, model.LeakyReLU) // fused on one thread and on three
		config := backend.Config{Loss: backend.MSE, WeightDecay: 0.1, Decoupled: true, BF16: bf16, Threads: 1}
		whole := start(t, net, config, kernels)
		for i, b := range batches {
			config.Threads = []int{2, 3, 40, 7}[i]
			resumed := start(t, net, config, kernels)
			if got, want := must(resumed.Step(b, 0.01)), must(whole.Step(b, 0.01)); got != want {
				t.Errorf("step %d: loss %v, want %v", i, got, want)
			}
			net, config.State = resumed.Network(), resumed.State()
		}
		if !reflect.DeepEqual(net, whole.Network()) || !reflect.DeepEqual(config.State, whole.State()) {
			t.Error("the weights or the moments differ")
		}
	})
}

func TestPredictTakesAnyNumberOfSamples(t *testing.T) {
	net := newNetwork([]int{3}, model.Tanh)
	native := start(t, net, backend.Config{Loss: backend.MSE}, kernel.Best())
	must(0, native.Predict(new(backend.Batch), nil))
	b := randomBatch(1, predictSamples+5, true)
	want, _, _ := reference(net, b, backend.MSE)
	got := make([]float32, b.Len())
	b.Targets = nil
	must(0, native.Predict(b, got))
	checkClose(t, "scores", backend.Tensors{"scores": got}, backend.Tensors{"scores": want}, 1e-6)
}

func TestOverflowShowsInTheLoss(t *testing.T) {
	eachPrecision(t, func(t *testing.T, kernels *kernel.Set, bf16 bool) {
		for _, activation := range []model.Activation{model.LeakyReLU, model.ReLU, model.ClippedReLU, model.Tanh} {
			native := start(t, newNetwork([]int{8, 8}, activation), backend.Config{Loss: backend.MSE, BF16: bf16}, kernels)
			b := randomBatch(1, 20, true)
			must(native.Step(b, math.Inf(1)))
			if loss := must(native.Step(b, 0.001)); !math.IsNaN(loss) {
				t.Errorf("%s: loss %v", activation, loss)
			}
		}
	})
}

func TestRefusals(t *testing.T) {
	net, portable := newNetwork([]int{4}, model.ReLU), kernel.All()[len(kernel.All())-1]
	for want, config := range map[string]backend.Config{
		"--precision fp32": {Loss: backend.MSE, BF16: true},
		"unknown loss":     {Loss: "hinge"},
		"does not fit":     {Loss: backend.MSE, State: &backend.State{Steps: 1}},
	} {
		if _, err := newTrainer(net, config, portable); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
