package mine

import (
	"context"
	"fmt"
	"math"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/builtin"
	"github.com/chessmill/chessmill/engine/searcher"
	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/model"
)

// startModel starts n copies of ModelEngine, if there is one.
func (e *examiner) startModel(ctx context.Context, n int) (stop func(), err error) {
	if e.ModelEngine == "" {
		return func() {}, nil
	}
	config := searcher.Config{Config: uci.Config{Program: e.ModelEngine, Timeout: e.Engines.Timeout}}
	if config.Program == builtin.Name {
		config.Program = ""
	}
	if e.served, err = searcher.StartShared(ctx, config, n, uci.Limits{}); err != nil {
		return nil, fmt.Errorf("--model-engine: %w", err)
	}
	return e.served.Close, nil
}

// disagreement returns the network's expected score for the mover minus that of an engine with the given scale.
func (e *examiner) disagreement(ctx context.Context, c *candidate, scale float64) (float64, error) {
	score, err := e.modelScore(ctx, c)
	return score - expected(c.Best, scale), err
}

func expected(s board.Score, scale float64) float64 { return 1 / (1 + math.Exp(-float64(s)*scale)) }

// modelScore returns the network's expected score for the mover.
func (e *examiner) modelScore(ctx context.Context, c *candidate) (float64, error) {
	if e.network != nil {
		score := e.network.Predict(c.history...)
		if c.position().Turn() == board.Black {
			score = 1 - score
		}
		return score, nil
	}
	from := c.firstSent()
	_, score, err := e.served.Ask(ctx, c.history[from], c.game.Moves[from:c.Played])
	if err != nil {
		return 0, fmt.Errorf("--model-engine: %w", err)
	}
	if score == board.NoScore {
		return 0, fmt.Errorf("--model-engine gave no score for %s", c.position().FEN())
	}
	return expected(score, model.DefaultEvalScale), nil
}
