package server

import (
	"context"
	"fmt"

	"github.com/chessmill/chessmill/board"
)

// perft prints the count after each move and their sum, as Stockfish does.
func (g *goCommand) perft(ctx context.Context, depth int) {
	const deepest = 32
	if depth > deepest {
		g.out.note("go: perft goes no deeper than %d", deepest)
		return
	}
	var total uint64
	for _, m := range g.position.LegalMoves(nil) {
		nodes := countAfter(ctx, g.position, m, depth-1)
		if ctx.Err() != nil && depth-1 > unstoppableDepth {
			g.out.note("go: perft was stopped")
			return
		}
		g.out.send(fmt.Sprintf("%s: %d\n", m.UCI(g.chess960), nodes))
		total += nodes
	}
	g.out.send(fmt.Sprintf("\nNodes searched: %d\n\n", total))
}

// A count this shallow takes milliseconds.
const unstoppableDepth = 4

// countAfter is Perft after a move, except that it gives up when ctx ends.
func countAfter(ctx context.Context, p board.Position, m board.Move, depth int) (nodes uint64) {
	p.Play(m)
	if depth <= unstoppableDepth {
		return p.Perft(depth)
	}
	for _, next := range p.LegalMoves(nil) {
		if ctx.Err() != nil {
			break
		}
		nodes += countAfter(ctx, p, next, depth-1)
	}
	return nodes
}
