package mine

import (
	"context"
	"path/filepath"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

const labelKind = "label"

func init() { stage.Register(labelKind, openLabelJob) }

type labelPlan struct {
	LabelOptions
	plannedEngine
}

// PlanLabel prepares the folder work so that "chessmill stage" can do what
// [Label] would, a task at a time. A task takes taskSize rows; 0 leaves the
// choice to PlanLabel. The Progress and Log of options are not used.
func PlanLabel(ctx context.Context, work string, taskSize int64, options LabelOptions) error {
	if err := stage.CheckOutputs(work, options.Out); err != nil {
		return err
	}
	p := labelPlan{LabelOptions: options}
	p.Dataset, p.Out = absolute(p.Dataset), absolute(p.Out)
	l, err := newLabeller(&p.LabelOptions)
	if err != nil {
		return err
	}
	var rows int64
	for _, n := range l.data.Rows {
		rows += n
	}
	if p.plannedEngine, err = p.Engines.plan(ctx, 1, taskSize, rows); err != nil {
		return err
	}
	// If the job is planned already, a copy that is there may be its own.
	if _, err := stage.Open(work); err != nil {
		rewriter, err := l.newRewriter(p.Labeller, work)
		if err == nil {
			err = rewriter.Check()
		}
		if err != nil {
			return err
		}
	}
	_, err = stage.Plan(work, labelKind, append(p.Engines.files(), filepath.Join(p.Dataset, dataset.ManifestName)), p)
	return err
}

// labelJob is labelling as tasks: one for each range of a shard's rows, which
// writes their labels, and then one for each shard, which writes it with them.
type labelJob struct {
	*labeller
	plannedEngine
	work   *stage.Work
	ranges []rowRange
	shards []int // those with rows
}

type rowRange struct {
	shard    int
	from, to int64
}

func openLabelJob(w *stage.Work) (_ stage.Job, err error) {
	p := labelPlan{LabelOptions: LabelOptions{Log: taskLog()}}
	if err := w.Load(&p); err != nil || w.Committed() {
		return &labelJob{}, err
	}
	j := &labelJob{plannedEngine: p.plannedEngine, work: w}
	if j.labeller, err = newLabeller(&p.LabelOptions); err != nil {
		return nil, err
	}
	for i, shard := range j.data.Shards {
		if shard.Split == dataset.Games || shard.Rows == 0 {
			continue
		}
		j.shards = append(j.shards, i)
		for from := int64(0); from < shard.Rows; from += j.TaskSize {
			j.ranges = append(j.ranges, rowRange{i, from, min(from+j.TaskSize, shard.Rows)})
		}
	}
	return j, nil
}

func (j *labelJob) Phase(n int) (*stage.Phase, error) {
	switch n {
	case 0:
		return &stage.Phase{
			Name: phaseSearch, Tasks: len(j.ranges), Run: j.search,
			Activity: "labelling (rows)", Size: func(task int) int64 { return j.ranges[task].to - j.ranges[task].from },
		}, nil
	case 1:
		return &stage.Phase{Name: phaseWrite, Tasks: len(j.shards), Run: j.write}, nil
	}
	return nil, nil
}

func (j *labelJob) search(ctx context.Context, task int, r stage.Resources) (any, error) {
	rows := j.ranges[task]
	chunks, err := j.data.ShardChunks(rows.shard)
	if err != nil {
		return nil, err
	}
	path := taskFile(j.work, phaseSearch, task)
	return searchTask(ctx, j.Engines, 1, j.Labeller.Engine, r, path, func(pool uci.Pool, emit func(*labels) error) error {
		return j.searchRows(ctx, pool, chunks, rows.from, rows.to, never, func(l *labels) error {
			r.Advance(int64(len(l.Eval)))
			return emit(l)
		})
	})
}

type writeReceipt struct {
	Shard  dataset.Shard
	Counts map[verdict]int64
}

func (j *labelJob) write(ctx context.Context, task int, _ stage.Resources) (any, error) {
	receipt := writeReceipt{Counts: map[verdict]int64{}}
	var all []*labels
	collect := func(l *labels) error {
		all = append(all, l)
		for v, n := range l.Counts {
			receipt.Counts[v] += n
		}
		return nil
	}
	for i, rows := range j.ranges {
		if rows.shard != j.shards[task] {
			continue
		}
		if err := readEntries(taskFile(j.work, phaseSearch, i), collect); err != nil {
			return nil, err
		}
	}
	rewriter, err := j.newRewriter(j.Labeller, j.work.Dir)
	if err == nil {
		receipt.Shard, err = rewriteShard(ctx, rewriter, j.shards[task], all)
	}
	return receipt, err
}

func (j *labelJob) Commit(ctx context.Context) (any, error) {
	receipts, err := stage.Receipts[writeReceipt](j.work, phaseWrite)
	if err != nil {
		return nil, err
	}
	summary := j.newSummary()
	var shards []dataset.Shard
	for _, receipt := range receipts {
		shards = append(shards, receipt.Shard)
		summary.add(receipt.Counts)
	}
	if summary.Engine, err = totalUse(j.work, j.Labeller.Engine); err != nil {
		return nil, err
	}
	rewriter, err := j.newRewriter(j.Labeller, j.work.Dir)
	if err != nil {
		return nil, err
	}
	return summary, rewriter.Commit(ctx, shards)
}
