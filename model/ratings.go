package model

import (
	"errors"
	"fmt"
	"slices"

	"github.com/chessmill/chessmill/encode"
)

// RatingRange returns the ratings that the network has learnt from, and false if it is fed none.
func (n *Network) RatingRange() (lowest, highest int, ok bool) {
	if !n.Input.Features.Ratings || n.Target == nil || n.Target.Ratings[1] == 0 {
		return 0, 0, false
	}
	return n.Target.Ratings[0], n.Target.Ratings[1], true
}

// CheckRating reports why the network cannot stand for players of a rating, if so.
func (n *Network) CheckRating(elo int) error {
	lowest, highest, ok := n.RatingRange()
	if !ok {
		return errors.New("the network knows no ratings: train one with --arch human or --features board,ratings, on rated games")
	} else if elo < lowest || elo > highest {
		return fmt.Errorf("the network has learnt from ratings of %d to %d, and cannot stand for %d", lowest, highest, elo)
	}
	return nil
}

// WithoutRatings returns a network that is fed no ratings, and scores as n does when they are unknown.
// That is n itself, unless it is fed them and has no move head.
func (n *Network) WithoutRatings() *Network {
	if !n.Input.Features.Ratings || n.Move != nil {
		return n
	}
	plain := *n
	plain.Input.Features.Ratings, plain.Layers = false, slices.Clone(n.Layers)
	first, old := &plain.Layers[0], n.Layers[0]
	first.In, first.Weight, first.Bias = plain.Input.Size(), nil, slices.Clone(old.Bias)
	unknown := n.Input.AppendActive(nil, &encode.Sample{History: make([]encode.Planes, n.Input.History)})
	for unit := range old.Out {
		weights := old.Weight[unit*old.In:][:old.In]
		first.Weight = append(first.Weight, weights[:first.In]...)
		for _, input := range unknown {
			first.Bias[unit] += weights[input]
		}
	}
	return &plain
}
