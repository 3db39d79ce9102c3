package mine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/engine/uci"
)

// LabelOptions say which dataset to label, and how.
type LabelOptions struct {
	Dataset string
	// Out is the folder of the labelled copy. Force replaces a dataset there.
	Out   string
	Force bool
	// All labels every row, not only those without an eval.
	All bool

	Engines Engines
	// KeepHash clears the engine's hash once for each 64 rows instead of each
	// row. That is as repeatable, and much faster for the very shortest searches.
	KeepHash bool

	Log      *slog.Logger                          `json:"-"`
	Progress func(stage string, done, total int64) `json:"-"`
}

// Validate reports options that cannot work, without looking at any file.
func (o *LabelOptions) Validate() error {
	if o.Out == "" {
		return errors.New("name the folder of the labelled copy with --out")
	}
	return o.Engines.check()
}

// LabelSummary counts a whole job, earlier attempts included.
type LabelSummary struct {
	Out string `json:"out"`
	// Rows is Labelled + Settled + all of Skipped.
	Rows     int64 `json:"rows"`
	Labelled int64 `json:"labelled"` // by the engine
	Settled  int64 `json:"settled"`  // mates and stalemates
	// Skipped counts the rows that were copied as they were, by reason.
	Skipped map[string]int64 `json:"skipped"`
	// Resumed is how many of the rows an earlier attempt had done.
	Resumed int64     `json:"resumed"`
	Engine  EngineUse `json:"engine"`
}

func (o *LabelOptions) newSummary() LabelSummary {
	return LabelSummary{Out: o.Out, Skipped: map[string]int64{}}
}

func (s *LabelSummary) add(counts map[verdict]int64) {
	for v, n := range counts {
		s.Rows += n
		switch v {
		case labelled:
			s.Labelled += n
		case settled:
			s.Settled += n
		default:
			s.Skipped[string(v)] += n
		}
	}
}

// Label writes a copy of a dataset with the engine's score and move in each
// row, and all else as it was. The copy appears at the end, whole. If Label
// fails or is killed, a call with the same options goes on where it stopped.
func Label(ctx context.Context, options LabelOptions) (LabelSummary, error) {
	l, err := newLabeller(&options)
	if err != nil {
		return LabelSummary{}, err
	}
	pool, err := l.Engines.start(ctx, 1, l.log)
	if err != nil {
		return LabelSummary{}, err
	}
	defer pool.Close()
	r := &labelRun{labeller: l, engine: pool[0].Name(), summary: l.newSummary()}
	err = r.complete(ctx, pool)
	if r.journal != nil {
		err = cmp.Or(err, r.journal.close(err != nil && r.summary.Rows > 0))
	}
	if err != nil {
		return LabelSummary{}, err
	}
	return r.summary, nil
}

// labelRun is a job on one machine: labels go to a journal, and from there into the shards.
type labelRun struct {
	*labeller
	engine  string
	journal *journal[labels]
	summary LabelSummary
}

func (r *labelRun) complete(ctx context.Context, pool uci.Pool) error {
	chunks, total, err := r.chunks()
	if err != nil {
		return err
	}
	key := jobKey(r.data.Hash(), r.All, r.KeepHash, r.engine, r.Engines.Limits, r.Engines.identity(r.engine, 1))
	dir := fmt.Sprintf("%s.label-%s.resume", absolute(r.Out), key)
	r.journal, err = openJournal(dir, func(l *labels) error { r.summary.add(l.Counts); return nil })
	if err != nil {
		return err
	}
	rewriter, err := r.newRewriter(r.Engines.labeller(pool[0]), dir)
	// With nothing left to search, the copy that is there may be this job's own.
	if r.summary.Resumed = r.summary.Rows; err == nil && r.summary.Rows < total {
		err = rewriter.Check()
	}
	if err != nil {
		return err
	}
	report := func() { r.report("labelling (rows)", r.summary.Rows, total) }
	report()
	began := time.Now()
	err = r.searchRows(ctx, pool, chunks, r.summary.Rows, total, r.journal.due, func(l *labels) error {
		r.summary.add(l.Counts)
		report()
		if err := r.journal.add(l); err != nil || !r.journal.due() {
			return err
		}
		return r.journal.flush()
	})
	if err := cmp.Or(err, r.journal.flush()); err != nil {
		return err
	}
	r.summary.Engine = closePool(pool, time.Since(began).Seconds())
	return r.rewrite(ctx, rewriter, total)
}

// rewrite writes the shards, with the labels of one in memory at a time.
func (r *labelRun) rewrite(ctx context.Context, rewriter *build.Rewriter, total int64) error {
	var shards []dataset.Shard
	var pending []*labels
	var written int64
	write := func() error {
		if len(pending) == 0 {
			return nil
		}
		shard, err := rewriteShard(ctx, rewriter, pending[0].Chunk.Shard, pending)
		shards, pending, written = append(shards, shard), nil, written+shard.Rows
		r.report("writing (rows)", written, total)
		return err
	}
	err := r.journal.each(func(l *labels) (err error) {
		if len(pending) > 0 && l.Chunk.Shard != pending[0].Chunk.Shard {
			err = write()
		}
		pending = append(pending, l)
		return err
	})
	if err == nil {
		err = write()
	}
	if err != nil {
		return err
	}
	return rewriter.Commit(ctx, shards)
}

func (r *labelRun) report(stage string, done, total int64) {
	if r.Progress != nil {
		r.Progress(stage, done, total)
	}
}
