package model

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/model/features"
)

// perspectiveEvalScale is the scale that engines usually have: 400 centipawns
// for each unit of the output before the sigmoid.
const perspectiveEvalScale = 0.0025

// Perspective is the shape of the network that engines use, (768×K→N)×2→1×B.
// Its first layer is applied to the mover's view of the board and to the other
// side's. The second takes both results, the mover's first, and has an output
// for each bucket, which is the mover's score.
type Perspective struct {
	Hidden     int        // N
	Activation Activation // SCReLU or ClippedReLU; empty is SCReLU
	// KingBuckets is "none" or empty, "mirror", "4", "10", or a table with commas:
	// 32 numbers for files a to d, mirrored, or 64 for the whole board.
	KingBuckets   string
	OutputBuckets int  // B, chosen among by the number of pieces; 0 is 1
	Factoriser    bool // whether it has a Network.Factoriser
}

// NewPerspective returns an untrained perspective network, with first weights as
// New gives them, a factoriser of zeros and an EvalScale of 0.0025. The encoding is
// that of the samples which Score will be given. The weights do not depend on it,
// so Input.Encoding may be changed at any time.
func NewPerspective(encoding encode.Encoding, shape Perspective, seed uint64, heads ...Head) (*Network, error) {
	kings, err := features.ParseKings(shape.KingBuckets)
	if err != nil {
		return nil, err
	}
	n := &Network{
		Input: encode.Input{Encoding: encoding}, EvalScale: perspectiveEvalScale, Heads: orValue(heads),
		FeatureSet: features.PerspectiveName(kings, cmp.Or(shape.OutputBuckets, 1)),
	}
	set, err := features.New(n.FeatureSet, n.Input)
	if err != nil {
		return nil, err
	}
	if most := maxWeights / (set.Size() + features.PieceSquares); shape.Hidden < 1 || shape.Hidden > most {
		return nil, fmt.Errorf("a hidden layer of size %d: choose 1 to %d", shape.Hidden, most)
	}
	n.Layers = []Layer{
		{In: set.Size(), Out: shape.Hidden, Activation: cmp.Or(shape.Activation, SCReLU)},
		{In: 2 * shape.Hidden, Out: set.Buckets() * n.Heads.Size()},
	}
	if shape.Factoriser {
		n.Factoriser = make([]float32, shape.Hidden*features.PieceSquares)
	}
	n.randomise(seed)
	if err := n.Validate(); err != nil {
		return nil, err
	}
	return n, nil
}

// Perspective returns the shape of a perspective network, and false for any other.
func (n *Network) Perspective() (Perspective, bool) {
	set, err := features.NewPerspective(n.FeatureSet, n.Input)
	if err != nil || len(n.Layers) != 2 {
		return Perspective{}, false
	}
	return Perspective{
		Hidden: n.Layers[0].Out, Activation: n.Layers[0].Activation,
		KingBuckets: set.Kings.String(), OutputBuckets: set.Buckets(), Factoriser: n.Factoriser != nil,
	}, true
}

// Folded returns a network that scores as n does and has no factoriser: it is
// added to every king bucket. That is n itself, if it has none.
func (n *Network) Folded() *Network {
	if n.Factoriser == nil {
		return n
	}
	folded := *n
	folded.Factoriser, folded.Layers = nil, slices.Clone(n.Layers)
	first := &folded.Layers[0]
	first.Weight = slices.Clone(first.Weight)
	for i := range first.Weight {
		first.Weight[i] += n.Factoriser[i/first.In*features.PieceSquares+i%features.PieceSquares]
	}
	return &folded
}

// validatePerspective checks what only a perspective network has, given valid layers.
func (n *Network) validatePerspective() error {
	first := n.Layers[0]
	switch {
	case !features.IsPerspective(n.FeatureSet):
		if n.Factoriser != nil || n.QA != 0 || n.QB != 0 {
			return errors.New("only a perspective network has a factoriser, QA and QB")
		}
	case len(n.Layers) != 2:
		return fmt.Errorf("a perspective network has one hidden layer, not %d", len(n.Layers)-1)
	case first.Activation != SCReLU && first.Activation != ClippedReLU:
		return fmt.Errorf("%q is no activation for a perspective network: use screlu or clipped_relu", string(first.Activation))
	case n.Factoriser != nil && len(n.Factoriser) != first.Out*features.PieceSquares:
		return fmt.Errorf("the factoriser has %d weights, not %d rows of %d", len(n.Factoriser), first.Out, features.PieceSquares)
	case slices.ContainsFunc(n.Factoriser, notFinite):
		return errors.New("a weight of the factoriser is NaN or infinite")
	case n.QA < 0 || n.QB < 0:
		return fmt.Errorf("QA is %d and QB is %d, but neither may be negative", n.QA, n.QB)
	}
	return nil
}

func perspectiveString(set *features.Perspective, hidden, size int) string {
	inputs, outputs := "768", fmt.Sprint(size)
	if kings := set.Kings.Count(); kings > 1 {
		inputs += fmt.Sprint("x", kings)
	}
	if set.Kings.Mirrored() {
		inputs += " mirrored"
	}
	if set.Buckets() > 1 {
		outputs += fmt.Sprint("x", set.Buckets())
	}
	return fmt.Sprintf("(%s -> %d)x2 -> %s", inputs, hidden, outputs)
}
