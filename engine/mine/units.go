package mine

import (
	"bytes"
	"context"
	"math"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/searcher"
	"github.com/chessmill/chessmill/engine/searchjob"
	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/internal/formats/sample"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/pgn"
)

// probes is how many positions show the unit of an engine's scores.
const probes = 48

// fitScales finds the scales at which the job's engine, and the one that screens, speak as the network does.
func (e *examiner) fitScales(ctx context.Context) (err error) {
	e.scale, err = e.fitScale(ctx, e.engines())
	if e.screenScale = e.scale; err == nil && e.Screen.Nodes > 0 && e.Screen.BuiltIn {
		e.screenScale, err = e.fitScale(ctx, searchjob.Engines{Config: &searchjob.Config{}})
	}
	return err
}

// fitScale returns the factor that makes an engine's scores as large as the network's logits, on quiet
// positions of the built-in sample. If the two do not agree who is ahead, the scores count as centipawns.
func (e *examiner) fitScale(ctx context.Context, engines searchjob.Engines) (float64, error) {
	pool, err := engines.WithWorkers(1).Start(ctx, nil)
	if err != nil {
		return 0, err
	}
	defer pool.Close()
	var logits, scores float64
	asked, agreed := 0, 0
	for g, err := range pgn.Games(bytes.NewReader(sample.PGN)) {
		if err != nil {
			return 0, err
		}
		c, ok := firstLead(g)
		if !ok {
			continue
		}
		own, err := e.modelScore(ctx, c)
		if err != nil {
			return 0, err
		}
		if score, ok := probe(ctx, pool[0], c); ok && own > 0 && own < 1 {
			logit := math.Log(own / (1 - own))
			if logits, scores = logits+math.Abs(logit), scores+math.Abs(score); logit*score > 0 {
				agreed++
			}
		}
		if asked++; asked == probes || asked-agreed > probes/4 {
			break
		}
	}
	switch {
	case agreed >= probes*3/4:
		return logits / scores, ctx.Err()
	case e.network != nil:
		return e.network.EvalScale, ctx.Err()
	}
	return model.DefaultEvalScale, ctx.Err()
}

func probe(ctx context.Context, engine searcher.Searcher, c *candidate) (centipawns float64, ok bool) {
	result, err := engine.Search(ctx, uci.Request{Start: *c.position(), Limits: uci.Limits{Depth: 1}, NewGame: true})
	_, mate := result.Score.MateMoves()
	return float64(result.Score), err == nil && !mate && result.Score != board.NoScore
}

// firstLead returns a game's first position in which one side has been clearly ahead for some quiet moves.
func firstLead(g *pgn.Game) (*candidate, bool) {
	c, quiet := &candidate{game: &game{Game: *g}}, 0
	positions := c.game.positions()
	for i, move := range g.Moves {
		lead := max(g.EvalAt(i), -g.EvalAt(i))
		if quiet++; positions[i].IsCapture(move) || positions[i].InCheck() || lead < 300 || lead > 700 {
			quiet = 0
		}
		if quiet == 4 {
			c.history, c.Played = positions[:i-1], i-2
			return c, true
		}
	}
	return nil, false
}
