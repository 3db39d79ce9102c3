// Package nnue evaluates one position at a time for a search, with a network's
// first layer updated by the pieces that moved.
package nnue

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/kernel"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/model/features"
)

const (
	squares = 64
	planes  = len(encode.Planes{})
	noPiece = planes * squares
)

// A Net is a network prepared for Evaluators, which only read it.
type Net struct {
	kernels *kernel.Set
	flip    bool
	heads   model.Heads
	// pieces holds what each piece on each square adds to the first layer's
	// sums, and zeros at noPiece.
	pieces [noPiece + 1][]kernel.Row
	layers []layer
}

type layer struct {
	weights    kernel.Matrix[kernel.Row] // a row for each input; not for the first layer
	bias       []kernel.Row
	activation kernel.Activation
}

// New prepares a network that is fed the board alone.
func New(net *model.Network) (*Net, error) {
	if err := net.Validate(); err != nil {
		return nil, err
	}
	if net.Input.Features != (encode.Features{}) {
		return nil, fmt.Errorf("the network is fed %v, but the engine needs one trained with --features board", net.Input.Features)
	}
	if _, ok := net.Perspective(); ok {
		return nil, fmt.Errorf("the float evaluator cannot compute %v", net)
	}
	set, err := features.New(net.FeatureSet, net.Input)
	if err != nil {
		return nil, err
	}
	n := &Net{kernels: kernel.Best(), flip: net.Input.Flip, heads: net.Heads}
	for i, l := range net.Layers {
		prepared := layer{bias: newRows(l.Out), activation: kernel.Identity}
		if i < len(net.Layers)-1 {
			prepared.activation, err = kernel.ActivationNamed(string(l.Activation))
			if err != nil {
				return nil, err
			}
		}
		copy(kernel.Floats(prepared.bias), l.Bias)
		if i > 0 {
			prepared.weights = kernel.NewMatrix[kernel.Row](kernel.Panels(l.In)*kernel.Width, l.Out)
			kernel.SetColumns(prepared.weights, l.Weight, l.In)
		}
		n.layers = append(n.layers, prepared)
	}
	n.setPieces(net.Layers[0], pieceInputs(set))
	return n, nil
}

func newRows(values int) []kernel.Row { return kernel.Aligned[kernel.Row](kernel.Panels(values)) }

// pieceInputs returns the one input that each piece on each square sets.
func pieceInputs(set features.Set) []uint16 {
	inputs := make([]uint16, 0, noPiece)
	for i := range noPiece {
		var alone encode.Sample
		alone.Board[i/squares] = 1 << (i % squares)
		inputs = set.AppendActive(inputs, &alone, 0)
	}
	return inputs
}

// setPieces rounds each unit's weights to a grid on which float32 holds every
// possible sum exactly. So rounding errors never pile up, and a score does not
// depend on the positions that were evaluated before.
func (n *Net) setPieces(first model.Layer, inputs []uint16) {
	for i := range n.pieces {
		n.pieces[i] = newRows(first.Out)
	}
	bias := kernel.Floats(n.layers[0].bias)
	weights := make([]float32, noPiece) // of one unit, by piece and square
	for unit := range first.Out {
		for i, input := range inputs {
			weights[i] = first.Weight[unit*first.In+int(input&^encode.Negative)]
			if input&encode.Negative != 0 {
				weights[i] = -weights[i]
			}
		}
		grid := exactGrid(weights, bias[unit])
		round := func(w float32) float32 { return float32(math.Round(float64(w)/grid) * grid) }
		bias[unit] = round(bias[unit])
		for i, w := range weights {
			kernel.Floats(n.pieces[i])[unit] = round(w)
		}
	}
}

// exactGrid returns a power of two such that every sum is under 2²⁴ times it.
// Part-way through an update, a square can hold both its old and its new piece.
func exactGrid(weights []float32, bias float32) float64 {
	var largest [squares]float64
	for i, w := range weights {
		largest[i%squares] = max(largest[i%squares], math.Abs(float64(w)))
	}
	bound := math.Abs(float64(bias))
	for _, w := range largest {
		bound += 2 * w
	}
	_, exponent := math.Frexp(bound * 1.001) // with room for the rounding itself
	return math.Ldexp(1, max(exponent-24, -100))
}

// An Evaluator remembers the last position that it saw, and so is fastest on
// a series of similar ones. It is for one goroutine.
type Evaluator struct {
	*Net
	views          [2]view        // as it stands, and flipped
	outputs        [][]kernel.Row // of each layer
	added, removed []int
}

// A view holds the first layer's sums for some pieces.
type view struct {
	planes encode.Planes
	sums   []kernel.Row
}

// NewEvaluator returns an Evaluator of its own for a thread.
func (n *Net) NewEvaluator() *Evaluator {
	e := &Evaluator{Net: n}
	for _, l := range n.layers {
		e.outputs = append(e.outputs, kernel.Aligned[kernel.Row](len(l.bias)))
	}
	for i := range e.views {
		e.views[i].sums = kernel.Aligned[kernel.Row](len(n.layers[0].bias))
		copy(e.views[i].sums, n.layers[0].bias)
	}
	return e
}

// Evaluate returns the logit of the mover's expected score.
func (e *Evaluator) Evaluate(p *board.Position) float32 {
	black := p.Turn() == board.Black
	v := &e.views[0]
	if black && e.flip {
		v = &e.views[1]
	}
	e.update(v, encode.PlanesOf(p, black && e.flip))

	e.kernels.Activate(e.layers[0].activation, e.outputs[0], v.sums)
	for i := 1; i < len(e.layers); i++ {
		l, in, out := &e.layers[i], kernel.Floats(e.outputs[i-1]), e.outputs[i]
		copy(out, l.bias)
		for p := range out {
			e.kernels.WeightedSum(&out[p], in, l.weights.Panel(p))
		}
		e.kernels.Activate(l.activation, out, out)
	}
	logit := e.heads.Logit(e.outputs[len(e.outputs)-1][0][:])
	if black && !e.flip {
		return -logit
	}
	return logit
}

// update brings a view to the given pieces.
func (e *Evaluator) update(v *view, now encode.Planes) {
	added, removed := e.added[:0], e.removed[:0]
	for plane, pieces := range &now {
		for changed := pieces ^ v.planes[plane]; changed != 0; changed &= changed - 1 {
			square := bits.TrailingZeros64(changed)
			if pieces>>square&1 != 0 {
				added = append(added, plane*squares+square)
			} else {
				removed = append(removed, plane*squares+square)
			}
		}
	}
	for len(added) < len(removed) {
		added = append(added, noPiece)
	}
	for len(removed) < len(added) {
		removed = append(removed, noPiece)
	}
	for i := range added {
		e.kernels.AddSub(v.sums, e.pieces[added[i]], e.pieces[removed[i]])
	}
	v.planes, e.added, e.removed = now, added, removed
}
