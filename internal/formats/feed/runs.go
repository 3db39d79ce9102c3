package feed

import (
	"context"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/sys/ordered"
)

// Records that stand together may belong together: as the lines of one position's
// searches, or as the positions of one game. Such a run must not be cut where a
// chunk happens to end, so each chunk hands its last run on to the next.

// maxRun ends a run, which in a sorted list of endgames might never end.
const maxRun = 500

// A heldRecord is a record that has outlived its decoder's call.
type heldRecord struct {
	formats.Record
	piece int
	// continues says that it can be of one run with the record before it.
	continues bool
}

// continuesWith is by the position for lines of searches, and otherwise by
// formats.Follows, unless a column names the games or they are puzzles.
func (r *heldRecord) continuesWith(next *heldRecord) bool {
	if r.Search || next.Search {
		return r.Search && next.Search && r.Position == next.Position
	}
	return r.Game == "" && next.Game == "" && len(next.Solution) == 0 && formats.Follows(&r.Position, &next.Position)
}

// A relay passes the last run of each chunk to the next one.
type relay struct {
	order ordered.Turnstile
	run   []heldRecord
}

// exchange puts the run that is waiting in front of records, and keeps their last.
func (r *relay) exchange(ctx context.Context, j job, records []heldRecord) ([]heldRecord, error) {
	for i := 1; i < len(records); i++ {
		records[i].continues = records[i-1].continuesWith(&records[i])
	}
	if err := r.order.Wait(ctx, j.ticket); err != nil {
		return nil, err
	}
	defer r.order.Pass(j.ticket)
	if len(r.run) > 0 && len(records) > 0 {
		records[0].continues = r.run[len(r.run)-1].continuesWith(&records[0])
	}
	records = slices.Insert(records, 0, r.run...)
	start := len(records)
	if !j.last {
		start = 0
		for run := range runsOf(records) {
			start = run
		}
	}
	r.run = append(r.run[:0], records[start:]...)
	return records[:start], nil
}

// runsOf yields where each run starts, and the run.
func runsOf(records []heldRecord) func(yield func(int, []heldRecord) bool) {
	return func(yield func(int, []heldRecord) bool) {
		for start := 0; start < len(records); {
			end := start + 1
			for end < len(records) && end-start < maxRun && records[end].continues {
				end++
			}
			if !yield(start, records[start:end]) {
				return
			}
			start = end
		}
	}
}

// settleRuns keeps one record of each run of searches: the first line of the
// deepest. It names the game of any other run by a hash of its positions.
func settleRuns(records []heldRecord) []heldRecord {
	links := 0
	for i := range records {
		if records[i].continues {
			links++
		}
	}
	// In a shuffled list about one pair in ten passes for a run by chance.
	inGameOrder := 4*links >= len(records)

	settled := records[:0]
	for _, run := range runsOf(records) {
		if run[0].Search {
			settled = append(settled, slices.MaxFunc(run, func(a, b heldRecord) int { return a.Depth - b.Depth }))
			continue
		}
		if inGameOrder && len(run) > 1 {
			nameGame(run)
		}
		settled = append(settled, run...)
	}
	return settled
}

func nameGame(run []heldRecord) {
	var hash uint64
	for i := range run {
		hash = xxh3.HashSeed(nil, hash^run[i].Position.Hash())
	}
	name := strconv.FormatUint(hash, 16)
	for i := range run {
		run[i].Game = name
	}
}
