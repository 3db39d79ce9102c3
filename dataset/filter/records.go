package filter

import (
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/pgn"
)

// SelectChain is Select for a game that chessmill read from another trainer's file.
func (f *Filter) SelectChain(c *formats.Chain, keep []bool, removed map[string]int64) []bool {
	keep = keep[:0]
	for _, r := range c.Records(new(formats.Record)) {
		reason := f.Record(r, pgn.NoClock)
		keep = append(keep, reason == "")
		if reason != "" {
			removed[reason]++
		}
	}
	if n := f.Thin(c.Whole^c.Start.Hash(), keep); n > 0 {
		removed[PerGame] += int64(n)
	}
	return keep
}

// Record is Position for a position that chessmill read from a list.
func (f *Filter) Record(r *formats.Record, clock float32) (reason string) {
	return f.Position(&Row{Position: &r.Position, Move: r.Move, Best: r.Best, Eval: r.Eval, Clock: clock})
}
