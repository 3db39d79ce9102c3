package train

import (
	"context"

	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train/internal/backend"
	"github.com/chessmill/chessmill/train/internal/graph"
	"github.com/chessmill/chessmill/train/internal/native"
	"github.com/chessmill/chessmill/train/internal/pytorch"
)

// startBackend starts the back end that the settings ask for. state is nil in a new run.
func (r *run) startBackend(ctx context.Context, net *model.Network, state *backend.State) error {
	c := &r.Config
	config := backend.Config{
		Loss: backend.Loss(c.Loss), WeightDecay: c.WeightDecay, Decoupled: c.Optimizer == "adamw",
		Clip: max(c.Clip, 0), BF16: c.Precision == "bf16", Threads: c.Threads, State: state,
	}
	if config.BF16 && (c.Arch == Perspective || net.Move != nil) {
		c.warnf("this kind of network has no bf16 kernels, so training runs in fp32")
		config.BF16 = false
	}
	if c.Device != "" {
		trainer, err := pytorch.Start(ctx, net, config, c.Device)
		if err == nil {
			r.backend, r.Device = trainer, trainer.Device
		}
		return err
	}
	if config.BF16 && !native.HasBF16() {
		c.warnf("this CPU lacks AVX-512 BF16, so training runs in fp32")
		config.BF16 = false
	}
	start := native.New
	if c.Backend == "gorgonia" {
		start = graph.New
	} else if !native.Fits(net) {
		c.warnf("there are no kernels for %v, so it trains on gorgonia, which is far slower than --device cpu", net)
	}
	b, err := start(net, config)
	if err == nil {
		r.backend = backend.InProcess(b)
	}
	return err
}
