package searcher

import (
	"context"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/search"
	"github.com/chessmill/chessmill/engine/uci"
)

// static answers with the built-in engine's evaluation of the start position. It
// searches nothing and names no move.
type static struct {
	*direct
	evaluator search.Evaluator
}

func (s static) Search(_ context.Context, request uci.Request) (result uci.Result, _ error) {
	s.stats.Searches++
	result.Score = board.Centipawns(s.evaluator.Evaluate(&request.Start))
	return result, nil
}
