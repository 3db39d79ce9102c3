package train

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/model/features"
)

// usualClip keeps an output weight times 64 within 127, as engines' vector code needs.
const usualClip = 1.98

func (c *Config) newPerspective(encoding encode.Encoding) (*model.Network, error) {
	if c.Layers == nil {
		c.Layers = []int{256}
	}
	if len(c.Layers) != 1 {
		return nil, fmt.Errorf("a perspective network has one hidden layer, not %v: give --layers one size", c.Layers)
	}
	if inputs, _ := encode.ParseFeatures(c.Features); inputs != (encode.Features{}) {
		return nil, fmt.Errorf("a perspective network is fed the board alone, not %s: leave out --features", inputs)
	}
	if c.learnsMoves() {
		return nil, errors.New("a perspective network has no move head: use --arch human")
	}
	kings, err := features.ParseKings(c.KingBuckets)
	if err != nil {
		return nil, err
	}
	if err := c.checkSize(kings.Count()*features.PieceSquares, maxWeights); err != nil {
		return nil, err
	}
	net, err := model.NewPerspective(encoding, model.Perspective{
		Hidden: c.Layers[0], Activation: c.Activation,
		KingBuckets: c.KingBuckets, OutputBuckets: c.OutputBuckets, Factoriser: kings.Count() > 1,
	}, c.Seed, c.heads()...)
	if err != nil {
		return nil, err
	}
	return net, cmp.Or(c.adoptArch(net, encoding), c.adopt(net, encoding))
}

// adoptArch takes the kind of network and its buckets from net, unless they were
// given otherwise. A perspective network suits any encoding, and is given this one.
func (c *Config) adoptArch(net *model.Network, encoding encode.Encoding) error {
	shape, ok := net.Perspective()
	arch := MLP
	if ok {
		arch = Perspective
	}
	kings, _ := features.ParseKings(c.KingBuckets)
	switch {
	case cmp.Or(c.Arch, arch) != arch:
		return fmt.Errorf("its arch is %s, not %s: leave out --arch", arch, c.Arch)
	case !ok:
		return nil
	case c.KingBuckets != "" && kings.String() != shape.KingBuckets:
		return fmt.Errorf("its king buckets are %s, not %s: leave out --king-buckets", shape.KingBuckets, kings)
	case c.OutputBuckets != 0 && c.OutputBuckets != shape.OutputBuckets:
		return fmt.Errorf("it has %d output buckets, not %d: leave out --output-buckets", shape.OutputBuckets, c.OutputBuckets)
	}
	c.Arch, c.KingBuckets, c.OutputBuckets = arch, shape.KingBuckets, shape.OutputBuckets
	net.Input.Encoding = encoding
	return nil
}

// suitPerspective fills in the settings that depend on the network and on the
// number of training rows. docs/training.md has the measurements behind them.
func (c *Config) suitPerspective(net *model.Network, rows int64) {
	if c.Clip == 0 {
		c.Clip = max(usualClip, clipNeeded(net))
	}
	if c.AutoBatchSize {
		samples := float64(c.Epochs) * float64(cmp.Or(c.EpochSize, rows))
		c.BatchSize = 1024
		for c.BatchSize < 16384 && samples >= 2*leastSteps*float64(c.BatchSize) {
			c.BatchSize *= 2
		}
	}
}

// leastSteps is how many steps a run keeps when its batch size is chosen for it.
const leastSteps = 1000

// clipNeeded returns the least clip, to two decimals, that cuts none of net's weights.
func clipNeeded(net *model.Network) float64 {
	var needed float64
	for _, p := range net.Parameters() {
		for _, value := range p.Values {
			needed = max(needed, math.Abs(float64(value))/p.ClipShare)
		}
	}
	const rounding = 1e-3 // a weight that was clipped is the nearest float32, which may be larger
	return math.Ceil(100*needed-rounding) / 100
}
