package feed

import (
	"context"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/sys/ordered"
)

// Neighbouring records may belong together: as several searches of one position, or as
// the positions of one game. Such a run must not be cut where a chunk happens to end,
// so each chunk hands its last run on to the next.

// maxRun is the most records in a run. In a sorted list of endgames, every position
// may seem to follow from the one before.
const maxRun = 500

// A heldRecord is a copy of a record, kept until its run is complete.
type heldRecord struct {
	formats.Record
	piece int
	// continues says that the record may belong to the same run as the one before it.
	continues bool
}

// continuesWith reports whether next may be in the same run as r. Search results must
// be of the same position. Other records must follow as in a game, unless a column
// already names their games, or they are puzzles.
func (r *heldRecord) continuesWith(next *heldRecord) bool {
	if r.Search || next.Search {
		return r.Search && next.Search && r.Position == next.Position
	}
	return r.Game == "" && next.Game == "" && len(next.Solution) == 0 && formats.Follows(&r.Position, &next.Position)
}

// link finds the records that continue the one before.
func link(records []heldRecord) {
	for i := 1; i < len(records); i++ {
		records[i].continues = records[i-1].continuesWith(&records[i])
	}
}

// A relay passes the last run of each chunk to the next one.
type relay struct {
	order ordered.Turnstile
	run   []heldRecord
}

// exchange puts the previous chunk's last run in front of records, and holds back
// their own last run for the next chunk.
func (r *relay) exchange(ctx context.Context, j job, records []heldRecord) ([]heldRecord, error) {
	link(records)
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

func areInGameOrder(records []heldRecord) bool {
	links := 0
	for i := range records {
		if records[i].continues {
			links++
		}
	}
	// Even in a shuffled list, about one record in ten seems to follow the one before.
	return 4*links >= len(records)
}

// settleRuns reduces each run of search results to one record: the first line of the
// deepest search. In game order, any other run is taken for a game, and its records get
// a hash of its positions as the game's name.
func settleRuns(records []heldRecord, inGameOrder bool) []heldRecord {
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
