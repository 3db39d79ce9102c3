package pytorch

import (
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/model/features"
	"github.com/chessmill/chessmill/model/param"
	"github.com/chessmill/chessmill/train/internal/backend"
)

// protocol numbers the form of the messages. The worker refuses any but its own.
const protocol = 1

// A description is all that the worker knows of the network and the optimiser.
type description struct {
	Protocol   int          `json:"protocol"`
	Device     string       `json:"device"`
	Threads    int          `json:"threads"`
	BF16       bool         `json:"bf16"`
	Parameters []parameter  `json:"parameters"` // in the order in which their values travel
	Inputs     inputs       `json:"inputs"`
	Layers     []layer      `json:"layers"` // the trunk, and the layer that the heads share
	Heads      model.Heads  `json:"heads"`
	Loss       backend.Loss `json:"loss"` // of a sigmoid head
	Adam       adam         `json:"adam"`
}

type parameter struct {
	Name  string  `json:"name"`
	Shape []int   `json:"shape"`
	Clip  float64 `json:"clip"` // 0 for none
}

// The first layer is applied to each view, and the next takes the results side by side.
type inputs struct {
	Size  int `json:"size"` // of one view
	Views int `json:"views"`
}

// A layer names its parameters.
type layer struct {
	Weight     string           `json:"weight"`
	Bias       string           `json:"bias"`
	Factoriser string           `json:"factoriser,omitempty"` // repeated along the inputs, and added to the weights
	Activation model.Activation `json:"activation"`
}

type adam struct {
	Betas       [2]float64 `json:"betas"`
	Epsilon     float64    `json:"epsilon"`
	WeightDecay float64    `json:"weight_decay"`
	Decoupled   bool       `json:"decoupled"`
	Steps       int64      `json:"steps"` // taken so far
}

func describe(net *model.Network, set features.Set, config backend.Config, device string) description {
	d := description{
		Protocol: protocol, Device: device, Threads: config.Threads, BF16: config.BF16,
		Inputs: inputs{set.Size(), set.Views()}, Heads: net.Heads, Loss: config.Loss,
		Adam: adam{[2]float64{backend.Beta1, backend.Beta2}, backend.Epsilon, config.WeightDecay, config.Decoupled, 0},
	}
	if config.State != nil {
		d.Adam.Steps = config.State.Steps
	}
	for _, p := range net.Parameters() {
		d.Parameters = append(d.Parameters, parameter{p.Name, p.Shape, config.Clip * p.ClipShare})
	}
	for k, l := range net.Layers {
		d.Layers = append(d.Layers, layer{Weight: param.Weight(k), Bias: param.Bias(k), Activation: l.Activation})
	}
	if net.Factoriser != nil {
		d.Layers[0].Factoriser = param.Factoriser
	}
	return d
}
