package label

import (
	"cmp"
	"context"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/engine/searcher"
	"github.com/chessmill/chessmill/engine/searchjob"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

const (
	kind       = "label"
	phaseWrite = "write"
)

func init() { searchjob.Register(kind, planTasks, openJob) }

type plan struct {
	Options
	searchjob.Plan
}

// job is labelling as tasks. A search task writes a journal of labels for
// a range of a group's rows, and a write task copies a group's shards with them.
// On a cluster each shard is a group. A local job has one group and one range.
type job struct {
	*labeller
	searchjob.Job
	groups []shardGroup
	ranges []rowRange
}

type shardGroup struct {
	shards []int
	rows   int64
}

type rowRange struct {
	group    int
	from, to int64
}

func openJob(w *stage.Work) (_ stage.Job, err error) {
	p := plan{Options: Options{Log: searchjob.TaskLog()}}
	if err := w.Load(&p); err != nil || w.Committed() {
		return &job{}, err
	}
	j := &job{Job: searchjob.Job{Plan: p.Plan, Work: w}}
	if j.labeller, err = newLabeller(&p.Options); err != nil {
		return nil, err
	}
	j.divide()
	return j, nil
}

// divide sets the groups and the ranges.
func (j *job) divide() {
	for i, shard := range j.data.Shards {
		if shard.Split == dataset.Games || shard.Split == j.Except || shard.Rows == 0 {
			continue
		}
		if !j.Local() || j.groups == nil {
			j.groups = append(j.groups, shardGroup{})
		}
		group := &j.groups[len(j.groups)-1]
		group.shards, group.rows = append(group.shards, i), group.rows+shard.Rows
	}
	for i, group := range j.groups {
		size := cmp.Or(j.TaskSize, group.rows)
		for from := int64(0); from < group.rows; from += size {
			j.ranges = append(j.ranges, rowRange{i, from, min(from+size, group.rows)})
		}
	}
}

// Phase implements stage.Job.
func (j *job) Phase(n int) (*stage.Phase, error) {
	switch n {
	case 0:
		return &stage.Phase{
			Name: searchjob.PhaseSearch, Tasks: len(j.ranges), Run: j.search, Resumes: true,
			Activity: "labelling (rows)", Size: func(task int) int64 { return j.ranges[task].to - j.ranges[task].from },
		}, nil
	case 1:
		return &stage.Phase{
			Name: phaseWrite, Tasks: len(j.groups), Run: j.write,
			Activity: "writing (rows)", Size: func(task int) int64 { return j.groups[task].rows },
		}, nil
	}
	return nil, nil
}

func (j *job) search(ctx context.Context, task int, r stage.Resources) (any, error) {
	rows := j.ranges[task]
	chunks, err := j.chunks(j.groups[rows.group].shards)
	if err != nil {
		return nil, err
	}
	var receipt searchjob.Receipt
	journal, err := stage.OpenJournal(j.Work, searchjob.PhaseSearch, task, func(l *labels) error {
		receipt.Resumed += int64(len(l.Eval))
		return nil
	})
	if err != nil {
		return nil, err
	}
	r.Advance(receipt.Resumed)
	receipt.Engine, err = j.WithEngines(ctx, j.engines(), r, func(pool searcher.Pool) error {
		return j.searchRows(ctx, pool, chunks, rows.from+receipt.Resumed, rows.to, journal.Due, func(l *labels) error {
			r.Advance(int64(len(l.Eval)))
			return journal.Add(l)
		})
	})
	return receipt, journal.Close(err)
}

type writeReceipt struct {
	Shards []dataset.Shard
	Counts map[verdict]int64
}

// write has the labels of one shard in memory at a time.
func (j *job) write(ctx context.Context, task int, r stage.Resources) (any, error) {
	rewriter, err := j.newRewriter(j.Labeller, j.Work.Dir)
	if err != nil {
		return nil, err
	}
	receipt := writeReceipt{Counts: map[verdict]int64{}}
	var pending []*labels
	writeShard := func() error {
		shard, err := rewriteShard(ctx, rewriter, pending[0].Chunk.Shard, pending)
		receipt.Shards, pending = append(receipt.Shards, shard), nil
		r.Advance(shard.Rows)
		return err
	}
	collect := func(l *labels) (err error) {
		if pending != nil && l.Chunk.Shard != pending[0].Chunk.Shard {
			err = writeShard()
		}
		pending = append(pending, l)
		for v, n := range l.Counts {
			receipt.Counts[v] += n
		}
		return err
	}
	for i, rows := range j.ranges {
		if rows.group != task {
			continue
		}
		if err := stage.ReadJournal(j.Work, searchjob.PhaseSearch, i, collect); err != nil {
			return nil, err
		}
	}
	if pending != nil {
		err = writeShard()
	}
	return receipt, err
}

// Commit implements stage.Job.
func (j *job) Commit(ctx context.Context) (any, error) {
	if err := build.Recover(j.Out); err != nil {
		return nil, err
	}
	if err := j.Work.CheckInputs(); err != nil && build.RewrittenFrom(j.Out, j.Work.Dir) == "" {
		return nil, err
	}
	receipts, err := stage.Receipts[writeReceipt](j.Work, phaseWrite)
	if err != nil {
		return nil, err
	}
	total, err := j.Total()
	if err != nil {
		return nil, err
	}
	summary := j.newSummary()
	summary.Engine, summary.Resumed = total.Engine, total.Resumed
	var shards []dataset.Shard
	for _, receipt := range receipts {
		shards = append(shards, receipt.Shards...)
		summary.add(receipt.Counts)
	}
	rewriter, err := j.newRewriter(j.Labeller, j.Work.Dir)
	if err != nil {
		return nil, err
	}
	return summary, rewriter.Commit(ctx, shards)
}
