package feed

import (
	"context"
	"iter"
	"math"

	"github.com/chessmill/chessmill/internal/formats/positions"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/unexported"
	"github.com/chessmill/chessmill/pgn"
)

var newParser = unexported.NewParser.(func(keep func(*pgn.Game, [][]byte) bool) func(*input.Chunk) iter.Seq2[*pgn.Game, *pgn.Fault])

// A thread reads one chunk after another, and owns all the memory for that.
type thread struct {
	*run
	worker Worker
	parse  func(*input.Chunk) iter.Seq2[*pgn.Game, *pgn.Fault]
	chunk  input.Chunk

	rehearsing bool // the chunk is only being counted
	count      counts
	faults     []*pgn.Fault
	check      positions.Check

	total   counts
	skipped map[string]int64
}

type counts struct{ read, kept int64 }

func newThread(r *run, worker Worker) *thread {
	t := &thread{run: r, worker: worker, skipped: map[string]int64{}}
	var keep func(*pgn.Game, [][]byte) bool
	if sampled := r.Filter.Options().SampleGames > 0; sampled || r.Filter.ChecksTags() {
		keep = func(g *pgn.Game, words [][]byte) bool {
			reason := r.Filter.Game(g)
			if reason == "" && sampled {
				reason = r.Filter.Sample(sampleHash(g, words))
			}
			return t.passes(reason)
		}
	}
	t.parse = newParser(keep)
	return t
}

// passes counts a game as skipped if there is a reason to.
func (t *thread) passes(reason string) bool {
	if reason != "" && !t.rehearsing {
		t.count.read++
		t.skipped[reason]++
	}
	return reason == ""
}

func (t *thread) work(ctx context.Context) error {
	for ctx.Err() == nil && !t.limit.reached.Load() {
		j, ok := t.supply.next(&t.chunk)
		if !ok {
			return nil
		}
		quota, err := t.quota(ctx, j)
		if err == nil && quota > 0 {
			err = t.readChunk(j, quota)
		}
		if err == nil {
			err = t.report(ctx, j)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// quota is how many more games may be kept from the start of the chunk. To know
// that, each chunk is counted first; so only a limit costs a second parse.
func (t *thread) quota(ctx context.Context, j job) (int64, error) {
	if t.limit.most == 0 {
		return math.MaxInt64, nil
	}
	t.rehearsing = true
	_ = t.readChunk(j, math.MaxInt64) // a job's error counts only if the limit is not reached before it
	sound := t.count.kept
	t.rehearsing, t.count = false, counts{}
	return t.limit.claim(ctx, j, sound)
}

func (t *thread) readChunk(j job, quota int64) error {
	switch {
	case j.err != nil:
		return j.err
	case j.format == nil:
		return each(t, j, quota, t.parse(&t.chunk), t.worker.Game, func(*pgn.Game) bool { return true })
	}
	return each(t, j, quota, j.format.Records(&t.chunk), t.worker.Record, t.keepRecord)
}

func (t *thread) keepRecord(r *positions.Record) bool {
	if !t.rehearsing {
		t.check.Add(r)
	}
	return t.passes(t.Filter.Sample(r.Position.Hash()))
}

func each[T any](t *thread, j job, quota int64, items iter.Seq2[T, *pgn.Fault], take func(int, T) error, keep func(T) bool) error {
	for item, fault := range items {
		if fault != nil {
			if t.passes(fault.Reason); !t.rehearsing {
				fault.File = t.pieces[j.piece].Name()
				t.faults = append(t.faults, fault)
			}
			continue
		}
		if !keep(item) {
			continue
		}
		t.count.read++
		if t.count.kept++; t.rehearsing {
			continue
		}
		if err := take(j.piece, item); err != nil || t.count.kept == quota {
			return err
		}
	}
	return nil
}

// report hands in a chunk. A thread waits for its turn only if it has something
// to do in order.
func (t *thread) report(ctx context.Context, j job) error {
	t.mu.Lock()
	t.read[j.piece] += t.count.read
	t.checks[j.piece].Merge(&t.check)
	t.mu.Unlock()
	t.total = counts{t.total.read + t.count.read, t.total.kept + t.count.kept}
	t.count, t.check = counts{}, positions.Check{}

	if len(t.faults) > 0 || t.worker.InOrder != nil {
		if err := t.order.Wait(ctx, j.ticket); err != nil {
			return err
		}
		if err := t.actInOrder(); err != nil {
			return err
		}
	}
	t.order.Pass(j.ticket)
	return nil
}

func (t *thread) actInOrder() error {
	for _, fault := range t.faults {
		if t.Strict {
			return fault
		}
		if t.Fault != nil {
			if err := t.Fault(fault); err != nil {
				return err
			}
		}
	}
	if t.faults = nil; t.worker.InOrder != nil {
		return t.worker.InOrder()
	}
	return nil
}
