package native

import (
	"github.com/chessmill/chessmill/internal/kernel"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train/internal/backend"
)

// A core is what the trainers of both kinds of network have: the parameters,
// the optimiser and the threads.
type core struct {
	kernels *kernel.Set
	pool    *pool
	shape   *model.Network     // without weights
	tensors map[string]*tensor // by the parameters' names

	adam  kernel.Adam
	clip  float32 // 0 for none
	steps int64
	step  kernel.AdamStep // the one in progress
}

// An applyFunc takes the gradient of the rows of x's panel p from first on.
type applyFunc func(x *tensor, p, first int, gradient []kernel.Row) (changed bool)

// beginStep returns the function that takes the next step.
func (c *core) beginStep(learningRate float64) applyFunc {
	c.steps++
	c.step = c.adam.Step(c.steps, learningRate)
	return c.applyAdam
}

func (c *core) applyAdam(x *tensor, p, first int, gradient []kernel.Row) bool {
	end := first + len(gradient)
	values := x.value.Panel(p)[first:end]
	c.kernels.Adam(values, x.mean.Panel(p)[first:end], x.meanSquare.Panel(p)[first:end], gradient, &c.step)
	if c.clip > 0 {
		c.kernels.Clip(values, c.clip*x.share)
	}
	return true
}

// gradients returns what learn applies, and changes nothing.
func (c *core) gradients(learn func(applyFunc)) backend.Tensors {
	gradients := map[*tensor]matrix{}
	for _, x := range c.tensors {
		gradients[x] = x.newMatrix()
	}
	learn(func(x *tensor, p, first int, gradient []kernel.Row) bool {
		copy(gradients[x].Panel(p)[first:], gradient)
		return false
	})
	return c.export(func(x *tensor) matrix { return gradients[x] })
}

func (c *core) restore(state *backend.State) {
	c.steps = state.Steps
	for name, x := range c.tensors {
		x.set(x.mean, state.Mean[name])
		x.set(x.meanSquare, state.MeanSquare[name])
	}
}

func (c *core) Network() *model.Network {
	return c.export(func(x *tensor) matrix { return x.value }).Network(c.shape)
}

func (c *core) State() *backend.State {
	return &backend.State{
		Steps:      c.steps,
		Mean:       c.export(func(x *tensor) matrix { return x.mean }),
		MeanSquare: c.export(func(x *tensor) matrix { return x.meanSquare }),
	}
}

func (c *core) export(pick func(*tensor) matrix) backend.Tensors {
	all := backend.Tensors{}
	for name, x := range c.tensors {
		all[name] = x.get(pick(x))
	}
	return all
}

func (c *core) Close() { c.pool.close() }
