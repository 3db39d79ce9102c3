package train

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train/internal/backend"
	"github.com/chessmill/chessmill/train/internal/graph"
	"github.com/chessmill/chessmill/train/internal/native"
)

// startingNetwork returns the network in a checkpoint, or a new one if the path
// is empty, and fills in the settings that were left to it.
func (c *Config) startingNetwork(checkpoint string, encoding encode.Encoding) (*model.Network, error) {
	if checkpoint == "" {
		return c.newNetwork(encoding)
	}
	net, err := model.Load(checkpoint)
	if err != nil {
		return nil, err
	}
	if err := c.adopt(net, encoding); err != nil {
		return nil, fmt.Errorf("%s: %w", checkpoint, err)
	}
	return net, c.checkSize(net.Input.Size(), math.MaxInt64)
}

func (c *Config) newNetwork(encoding encode.Encoding) (*model.Network, error) {
	if c.Layers == nil {
		c.Layers = []int{256, 32}
	}
	if c.Features == nil {
		c.Features = []string{"board"}
	}
	c.Activation, c.EvalScale = cmp.Or(c.Activation, model.LeakyReLU), cmp.Or(c.EvalScale, model.DefaultEvalScale)

	features, err := encode.ParseFeatures(c.Features)
	if err != nil {
		return nil, err
	}
	if features.History && encoding.History == 0 {
		return nil, fmt.Errorf("%s holds no history to feed: build it with --history N, or take history out of --features", c.Datasets[0])
	}
	if err := c.checkSize(encode.Input{Encoding: encoding, Features: features}.Size(), maxWeights); err != nil {
		return nil, err
	}
	net, err := model.New(encode.Input{Encoding: encoding, Features: features}, c.Layers, c.Activation, c.Seed)
	if err != nil {
		return nil, err
	}
	c.Features, net.EvalScale = features.Names(), c.EvalScale
	return net, nil
}

// adopt takes the network's settings from net, unless one was given otherwise,
// and fits net to the datasets' encoding and the run's eval scale.
func (c *Config) adopt(net *model.Network, encoding encode.Encoding) error {
	hidden := []int{}
	for _, layer := range net.Layers[:len(net.Layers)-1] {
		hidden = append(hidden, layer.Out)
	}
	activation := cmp.Or(c.Activation, model.LeakyReLU)
	if len(hidden) > 0 {
		activation = net.Layers[0].Activation
	}
	features, _ := encode.ParseFeatures(c.Features)

	switch input := net.Input; {
	case !sameInput(input, encode.Input{Encoding: encoding, Features: input.Features}):
		return fmt.Errorf("it was trained on %s, but %s is %s: build the dataset with the network's settings",
			describe(input.Encoding), c.Datasets[0], describe(encoding))
	case c.Layers != nil && !slices.Equal(c.Layers, hidden):
		return fmt.Errorf("its hidden layers are %v, not %v: leave out --layers", hidden, c.Layers)
	case c.Activation != "" && c.Activation != activation:
		return fmt.Errorf("its activation is %s, not %s: leave out --activation", activation, c.Activation)
	case c.Features != nil && features != input.Features:
		return fmt.Errorf("its features are %s, not %s: leave out --features", input.Features, features)
	}
	c.Layers, c.Activation, c.Features = hidden, activation, net.Input.Features.Names()
	c.EvalScale = cmp.Or(c.EvalScale, net.EvalScale)
	net.Input.Encoding, net.EvalScale = encoding, c.EvalScale
	return nil
}

// sameInput reports whether two inputs with the same features give the same
// vectors, as 12x8x8 and 768 do, or two histories that are not fed.
func sameInput(a, b encode.Input) bool {
	return a.Flip == b.Flip && a.Spec.Size() == b.Spec.Size() && a.Size() == b.Size()
}

// newBackend returns the back end that the settings ask for. state is nil in a new run.
func (c *Config) newBackend(net *model.Network, state *backend.State) (backend.Backend, error) {
	config := backend.Config{
		Loss: backend.Loss(c.Loss), WeightDecay: c.WeightDecay, Decoupled: c.Optimizer == "adamw",
		BF16: c.Precision == "bf16", Threads: c.Threads, State: state,
	}
	if c.Backend == "gorgonia" {
		return graph.New(net, config)
	}
	if config.BF16 && !native.HasBF16() {
		c.warnf("this CPU lacks AVX-512 BF16, so training runs in fp32")
		config.BF16 = false
	}
	return native.New(net, config)
}
