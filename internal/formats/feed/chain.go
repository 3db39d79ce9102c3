package feed

import (
	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/pgn"
)

func (t *thread) Chain(c *formats.Chain) error {
	if t.filtered {
		reason := t.Filter.Game(&c.Game)
		if reason == "" {
			reason = t.Filter.Sample(c.Whole)
		}
		if reason != "" {
			t.countSkipped(reason)
			return nil
		}
	}
	if t.worker.Chain == nil || t.dryRun {
		return t.Game(&c.Game)
	}
	if err := t.worker.Chain(t.piece, c); err != nil {
		return err
	}
	if t.worker.Full != nil && t.worker.Full() {
		if err := t.awaitTurn(); err != nil {
			return err
		}
		if err := t.worker.InOrder(); err != nil {
			return err
		}
	}
	return t.countKept()
}

// SelectChain is Filter.Select for the records of a chain.
func SelectChain(f *filter.Filter, c *formats.Chain, keep []bool, removed map[string]int64) []bool {
	keep = keep[:0]
	for _, r := range c.Records(new(formats.Record)) {
		reason := CheckRecord(f, r, pgn.NoClock)
		keep = append(keep, reason == "")
		if reason != "" {
			removed[reason]++
		}
	}
	if n := f.Thin(c.Whole^c.Start.Hash(), keep); n > 0 {
		removed[filter.PerGame] += int64(n)
	}
	return keep
}

// CheckRecord is Filter.Position for a record.
func CheckRecord(f *filter.Filter, r *formats.Record, clock float32) (reason string) {
	return f.Position(&filter.Row{Position: &r.Position, Move: r.Move, Best: r.Best, Eval: r.Eval, Clock: clock})
}
