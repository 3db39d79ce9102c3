// Package native is the tuned back end.
//
// A step has two parallel phases. In the first, each task takes a block of
// samples forward and backward through all layers, and leaves their outputs
// and deltas behind. In the second, each task takes a block of weights, sums
// their gradient over all samples and applies Adam while it is in the cache.
// So nothing is summed across threads, and their number changes no result.
// In a small network, part of the backward pass moves to the second phase: see fused.go.
// The perspective network has a trainer of its own, which keeps to that rule.
package native

import (
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/chessmill/chessmill/internal/kernel"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/model/param"
	"github.com/chessmill/chessmill/train/internal/backend"
	"github.com/chessmill/chessmill/train/internal/graph"
)

const (
	// blockSamples bounds a task of the first phase. Larger blocks reuse the
	// weights more often, but their outputs outgrow the second-level cache.
	blockSamples = 256
	// predictSamples bounds the memory that Predict takes.
	predictSamples = 4096
)

// A trainer is the backend.Backend of a network with one view.
type trainer struct {
	*core
	first  *sparseLayer
	hidden []*denseLayer
	head   *headLayer
	moves  *moveHead // or nil

	// backward is the layers that pass their deltas back in the first phase, and updates is the second.
	backward []*denseLayer
	updates  []func(*worker)

	// The call in progress.
	batch    *backend.Batch
	samples  int // its length, padded to whole tiles
	capacity int // the samples that the layers have room for
	apply    applyFunc
}

// HasBF16 reports whether this CPU can train with Config.BF16.
func HasBF16() bool { return kernel.Best().BF16 != nil }

// Fits reports whether the kernels cover a network's shape: any MLP whose outputs
// fit one row, and a perspective network with a single output.
func Fits(net *model.Network) bool {
	_, twoViews := net.Perspective()
	return net.Heads.Size() == 1 || !twoViews && net.Heads.Size() <= kernel.Width
}

// New returns a back end that trains a copy of net: gorgonia's, unless the network Fits.
func New(net *model.Network, config backend.Config) (backend.Backend, error) {
	if !Fits(net) {
		return graph.New(net, config)
	}
	return newTrainer(net, config, kernel.Best())
}

func newTrainer(net *model.Network, config backend.Config, kernels *kernel.Set) (backend.Backend, error) {
	if err := net.Validate(); err != nil {
		return nil, err
	}
	if err := config.State.Check(net); err != nil {
		return nil, err
	}
	if config.BF16 && kernels.BF16 == nil {
		return nil, errors.New("bf16 needs a CPU with AVX-512 BF16, which this one lacks: use --precision fp32")
	}
	if config.Loss != backend.MSE && config.Loss != backend.BCE {
		return nil, fmt.Errorf("unknown loss %q: use mse or bce", config.Loss)
	}
	threads := runtime.GOMAXPROCS(0)
	if config.Threads > 0 {
		threads = min(threads, config.Threads)
	}
	c := &core{
		kernels: kernels, shape: backend.Tensors{}.Network(net), tensors: map[string]*tensor{}, clip: float32(config.Clip),
		adam: kernel.Adam{
			Beta1: backend.Beta1, Beta2: backend.Beta2, Epsilon: backend.Epsilon,
			WeightDecay: config.WeightDecay, Decoupled: config.Decoupled,
		},
	}
	var b backend.Backend
	var err error
	if _, ok := net.Perspective(); ok {
		b, err = newPerspective(c, net, config.Loss)
	} else {
		t := &trainer{core: c}
		b, err = t, t.addLayers(net, config, threads)
	}
	if err != nil {
		return nil, err
	}
	for _, p := range net.Parameters() {
		c.tensors[p.Name].share = float32(p.ClipShare)
	}
	if config.State != nil {
		c.restore(config.State)
	}
	c.pool = newPool(threads)
	return b, nil
}

func (t *trainer) addLayers(net *model.Network, config backend.Config, threads int) (err error) {
	layers, last := net.Layers, len(net.Layers)-1
	if last == 0 {
		t.first = newSparseLayer(t, layers[0], kernel.Identity, config.BF16)
		t.register(0, t.first.weights, t.first.bias)
		t.head, t.updates = newHeadLayer(t, identity(layers[0].Out), &t.first.layer, config.Loss), t.first.updates(threads)
		return nil
	}
	var in *layer
	for k, l := range layers[:last] {
		activation, err := kernel.ActivationNamed(string(l.Activation))
		if err != nil {
			return err
		}
		if k == 0 {
			t.first = newSparseLayer(t, l, activation, config.BF16)
			t.register(k, t.first.weights, t.first.bias)
			in = &t.first.layer
		} else {
			dense := newDenseLayer(t, l, activation, in, config.BF16)
			t.register(k, dense.weights, dense.bias)
			t.hidden, in = append(t.hidden, dense), &dense.layer
		}
	}
	t.head = newHeadLayer(t, layers[last], in, config.Loss)
	t.register(last, t.head.weights, t.head.bias)
	t.planUpdates(threads)
	if net.Move != nil {
		t.moves, err = newMoveHead(t, net.Move, in)
		t.updates = append(t.moves.updates(threads), t.updates...)
	}
	return err
}

// register names layer k's parameters.
func (t *trainer) register(k int, weights, bias *tensor) {
	t.tensors[param.Weight(k)], t.tensors[param.Bias(k)] = weights, bias
}

func (t *trainer) planUpdates(threads int) {
	if t.fuses(threads) {
		t.backward, t.updates = t.hidden[1:], t.fusedUpdates()
	} else {
		t.backward, t.updates = t.hidden, t.first.updates(threads)
	}
	for _, l := range t.backward {
		t.updates = append(t.updates, l.updates(threads)...)
	}
	t.updates = append(t.updates, t.head.updates()...)
}

func (t *trainer) Step(b *backend.Batch, learningRate float64) (float64, error) {
	t.learn(b, t.beginStep(learningRate))
	if t.moves != nil {
		return t.head.meanLoss() + t.moves.meanLoss(), nil
	}
	return t.head.meanLoss(), nil
}

func (t *trainer) Gradients(b *backend.Batch) (backend.Tensors, error) {
	return t.gradients(func(apply applyFunc) { t.learn(b, apply) }), nil
}

// learn runs both phases.
func (t *trainer) learn(b *backend.Batch, apply applyFunc) {
	t.begin(b)
	t.apply = apply
	blocks, parts := t.blocks(), t.first.parts()
	t.pool.run(blocks+parts, func(w *worker, task int) {
		if task >= blocks {
			t.first.transpose(task - blocks)
			return
		}
		from, to := t.block(task, blocks)
		t.forward(w, from, to)
		if t.moves != nil {
			t.moves.learn(w, from, to)
		}
		t.head.backward(w, from, to)
		for _, l := range slices.Backward(t.backward) {
			l.backward(from, to)
		}
	})
	t.pool.run(len(t.updates), func(w *worker, task int) { t.updates[task](w) })
}

func (t *trainer) Predict(b *backend.Batch, outputs []float32) error {
	size := t.shape.Heads.Size()
	for first := 0; first < b.Len(); first += predictSamples {
		end := min(first+predictSamples, b.Len())
		t.begin(&backend.Batch{Inputs: b.Inputs, Starts: b.Starts[first : end+1]})
		blocks := t.blocks()
		t.pool.run(blocks, func(w *worker, task int) {
			from, to := t.block(task, blocks)
			t.forward(w, from, to)
			t.head.outputs(outputs[(first+from)*size:min(first+to, end)*size], from)
		})
	}
	return nil
}

func (t *trainer) forward(w *worker, from, to int) {
	t.first.forward(w, from, to)
	for _, l := range t.hidden {
		l.forward(from, to)
	}
	t.head.forward(from, to)
}

// begin makes b the batch in progress.
func (t *trainer) begin(b *backend.Batch) {
	t.batch, t.samples = b, ceilDiv(b.Len(), kernel.TileRows)*kernel.TileRows
	if t.samples <= t.capacity {
		return
	}
	t.capacity = t.samples
	t.first.reserve(t.capacity)
	for _, l := range t.hidden {
		l.reserve(t.capacity)
	}
	if t.head.reserve(t.capacity); t.moves != nil {
		t.moves.reserve(t.capacity)
	}
}

// blocks returns how many blocks give each thread an equal share of the batch.
func (t *trainer) blocks() int {
	if t.moves != nil {
		return ceilDiv(t.samples, moveBlock)
	}
	threads := t.pool.threads()
	return min(ceilDiv(t.samples, threads*blockSamples)*threads, t.samples/kernel.TileRows)
}

// block returns the samples of block i of n, in whole tiles.
func (t *trainer) block(i, n int) (from, to int) {
	if t.moves != nil {
		return i * moveBlock, min((i+1)*moveBlock, t.samples)
	}
	from, to = share(t.samples/kernel.TileRows, i, n)
	return from * kernel.TileRows, to * kernel.TileRows
}

// share returns part i of n nearly equal parts of total.
func share(total, i, n int) (from, to int) { return total * i / n, total * (i + 1) / n }

func ceilDiv(a, b int) int { return (a + b - 1) / b }
