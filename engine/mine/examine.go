package mine

import (
	"context"
	"log/slog"
	"math"
	"slices"
	"time"

	"github.com/chessmill/chessmill/engine/searchjob"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/engine/searcher"
	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/pgn"
)

// candidate is one position on its way through the miner.
type candidate struct {
	game *game
	// history is the game's positions up to this one.
	history  []board.Position
	searched bool // a full search gave a best line
	finding
}

// finding is what is known of a position once it has been examined.
type finding struct {
	Played  int // half-moves of the game that lead to it
	Verdict verdict
	analysis
	Disagreement float64 `json:",omitempty"`
}

func (c *candidate) position() *board.Position { return &c.history[c.Played] }

func (c *candidate) fen() fenOf { return fenOf{c.position()} }

// row is what the filters see of the position.
func (c *candidate) row(best board.Move, eval board.Score, clock float32) *filter.Row {
	p := c.position()
	return &filter.Row{Position: p, Best: best, Eval: eval, Clock: clock, Mover: c.game.Tag(p.Turn().String()), MoverElo: c.game.Elo(p.Turn())}
}

// firstSent returns the position from which the engine is told the moves. That is the game's start,
// unless the game is so long that replaying it for each search would take quadratic time. Then the
// last 150 half-moves are enough, as the 75-move rule makes earlier repetitions irrelevant.
func (c *candidate) firstSent() int {
	const wholeGame, reach = 600, 150 // half-moves
	if c.Played <= wholeGame {
		return 0
	}
	return c.Played - reach
}

// examiner decides about positions. Its methods may run on many goroutines.
type examiner struct {
	*Options
	filter  *filter.Filter
	network *model.Network   // or nil
	served  *searcher.Shared // ModelEngine, while games are searched
	// These turn the scores of the job's engine, and of the one that screens, into the network's logits.
	scale, screenScale float64
	log                *slog.Logger
}

func newExaminer(o *Options) (e *examiner, err error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	e = &examiner{Options: o, log: searchjob.OrSilent(o.Log)}
	filters := o.Filters
	filters.HasMove = false // every position that is examined has one
	e.filter, err = filter.New(filters, o.Seed)
	if err == nil && o.Model != "" {
		e.network, err = model.Load(o.Model)
	}
	return e, err
}

// walk lists a game's positions from the last move backwards. Those that need
// no search have their verdict.
func (e *examiner) walk(g *game) []candidate {
	positions := g.positions()
	var candidates []candidate
	var wanted []bool
	for i := len(g.Moves) - 1; i >= g.firstExamined(e.Rules.StartMove); i-- {
		c := candidate{game: g, history: positions[:i+1], finding: finding{Played: i}}
		p := c.position()
		c.Verdict = e.Rules.beforeSearch(p)
		if c.Verdict == undecided {
			c.Verdict = verdict(e.filter.Position(c.row(board.NoMove, g.EvalAt(i), g.ClockAt(i))))
		}
		candidates, wanted = append(candidates, c), append(wanted, c.Verdict == undecided)
	}
	e.filter.Thin(g.hash(0), wanted)
	for i := range candidates {
		if c := &candidates[i]; c.Verdict == undecided && !wanted[i] {
			c.Verdict = filter.PerGame
		}
	}
	return candidates
}

// examine gives a position its verdict.
func (e *examiner) examine(ctx context.Context, engine searcher.Searcher, c *candidate) error {
	if c.Verdict == undecided && e.Screen.Nodes > 0 {
		if err := e.screen(ctx, engine, c); err != nil {
			return err
		}
	}
	if c.Verdict == undecided {
		if err := e.search(ctx, engine, c, e.Engines.Limits); err != nil {
			return err
		}
	}
	if c.Verdict == undecided {
		if err := e.judge(ctx, c); err != nil {
			return err
		}
	}
	if !slices.Contains([]verdict{kept, disagreed, dull}, c.Verdict) {
		e.log.Warn("skipped", "reason", c.Verdict, "game", c.game.Number, "position", c.fen())
	}
	return nil
}

// search fills in the candidate's analysis, or its verdict if the engine cannot.
func (e *examiner) search(ctx context.Context, engine searcher.Searcher, c *candidate, limits uci.Limits) error {
	var began time.Time
	from := c.firstSent()
	request := uci.Request{
		Start: c.history[from], Moves: c.game.Moves[from:c.Played], Limits: limits, NewGame: e.engines().Repeatable(),
		Watch: func(line uci.Line) bool {
			if line.Time == 0 { // some engines report none
				line.Time = time.Since(began)
			}
			reason := c.add(line, &e.Rules, limits.MoveTime > 0 && line.Time >= e.MinTime)
			if reason != undecided {
				e.log.Warn("stopped early", "reason", reason, "after", line.Time, "game", c.game.Number, "position", c.fen())
			}
			return reason != undecided
		},
	}
	skip, err := searchjob.SearchTwice(ctx, e.log, engine, limits, c.position(), func() error {
		c.analysis, began = newAnalysis(), time.Now()
		_, err := engine.Search(ctx, request)
		return err
	})
	c.Verdict = verdict(skip)
	c.PV = c.PV[:min(len(c.PV), maxPVLength)]
	if e.engines().Repeatable() {
		c.Time = 0
	}
	return err
}

func (e *examiner) judge(ctx context.Context, c *candidate) error {
	p := c.position()
	c.Verdict = e.Rules.afterSearch(p, &c.analysis)
	if c.Best == board.NoScore {
		return nil
	}
	e.log.Info("searched", "game", c.game.Number, "position", c.fen(), "move", p.SAN(c.PV[0]),
		"best", int(c.Best), "second", int(c.Second), "depth", c.Depth, "complexity", c.Complexity)
	if reason := e.filter.Position(c.row(c.PV[0], c.Best, pgn.NoClock)); reason != "" {
		c.Verdict = verdict(reason)
		return nil
	}
	c.searched = true
	if !e.hasModel() || c.Verdict == kept {
		return nil
	}
	d, err := e.disagreement(ctx, c, e.scale)
	if math.Abs(d) >= e.Disagree {
		c.Verdict, c.Disagreement = disagreed, d
	}
	return err
}

// fenOf puts off making a FEN until a message is really written.
type fenOf struct{ *board.Position }

func (f fenOf) LogValue() slog.Value { return slog.StringValue(f.FEN()) }
