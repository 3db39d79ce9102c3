package searcher

import (
	"context"
	"fmt"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/uci"
)

// Shared is a pool that any goroutine may ask about a position. It lets an engine be used in place of
// a network.
type Shared struct {
	Pool
	idle   chan Searcher
	limits uci.Limits
}

// StartShared starts n engines. Without a limit they search to depth 1, which a
// served model answers with its own score.
func StartShared(ctx context.Context, config Config, n int, limits uci.Limits) (*Shared, error) {
	if limits == (uci.Limits{}) {
		limits.Depth = 1
	}
	// The hash is cleared for each search, so that an answer does not depend on which engine gave it.
	config.Defaults = func(string) []uci.Option { return []uci.Option{{Name: "Hash", Value: "1"}} }
	pool, err := StartPool(ctx, config, n)
	if err != nil {
		return nil, err
	}
	s := &Shared{Pool: pool, idle: make(chan Searcher, n), limits: limits}
	for _, engine := range pool {
		s.idle <- engine
	}
	return s, nil
}

// Ask returns an engine's move and the mover's score after the moves from start.
func (s *Shared) Ask(ctx context.Context, start board.Position, moves []board.Move) (board.Move, board.Score, error) {
	engine := <-s.idle
	defer func() { s.idle <- engine }()
	result, err := engine.Search(ctx, uci.Request{Start: start, Moves: moves, Limits: s.limits, NewGame: true})
	if err != nil && ctx.Err() == nil {
		for _, move := range moves {
			start.Play(move)
		}
		err = fmt.Errorf("at %s: %w", start.FEN(), err)
	}
	return result.Best, result.Score, err
}
