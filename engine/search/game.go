package search

import (
	"slices"

	"github.com/chessmill/chessmill/board"
)

// A game is the moves that lead to the root position. It is kept between searches, so that a request
// which continues it costs only its new moves.
type game struct {
	start, root board.Position
	moves       []board.Move
	hashes      []uint64 // of the position before each move
}

func (g *game) follow(start *board.Position, moves []board.Move) {
	known := len(g.moves)
	if *start != g.start || len(moves) < known || !slices.Equal(moves[:known], g.moves) {
		g.start, g.root, g.moves, g.hashes = *start, *start, g.moves[:0], g.hashes[:0]
	}
	for _, m := range moves[len(g.moves):] {
		g.moves, g.hashes = append(g.moves, m), append(g.hashes, g.root.Hash())
		g.root.Play(m)
	}
}

// repeatable returns the hashes of the earlier positions that could still recur.
func (g *game) repeatable() []uint64 {
	return g.hashes[max(len(g.hashes)-g.root.HalfmoveClock(), 0):]
}
