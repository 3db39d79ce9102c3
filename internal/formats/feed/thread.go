package feed

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/pgn"
)

// A thread reads one chunk after another, and owns all the memory for that. It
// is the formats.Sink of its decoder.
type thread struct {
	*run
	worker   Worker
	filtered bool // some filter looks at games

	piece  int // that decode is for
	decode formats.Decoder

	chunk  input.Chunk
	quota  int64 // how many may be kept of it
	dryRun bool  // it is only being counted
	count  counts
	faults []*pgn.Fault
	check  formats.Check

	total   counts
	skipped map[string]int64
}

type counts struct{ read, kept int64 }

var errQuotaReached = errors.New("no more games are wanted")

func newThread(r *run, worker Worker) *thread {
	filtered := r.Filter.Options().SampleGames > 0 || r.Filter.ChecksTags()
	return &thread{run: r, worker: worker, filtered: filtered, piece: -1, skipped: map[string]int64{}}
}

func (t *thread) work(ctx context.Context) error {
	for ctx.Err() == nil && !t.limit.reached.Load() {
		j, ok := t.supply.next(&t.chunk)
		if !ok {
			return nil
		}
		quota, err := t.claimQuota(ctx, j)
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

// claimQuota returns how many more games may be kept from the start of the chunk.
// To know that, each chunk is counted first; so only a limit costs a second parse.
func (t *thread) claimQuota(ctx context.Context, j job) (int64, error) {
	if t.limit.most == 0 {
		return math.MaxInt64, nil
	}
	t.dryRun = true
	_ = t.readChunk(j, math.MaxInt64) // an error counts only if the limit is not reached before it
	sound := t.count.kept
	t.dryRun, t.count = false, counts{}
	return t.limit.claim(ctx, j, sound)
}

func (t *thread) readChunk(j job, quota int64) error {
	if j.err != nil {
		return j.err
	}
	if t.piece != j.piece {
		t.piece, t.decode = j.piece, j.reader.NewDecoder()
	}
	if t.chunk.TooLong {
		record := map[bool]string{true: "game", false: "line"}[HoldsGames(t.pieces[t.piece].Source)]
		detail := fmt.Sprintf("the %s has more than %d MiB of text", record, input.MaxRecord>>20)
		t.Skip(&pgn.Fault{Line: t.chunk.Line, Reason: pgn.TooLong, Detail: detail})
		return nil
	}
	t.quota = quota
	if err := t.decode(&t.chunk, t); !errors.Is(err, errQuotaReached) {
		return err
	}
	return nil
}

func (t *thread) Wants(g *pgn.Game, moves [][]byte) bool {
	if !t.filtered {
		return true
	}
	reason := t.Filter.Game(g)
	if reason == "" && t.Filter.Options().SampleGames > 0 {
		reason = t.Filter.Sample(sampleHash(g, moves))
	}
	if reason != "" {
		t.countSkipped(reason)
	}
	return reason == ""
}

func (t *thread) Game(g *pgn.Game) error {
	if !t.dryRun {
		if err := t.worker.Game(t.piece, g); err != nil {
			return err
		}
	}
	return t.countKept()
}

func (t *thread) Record(r *formats.Record) error {
	if !t.dryRun {
		t.check.Add(r)
	}
	if reason := t.Filter.Sample(r.Position.Hash()); reason != "" {
		t.countSkipped(reason)
		return nil
	}
	if !t.dryRun {
		if err := t.worker.Record(t.piece, r); err != nil {
			return err
		}
	}
	return t.countKept()
}

func (t *thread) Skip(fault *pgn.Fault) {
	t.countSkipped(fault.Reason)
	if !t.dryRun {
		fault.File = t.pieces[t.piece].Name()
		t.faults = append(t.faults, fault)
	}
}

func (t *thread) countKept() error {
	t.count.read++
	t.count.kept++
	if t.count.kept == t.quota {
		return errQuotaReached
	}
	return nil
}

func (t *thread) countSkipped(reason string) {
	if !t.dryRun {
		t.count.read++
		t.skipped[reason]++
	}
}

// report hands in a chunk. A thread waits for its turn only if it has something
// to do in order.
func (t *thread) report(ctx context.Context, j job) error {
	t.mu.Lock()
	t.read[j.piece] += t.count.read
	t.checks[j.piece].Merge(&t.check)
	t.mu.Unlock()
	t.total = counts{t.total.read + t.count.read, t.total.kept + t.count.kept}
	t.count, t.check = counts{}, formats.Check{}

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
	t.faults = nil
	if t.worker.InOrder != nil {
		return t.worker.InOrder()
	}
	return nil
}
