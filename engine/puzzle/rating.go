package puzzle

import (
	"math"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/model"
)

// Rate estimates the puzzle's rating on Lichess, by how unlikely a weak player is to find the
// whole line, and by its length. The network must have a move head.
func (p *Puzzle) Rate(net *model.Network) int {
	// These are fitted by least squares; docs/puzzles.md has the method.
	const solver, base, perSurprise, perLength = 1200, 810, 440, 210
	var ratings encode.Ratings
	if lowest, highest, ok := net.RatingRange(); ok {
		elo := int16(min(max(solver, lowest), highest))
		ratings = encode.Ratings{elo, elo}
	}
	game, surprise := []board.Position{p.Before}, 0.0
	for i, m := range p.Moves {
		position := game[i]
		if i%2 == 1 {
			var chance float64
			for _, c := range net.Moves(ratings, game...) {
				if c.Move == m || Mates(position, c.Move) {
					chance += c.P
				}
			}
			surprise -= math.Log(min(max(chance, 1e-9), 1))
		}
		position.Play(m)
		game = append(game, position)
	}
	return int(base + perSurprise*math.Sqrt(surprise) + perLength*math.Log(float64(len(p.Moves)/2)))
}
