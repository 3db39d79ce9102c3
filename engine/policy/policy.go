// Package policy plays from a network's move head, as a person of some rating would, without a search.
package policy

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/engine/search"
	"github.com/chessmill/chessmill/internal/formats/uciposition"
	"github.com/chessmill/chessmill/model"
)

// Auto as a temperature suits it to the rating, so that the mistakes are about those of
// such people. docs/human.md has the figures.
const Auto = -1

// MaxTemperature is high enough for moves that are all but random.
const MaxTemperature = 10

// A Player answers requests in the place of a search.Engine. The same game so far always gets the same move.
type Player struct {
	Network *model.Network // has a move head
	Elo     int            // of both sides; 0 is unknown
	// Temperature 0 plays the likeliest move, and 1 draws each with its chance.
	Temperature float64
	Seed        uint64
}

// Search returns a line for the move that is played, and for MultiPV the likeliest others.
// Each has the score of the position.
func (p Player) Search(_ context.Context, r search.Request) (result search.Result) {
	began := time.Now()
	game := (&uciposition.Line{Start: r.Start, Moves: r.Moves}).Positions()
	position, ratings := &game[len(game)-1], encode.Ratings{int16(p.Elo), int16(p.Elo)}
	chances := p.Network.Moves(ratings, game...)
	if wanted := slices.DeleteFunc(slices.Clone(chances), func(c model.Chance) bool { return !slices.Contains(r.Only, c.Move) }); len(wanted) > 0 {
		chances = wanted
	}
	if len(chances) == 0 {
		return result
	}
	drawn := p.draw(chances, rand.New(rand.NewPCG(p.Seed+uint64(len(game)), position.Hash())))
	chances = slices.Concat(chances[drawn:drawn+1], chances[:drawn], chances[drawn+1:])

	expected := min(max(model.ExpectedScore(p.Network.Heads, p.Network.RatedOutputs(ratings, game...)), 1e-4), 1-1e-4)
	score := board.Centipawns(int(math.Log(expected/(1-expected)) / p.Network.EvalScale)).For(position.Turn())
	for _, c := range chances[:min(max(r.MultiPV, 1), len(chances))] {
		result.Lines = append(result.Lines, search.Line{Moves: []board.Move{c.Move}, Score: score})
	}
	if result.Depth, result.SelDepth, result.Nodes, result.Time = 1, 1, 1, time.Since(began); r.Report != nil {
		r.Report(result)
	}
	return result
}

// draw returns the place of a move among chances that are sorted.
func (p Player) draw(chances []model.Chance, random *rand.Rand) int {
	if p.Temperature == Auto {
		p.Temperature = min(max(float64(2100-cmp.Or(p.Elo, 1550))/1100, 0), 1)
	}
	if p.Temperature == 0 {
		return 0
	}
	sums, total := make([]float64, len(chances)), 0.0
	for i, c := range chances {
		total += math.Pow(c.P/chances[0].P, 1/p.Temperature)
		sums[i] = total
	}
	place, _ := slices.BinarySearch(sums, random.Float64()*total)
	return min(place, len(chances)-1)
}

// Clear does nothing, since a Player has no hash.
func (Player) Clear() {}

// HashFull returns 0.
func (Player) HashFull() int { return 0 }
