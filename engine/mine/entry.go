package mine

import (
	"cmp"
	"context"
	"errors"

	"github.com/chessmill/chessmill/engine/searcher"
	"github.com/chessmill/chessmill/engine/searchjob"
)

// entry holds the results for some consecutive positions of one game. Every output is made from
// entries alone, so it is the same whether they were just searched, replayed from a journal or
// searched on another machine.
type entry struct {
	cursor
	Counts   map[verdict]int64 `json:",omitempty"`
	Game     *game             `json:",omitempty"` // if there are findings
	Findings []finding         `json:",omitempty"`
}

func (e *entry) positions() (n int64) {
	for _, count := range e.Counts {
		n += count
	}
	return n
}

var errInputChanged = errors.New("the games have changed since the job was interrupted")

// cursor is the last position examined.
type cursor struct {
	Number int64  // of its game; 0 before the first
	Chain  uint64 // of that game
	Played int
}

// searchGames examines the positions that come after the cursor, and hands
// their entries to emit in order. An entry ends with its game, or when due
// says so; what is done when an error comes is emitted too.
func (e *examiner) searchGames(ctx context.Context, pool searcher.Pool, games gameSource, after cursor,
	due func() bool, emit func(*entry) error,
) error {
	next := searchjob.Draft[entry]{Emit: emit}
	produce := func(ctx context.Context, send func(*candidate) error) error {
		return e.sendCandidates(ctx, games, after, send)
	}
	err := searchjob.InOrder(ctx, pool, searchjob.LookAhead, produce, e.examine, func(c *candidate) error {
		if next.Entry == nil {
			next.Entry = &entry{Counts: map[verdict]int64{}}
		}
		open := next.Entry
		open.cursor = cursor{c.game.Number, c.game.Chain, c.Played}
		open.Counts[c.Verdict]++
		if c.Verdict == kept || c.Verdict == disagreed || c.Verdict == dull || c.searched && e.KeepAll {
			open.Game, open.Findings = c.game, append(open.Findings, c.finding)
		}
		if c.Played == c.game.firstExamined(e.Rules.StartMove) || due() {
			return next.Finish()
		}
		return nil
	})
	return cmp.Or(err, next.Finish())
}

func (e *examiner) sendCandidates(ctx context.Context, games gameSource, after cursor, send func(*candidate) error) error {
	reached := after.Number == 0
	err := games(ctx, func(g *game) error {
		if g.Number < after.Number {
			return ctx.Err()
		}
		if g.Number == after.Number && g.Chain != after.Chain {
			return errInputChanged
		}
		reached = true
		candidates := e.walk(g)
		for i := range candidates {
			if g.Number == after.Number && candidates[i].Played >= after.Played {
				continue
			}
			if err := send(&candidates[i]); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil && !reached {
		return errInputChanged
	}
	return err
}
