package model

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/model/features"
)

// MoveHeadName is what the move head is called among the heads.
const MoveHeadName = "move"

// A MoveHead gives each legal move the chance that it is played. A move's units are the
// Context of the trunk's last layer, plus a row of the Table for each of the move's inputs.
// They pass through the activation, Hidden and Out, and a softmax over the moves follows.
type MoveHead struct {
	Context Layer     // without an activation
	Table   []float32 // features.MoveInputs rows of Context.Out
	Hidden  Layer     // its activation is that of the units too
	Out     []float32 // Hidden.Out
}

// NewWithMoves is New for a network that has a move head too, with so many units in its two layers.
func NewWithMoves(input encode.Input, hidden []int, activation Activation, units [2]int, seed uint64, heads ...Head) (*Network, error) {
	if len(hidden) == 0 {
		return nil, errors.New("a move head needs a hidden layer")
	}
	n, err := newMLP(features.Tactics, input, hidden, activation, seed, heads)
	if err != nil {
		return nil, err
	}
	random := rand.NewPCG(seed, 1)
	n.Move = &MoveHead{
		Context: Layer{In: hidden[len(hidden)-1], Out: units[0]},
		Hidden:  Layer{In: units[0], Out: units[1], Activation: activation},
		Table:   uniform(random, features.MoveInputs*units[0], 1.0/features.MoveGroups),
		Out:     uniform(random, units[1], 0.25),
	}
	n.Move.Context.randomise(random)
	n.Move.Hidden.randomise(random)
	return n, nil
}

func (n *Network) validateMoveHead() error {
	h := n.Move
	if (h != nil) != (n.FeatureSet == features.Tactics) {
		return errors.New("a move head and the feature set " + features.Tactics + " go together")
	} else if h == nil {
		return nil
	}
	if len(n.Layers) < 2 || len(h.Table) != features.MoveInputs*h.Context.Out || len(h.Out) != h.Hidden.Out {
		return errors.New("the sizes of the move head do not fit")
	}
	if slices.ContainsFunc(h.Table, notFinite) || slices.ContainsFunc(h.Out, notFinite) {
		return errors.New("a weight of the move head is NaN or infinite")
	}
	return cmp.Or(h.Context.validate(n.Layers[len(n.Layers)-1].In, true, h.Context.Out), h.Hidden.validate(h.Context.Out, false, 0))
}

// A Chance is that of a move being played.
type Chance struct {
	Move board.Move
	P    float64
}

// Moves returns the legal moves in the last position of a game so far, likeliest first.
// The ratings are White's and Black's. The network must have a move head.
func (n *Network) Moves(ratings encode.Ratings, game ...board.Position) []Chance {
	real, sample := &game[len(game)-1], n.sample(ratings, game)
	situation := features.SituationOf(&sample, real)
	chances := n.MoveChances(&sample, &situation)
	for i := 0; i < len(chances) && real.Turn() == board.Black; i++ {
		chances[i].Move = chances[i].Move.Flip()
	}
	slices.SortStableFunc(chances, func(a, b Chance) int { return cmp.Compare(b.P, a.P) })
	return chances
}

// MoveChances is Moves in the mover's view, and in the order of the legal moves. It is computed plainly, in float64.
func (n *Network) MoveChances(sample *encode.Sample, situation *features.Situation) []Chance {
	set, _ := features.New(n.FeatureSet, n.Input)
	trunk, _ := n.trunk(set, sample)
	h := n.Move
	context, describer := h.Context.apply(trunk), new(features.Describer)
	moves := describer.Set(situation)
	if len(moves) == 0 {
		return nil
	}
	logits := make([]float64, len(moves))
	for k, move := range moves {
		units := slices.Clone(context)
		for _, input := range describer.AppendMove(nil, move) {
			for u, weight := range h.Table[int(input)*len(units):][:len(units)] {
				units[u] += float64(weight)
			}
		}
		for u, value := range h.Hidden.apply(h.Hidden.Activation.apply(units)) {
			logits[k] += float64(h.Out[u]) * value
		}
	}
	chances := make([]Chance, len(moves))
	for k, p := range Softmax.apply(logits) {
		chances[k] = Chance{moves[k], p}
	}
	return chances
}
