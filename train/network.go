package train

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/model/features"
)

// startingNetwork returns the network in a checkpoint, or a new one if the path
// is empty, and fills in the settings that were left to it.
func (c *Config) startingNetwork(checkpoint string, data *trainingData) (*model.Network, error) {
	var net *model.Network
	var err error
	encoding := data.encoding
	encoding.Flip = c.View != WhiteView
	switch {
	case checkpoint != "":
		net, err = c.loadNetwork(checkpoint, encoding)
	case c.Arch == Perspective:
		net, err = c.newPerspective(encoding)
	default:
		net, err = c.newMLP(encoding)
	}
	if err != nil {
		return nil, err
	}
	if c.View = viewOf(net); c.Arch == Perspective && c.View != MoverView {
		return nil, errors.New("a perspective network always has the mover's view: leave out --view")
	}
	if c.Arch == Perspective {
		c.suitPerspective(net, data.rows)
	} else if c.KingBuckets != "" && c.KingBuckets != "none" || c.OutputBuckets > 1 {
		return nil, errors.New("only a perspective network has buckets: add --arch perspective, or leave out --king-buckets and --output-buckets")
	}
	if net.Move != nil {
		if err := c.suitMoves(data.rows); err != nil {
			return nil, err
		}
	}
	c.tidy()
	c.settleOutputScale(net)
	return net, c.checkSize(net.Layers[0].In, math.MaxInt64)
}

// heads returns those that were asked for, if any. Validate has checked their names.
func (c *Config) heads() model.Heads {
	heads, _, _ := model.ParseHeads(c.Heads)
	return heads
}

// hasHeads reports whether the heads that were asked for, if any, are those that a network names.
func (c *Config) hasHeads(names []string) bool {
	heads, move, _ := model.ParseHeads(c.Heads)
	asked := heads.Names()
	if move {
		asked = append(asked, model.MoveHeadName)
	}
	return c.Heads == nil || slices.Equal(asked, names)
}

func viewOf(net *model.Network) string {
	if net.Input.Flip {
		return MoverView
	}
	return WhiteView
}

// tidy gives settings that have several spellings the one that a run saves.
// An MLP saves none of a perspective network's.
func (c *Config) tidy() {
	if kings, err := features.ParseKings(c.KingBuckets); err == nil {
		c.KingBuckets = kings.String()
	}
	if c.Arch != MLP && c.Arch != "" {
		return
	}
	c.Arch, c.Clip = "", max(c.Clip, 0)
	if c.KingBuckets == "none" && c.OutputBuckets <= 1 {
		c.KingBuckets, c.OutputBuckets = "", 0
	}
}

func (c *Config) loadNetwork(checkpoint string, encoding encode.Encoding) (*model.Network, error) {
	net, err := model.Load(checkpoint)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(c.adoptArch(net, encoding), c.adopt(net, encoding)); err != nil {
		return nil, fmt.Errorf("%s: %w", checkpoint, err)
	}
	return net, nil
}

func (c *Config) newMLP(encoding encode.Encoding) (*model.Network, error) {
	if c.Layers == nil && c.learnsMoves() {
		c.Layers = []int{128}
	} else if c.Layers == nil {
		c.Layers = []int{256, 32}
	}
	if c.Features == nil {
		c.Features = []string{"board"}
	}
	c.Activation = cmp.Or(c.Activation, model.LeakyReLU)

	inputs, err := encode.ParseFeatures(c.Features)
	if err != nil {
		return nil, err
	}
	if inputs.History && encoding.History == 0 {
		return nil, fmt.Errorf("%s holds no history to feed: build it with --spec 12x8x8 --history N, or take history out of --features", c.Datasets[0])
	}
	if err := c.checkSize(encode.Input{Encoding: encoding, Features: inputs}.Size(), maxWeights); err != nil {
		return nil, err
	}
	if c.learnsMoves() && !encoding.Flip {
		return nil, errors.New("a move head needs the mover's view: leave out --view")
	}
	var net *model.Network
	if input := (encode.Input{Encoding: encoding, Features: inputs}); c.learnsMoves() {
		net, err = model.NewWithMoves(input, c.Layers, c.Activation, moveUnits, c.Seed, c.heads()...)
	} else {
		net, err = model.New(input, c.Layers, c.Activation, c.Seed, c.heads()...)
	}
	if err != nil {
		return nil, err
	}
	c.Features, c.Heads = inputs.Names(), net.HeadNames()
	return net, nil
}

// adopt takes the network's settings from net, unless one was given otherwise,
// and fits net to the datasets' encoding.
func (c *Config) adopt(net *model.Network, encoding encode.Encoding) error {
	hidden := []int{}
	for _, layer := range net.Layers[:len(net.Layers)-1] {
		hidden = append(hidden, layer.Out)
	}
	activation := cmp.Or(c.Activation, model.LeakyReLU)
	if len(hidden) > 0 {
		activation = net.Layers[0].Activation
	}
	inputs, _ := encode.ParseFeatures(c.Features)

	encoding.Flip = net.Input.Flip
	switch input := net.Input; {
	case c.View != "" && c.View != viewOf(net):
		return fmt.Errorf("its view is %s, not %s: leave out --view", viewOf(net), c.View)
	case !sameInput(input, encode.Input{Encoding: encoding, Features: input.Features}):
		return fmt.Errorf("it was trained on %s, but %s is %s: build the dataset with the network's settings",
			describe(input.Encoding), c.Datasets[0], describe(encoding))
	case c.Layers != nil && !slices.Equal(c.Layers, hidden):
		return fmt.Errorf("its hidden layers are %v, not %v: leave out --layers", hidden, c.Layers)
	case c.Activation != "" && c.Activation != activation:
		return fmt.Errorf("its activation is %s, not %s: leave out --activation", activation, c.Activation)
	case !c.hasHeads(net.HeadNames()):
		return fmt.Errorf("its heads are %s, not %s: leave out --heads and --arch", strings.Join(net.HeadNames(), ","), strings.Join(c.Heads, ","))
	case c.Features != nil && inputs != input.Features:
		return fmt.Errorf("its features are %s, not %s: leave out --features", input.Features, inputs)
	}
	c.Layers, c.Activation, c.Features = hidden, activation, net.Input.Features.Names()
	if c.Heads = net.HeadNames(); !reflect.DeepEqual(c.heads(), net.Heads) {
		return fmt.Errorf("this version has no labels for its heads, %v", net.Heads)
	}
	net.Input.Encoding = encoding
	return nil
}

// sameInput reports whether two inputs with the same features give the same
// vectors, as 12x8x8 and 768 do, or two histories that are not fed.
func sameInput(a, b encode.Input) bool {
	return a.Spec.Size() == b.Spec.Size() && a.Size() == b.Size()
}
