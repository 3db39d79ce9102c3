package feed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/packed"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/pgn"
)

// A thread reads one chunk after another, and owns all the memory for that. It
// is the formats.Sink of its decoder.
type thread struct {
	*run
	worker   Worker
	filtered bool // some filter looks at games

	piece  int // the piece for which decode was made
	decode formats.Decoder

	chunk     input.Chunk
	awaitTurn func() error // returns once all earlier chunks are handed in
	quota     int64        // how many games or records of the chunk may be kept
	dryRun    bool         // the chunk is being counted, and nothing is handed on
	holding   bool         // decoded records are collected in records, not handed on
	records   []heldRecord
	count     counts
	faults    []*pgn.Fault
	check     formats.Check

	total   counts
	skipped map[string]int64
}

type counts struct{ read, kept int64 }

var errQuotaReached = errors.New("no more games are wanted")

func newThread(r *run, worker Worker) *thread {
	filtered := r.sampled || r.Filter.ChecksTags()
	return &thread{run: r, worker: worker, filtered: filtered, piece: -1, skipped: map[string]int64{}}
}

func (t *thread) work(ctx context.Context) error {
	for ctx.Err() == nil && !t.limit.reached.Load() {
		j, ok := t.supply.next(t.limit.wanted, &t.chunk)
		if !ok {
			return nil
		}
		t.awaitTurn = func() error { return t.order.Wait(ctx, j.ticket) }
		read := t.readGames
		if j.err == nil && j.reader.Holds() == formats.Positions {
			read = t.readRecords
		}
		if err := t.report(ctx, j, read(ctx, j)); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// readGames hands on each game as it is decoded. With --max-games, the chunk is first
// decoded once more, only to count its games towards the limit.
func (t *thread) readGames(ctx context.Context, j job) (err error) {
	t.relay.order.Pass(j.ticket)
	t.quota = math.MaxInt64
	if t.limit.most > 0 {
		t.dryRun = true
		_ = t.decodeChunk(j) // an error counts only if the limit is not reached before it
		sound := t.count.kept
		t.dryRun, t.count = false, counts{}
		if t.quota, err = t.limit.claim(ctx, j, sound); err != nil || t.quota <= 0 {
			return err
		}
	}
	return t.decodeChunk(j)
}

// readRecords decodes a whole chunk of records, groups them with settleRuns, and only
// then hands them on.
func (t *thread) readRecords(ctx context.Context, j job) (err error) {
	t.holding, t.records, t.quota = true, t.records[:0], math.MaxInt64
	var decodeErr error
	if !j.last {
		decodeErr = t.decodeChunk(j)
	}
	t.holding = false
	if t.records, err = t.relay.exchange(ctx, j, t.records); err != nil {
		return err
	}
	inGameOrder := areInGameOrder(t.records)
	records := settleRuns(t.records, inGameOrder)
	if n := len(records); n > 0 && t.worker.Span != nil {
		t.worker.Span(records[0].piece, formats.Span{Start: records[0].Offset, End: records[n-1].Offset + packed.RecordSize, InGameOrder: inGameOrder})
	}
	if t.limit.most > 0 {
		var sampled int64
		for i := range records {
			if t.Filter.Sample(records[i].Position.Hash()) == "" {
				sampled++
			}
		}
		if t.quota, err = t.limit.claim(ctx, j, sampled); err != nil || t.quota <= 0 {
			t.dropFaultsAfter(0)
			return err
		}
	}
	for i := range records {
		if err := t.take(records[i].piece, &records[i].Record); errors.Is(err, errQuotaReached) {
			t.dropFaultsAfter(records[i].Line)
			return nil
		} else if err != nil {
			return err
		}
	}
	return decodeErr
}

// dropFaultsAfter forgets the faults that lie beyond the last record wanted.
func (t *thread) dropFaultsAfter(line int64) {
	t.faults = slices.DeleteFunc(t.faults, func(f *pgn.Fault) bool { return f.Line > line })
}

func (t *thread) decodeChunk(j job) error {
	if j.err != nil {
		return j.err
	}
	if t.piece != j.piece {
		t.piece, t.decode = j.piece, j.reader.NewDecoder()
	}
	if t.chunk.TooLong {
		record := map[bool]string{true: "line", false: "game"}[t.holding]
		detail := fmt.Sprintf("the %s has more than %d MiB of text", record, input.MaxRecord>>20)
		t.Skip(&pgn.Fault{Line: t.chunk.Line, Reason: pgn.TooLong, Detail: detail})
		return nil
	}
	err := t.decode(&t.chunk, t)
	if fault, ok := errors.AsType[*pgn.Fault](err); ok {
		fault.File = t.pieces[t.piece].Name()
	} else if errors.Is(err, errQuotaReached) {
		return nil
	}
	return err
}

func (t *thread) Screens() bool { return t.Filter.ChecksTags() }

func (t *thread) Screen(g *pgn.Game) bool { return t.passes(t.Filter.Game(g)) }

func (t *thread) Wants(g *pgn.Game, moves [][]byte) bool {
	return !t.filtered || t.Screen(g) && (!t.sampled || t.passes(t.Filter.Sample(sampleHash(g, moves))))
}

// passes counts a game as skipped if there is a reason.
func (t *thread) passes(reason string) bool {
	if reason != "" {
		t.countSkipped(reason)
	}
	return reason == ""
}

func (t *thread) Game(g *pgn.Game) error {
	if !t.dryRun {
		if err := t.checkDoubt(g); err != nil {
			return err
		}
		if err := t.worker.Game(t.piece, g); err != nil {
			return err
		}
		if err := t.flushIfFull(); err != nil {
			return err
		}
	}
	return t.countKept()
}

func (t *thread) Record(r *formats.Record) error {
	if c := t.supply.conventions[t.piece]; t.filtered && c != nil && c.Tagged {
		if reason := t.Filter.Game(&pgn.Game{Tags: r.Tags, Start: r.Position, Result: r.Result}); reason != "" {
			t.countSkipped(reason)
			return nil
		}
	}
	if !t.holding {
		return t.take(t.piece, r)
	}
	t.records = append(t.records, heldRecord{Record: *r, piece: t.piece})
	t.records[len(t.records)-1].Solution = slices.Clone(r.Solution)
	return nil
}

func (t *thread) take(piece int, r *formats.Record) error {
	if !t.dryRun {
		t.check.Add(r)
	}
	if t.sampled {
		if reason := t.Filter.Sample(r.Position.Hash()); reason != "" {
			t.countSkipped(reason)
			return nil
		}
	}
	if !t.dryRun {
		if err := t.worker.Record(piece, r); err != nil {
			return err
		}
	}
	return t.countKept()
}

func (t *thread) Skip(fault *pgn.Fault) {
	if !t.dryRun {
		fault.File = t.pieces[t.piece].Name()
		t.faults = append(t.faults, fault)
	}
}

func (t *thread) Warn(text string) { t.warn(t.piece, text) }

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

// report adds a chunk's counts to the totals, and reports its faults and the error
// that ended it, if any. A thread waits for its turn only if it has something to do in
// input order.
func (t *thread) report(ctx context.Context, j job, failure error) error {
	for _, fault := range t.faults {
		t.countSkipped(fault.Reason)
	}
	t.mu.Lock()
	t.read[j.piece] += t.count.read
	t.checks[j.piece].Merge(&t.check)
	t.mu.Unlock()
	t.total = counts{t.total.read + t.count.read, t.total.kept + t.count.kept}
	t.count, t.check = counts{}, formats.Check{}

	if len(t.faults) > 0 || t.worker.InOrder != nil || failure != nil {
		if err := t.order.Wait(ctx, j.ticket); err != nil {
			return err
		}
		if err := cmp.Or(t.actInOrder(), failure); err != nil {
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
