package mine

import (
	"context"
	"math"
	"strconv"
	"sync"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/searcher"
	"github.com/chessmill/chessmill/engine/uci"
)

// Screen is a short search before the full one. Only positions that it shows
// to be near the bounds go on.
type Screen struct {
	Nodes int64 // 0: no screening
	// Margin is how many centipawns a score may be short of its bound. 250
	// suits the default rules.
	Margin int
	// BuiltIn has chessmill's own engine do it, which costs the job's engine no time.
	BuiltIn bool
}

// A screened position goes on if the short search shows this much of the
// disagreement that is asked for.
const screenedDisagreement = 0.75

// screeners is a pool of idle built-in engines. They open no file, so need no closing.
var screeners sync.Pool

// screen does the short search, and gives a position that fails it its verdict.
func (e *examiner) screen(ctx context.Context, engine searcher.Searcher, c *candidate) (err error) {
	if e.Screen.BuiltIn {
		var found bool
		if engine, found = screeners.Get().(searcher.Searcher); !found {
			options := []uci.Option{{Name: "Hash", Value: "1"}, {Name: "MultiPV", Value: strconv.Itoa(miningLines)}}
			if engine, err = searcher.Start(ctx, searcher.Config{Config: uci.Config{Options: options}}); err != nil {
				return err
			}
		}
		defer screeners.Put(engine)
	}
	err = e.search(ctx, engine, c, uci.Limits{Nodes: e.Screen.Nodes})
	if err != nil || c.Verdict != undecided || e.Screen.passes(&e.Rules, c.position(), &c.analysis) {
		return err
	}
	if e.hasModel() {
		if d, err := e.disagreement(ctx, c, e.screenScale); err != nil || math.Abs(d) >= screenedDisagreement*e.Disagree {
			return err
		}
	}
	c.Verdict = screenedOut
	return nil
}

// passes tells whether a full search might yet keep the position.
func (s Screen) passes(r *Rules, p *board.Position, a *analysis) bool {
	if !a.hasBothLines() {
		return true
	}
	best, second, tiers := int(a.Best), int(a.Second), r.tiers()
	lowest := tiers[2]
	// The highest second score that can be kept is the one allowed beside a mate.
	highest := max(tiers[0].MaxSecond, tiers[1].MaxSecond, lowest.MaxSecond, min(2000, 2*tiers[0].MaxSecond))
	// Most positions with one good move are plain recaptures.
	obvious := p.IsCapture(a.PV[0]) && !a.bestChanged && best-second >= lowest.gap() && !r.KeepObviousCaptures
	return best+s.Margin >= lowest.MinBest && best-second+s.Margin >= lowest.gap() &&
		second-s.Margin <= highest && !obvious
}
