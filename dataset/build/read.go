package build

import (
	"context"
	"fmt"
	"slices"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/dataset/internal/spill"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/internal/sys/extsort"
	"github.com/chessmill/chessmill/internal/sys/stage"
	"github.com/chessmill/chessmill/pgn"
)

// readPhase turns the input into entries, sorted by game.
func (j *job) readPhase() *stage.Phase {
	return &stage.Phase{
		Name: phaseRead, Tasks: len(j.Reads), Activity: "reading (bytes)",
		Size: func(task int) int64 { return sizeOf(j.Reads[task]) },
		// Decompressing and hashing one stream is serial, and can keep only a few threads busy.
		AtOnce: func(r stage.Resources) int {
			if j.Strict {
				return 1
			}
			return sortThreads(r) / 4
		},
		Run: func(ctx context.Context, task int, r stage.Resources) (any, error) {
			t := j.newReadTask(ctx, task, r)
			defer t.close()
			if err := t.readParts(ctx, j.Reads[task]); err != nil {
				return nil, err
			}
			return t.finish(ctx)
		},
	}
}

// A readTask collects the entries of some parts of the input.
type readTask struct {
	*job
	resources stage.Resources
	sorter    *extsort.Sorter
	hold      bool      // the entries go to the store if they fit
	readers   []*reader // one a thread
	faults    faultLog
	result    receipt
	passed    int // games that count towards --max-games
}

func (j *job) newReadTask(ctx context.Context, task int, r stage.Resources) *readTask {
	r = j.store.deduct(r)
	t := &readTask{job: j, resources: r, hold: j.mayHoldEntries(), faults: faultLog{path: j.faultsPath(task)}}
	t.sorter = j.newSorter(phaseRead, r, t.hold)
	t.result = receipt{Tally: spill.NewTally(), Hashes: map[int]string{}}
	for range sortThreads(r) {
		t.readers = append(t.readers, &reader{out: t.sorter.NewWriter(ctx), skipDraws: j.SkipDraws, skipped: map[string]int64{}, paths: storedPaths{}})
	}
	return t
}

// mayHoldEntries reports whether an interrupt would cost little if no entries were saved.
func (j *job) mayHoldEntries() bool {
	left := min(j.store.room/3, maxRereadInput)
	for i := 0; i < len(j.Reads) && left > 0 && !j.once; i++ {
		if slices.ContainsFunc(j.Reads[i], func(p part) bool { return !p.Piece.HasSize() }) {
			return false
		}
		left -= sizeOf(j.Reads[i])
	}
	return left > 0
}

func (j *job) faultsPath(task int) string {
	return j.work.Path(phaseRead, fmt.Sprintf("%06d.jsonl", task))
}

func (t *readTask) close() {
	t.faults.discard()
	_ = t.sorter.Close() // any files that remain are deleted with the work folder
}

func (t *readTask) finish(ctx context.Context) (_ *receipt, err error) {
	for _, r := range t.readers {
		if err := r.out.Flush(); err != nil {
			return nil, err
		}
		t.result.Read, t.result.Expected = t.result.Read+r.read, t.result.Expected+r.expected
		t.result.Add(&spill.Tally{Skipped: r.skipped})
	}
	if t.result.Runs, err = t.save(ctx, phaseRead, t.sorter, t.hold); err != nil {
		return nil, err
	}
	t.result.Faults = t.faults.count
	return &t.result, t.faults.commit()
}

func (t *readTask) readParts(ctx context.Context, parts []part) (err error) {
	for len(parts) > 0 && err == nil {
		n := 1
		if parts[0].isShard() {
			err = t.readShard(ctx, parts[0])
		} else {
			n = slices.IndexFunc(parts, part.isShard)
			if n < 0 {
				n = len(parts)
			}
			err = t.readText(ctx, parts[:n])
		}
		parts = parts[n:]
	}
	return err
}

func (t *readTask) reachedLimit() bool {
	return t.Filters.MaxGames > 0 && t.passed >= t.Filters.MaxGames
}

// readText reads files of games and positions.
func (t *readTask) readText(ctx context.Context, parts []part) error {
	if t.reachedLimit() {
		return nil
	}
	pieces := make([]feed.Piece, len(parts))
	for i, p := range parts {
		pieces[i] = p.Piece
	}
	opts, err := t.feedOptions(parts)
	if err != nil {
		return err
	}
	idle := t.readers
	summary, err := feed.Run(ctx, pieces, opts, func() feed.Worker {
		r := idle[0]
		idle = idle[1:]
		return feed.Worker{
			Game:   func(i int, g *pgn.Game) error { return r.game(parts[i].rank(), t.nameOf(parts[i]), g) },
			Chain:  func(i int, c *formats.Chain) error { return r.chain(parts[i].rank(), t.nameOf(parts[i]), c) },
			Record: func(i int, p *formats.Record) error { return r.record(parts[i].rank(), t.nameOf(parts[i]), p) },
		}
	})
	if err != nil {
		return err
	}
	t.passed += int(summary.Kept)
	t.result.Read += summary.Read - summary.Kept // the readers count the others
	t.result.Add(&spill.Tally{Skipped: summary.Skipped})
	for i, hash := range summary.SHA256 {
		if hash != "" {
			t.result.Hashes[parts[i].Input] = hash
		}
	}
	return nil
}

// nameOf returns the name under which a part is stored.
func (t *readTask) nameOf(p part) string { return t.Inputs[p.Input].Path }

func (t *readTask) feedOptions(parts []part) (feed.Options, error) {
	filters := t.Filters
	if filters.MaxGames > 0 {
		filters.MaxGames -= t.passed
	}
	f, err := filter.New(filters, t.Seed)
	names := map[string]string{}
	for _, p := range parts {
		names[p.Piece.Name()] = t.nameOf(p)
	}
	var reported int64
	return feed.Options{
		Threads: len(t.readers), Filter: f, Scores: formats.Options(t.Reading), Strict: t.Strict, Hash: true,
		Progress: func(_ string, done, _ int64) {
			t.resources.Advance(done - reported)
			reported = done
		},
		Fault: func(fault *pgn.Fault) error {
			t.hooks.fault(fault)
			stored := *fault
			stored.File = names[fault.File]
			return t.faults.add(&stored)
		},
		Note: t.hooks.note,
		Warn: func(text string) { t.result.Warnings = t.hooks.warn(t.result.Warnings, text) },
	}, err
}

// A reader is one thread's share of a read task.
type reader struct {
	out       *extsort.Writer
	entry     []byte
	picks     []spill.Pick
	skipDraws bool
	paths     storedPaths

	read, expected int64
	skipped        map[string]int64
	_              [64]byte // keeps the threads' counters in different cache lines
}

// add stores r.entry, which stands for so many rows.
func (r *reader) add(rows int) error {
	r.expected += int64(rows)
	return r.out.Add(r.entry)
}

// admit counts a game as read, and as skipped if there is a reason to.
func (r *reader) admit(reason string, result board.Result) bool {
	if reason == "" && r.skipDraws && result == board.Draw {
		reason = "skip_draws"
	}
	r.read++
	if reason != "" {
		r.skipped[reason]++
	}
	return reason == ""
}

func (r *reader) game(rank int, file string, g *pgn.Game) error {
	if !r.admit(emptyReason(g), g.Result) {
		return nil
	}
	r.entry = spill.AppendWhole(r.entry[:0], rank, file, g)
	return r.add(len(g.Moves) + 1)
}

// emptyReason returns the reason to skip a valid game that has no content, or "".
func emptyReason(g *pgn.Game) (reason string) {
	switch {
	case len(g.Moves) == 0:
		return "no_moves"
	case g.PlayedResult() == board.NoResult && !slices.ContainsFunc(g.Evals, func(s board.Score) bool { return s != board.NoScore }):
		return "no_result"
	}
	return ""
}

func (r *reader) chain(rank int, file string, c *formats.Chain) error {
	reason := ""
	if len(c.Scores) == 0 {
		reason = "no_moves"
	}
	if !r.admit(reason, c.Result) {
		return nil
	}
	r.entry, r.picks = spill.AppendChain(r.entry[:0], rank, file, c, r.picks)
	return r.add(len(c.Scores))
}

func (r *reader) record(rank int, file string, p *formats.Record) error {
	if !r.admit("", p.Result) {
		return nil
	}
	r.entry = spill.AppendRecord(r.entry[:0], rank, file, p)
	return r.add(1)
}
