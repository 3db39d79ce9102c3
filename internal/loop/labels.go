package loop

import (
	"context"
	"os"
	"reflect"

	"github.com/chessmill/chessmill/engine/label"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
)

// When the loop labels the rows that have no eval.
const (
	// LabelAfter leaves round 0 to the input's own labels, so that it shows the gain.
	LabelAfter = "after"
	LabelFirst = "first"
	LabelNever = "never"
)

// label labels the dataset in place. An attempt that was killed after its commit
// is repeated, which changes nothing.
func (r *run) label(ctx context.Context) error {
	o := r.options.Label
	o.Dataset, o.Out, o.Force = r.result.DatasetPath(), r.result.DatasetPath(), true
	if split := r.judgingSplit(); r.options.Labels == LabelAfter && split != dataset.Train {
		o.Except = split // so that no label of the run's judges a network that learnt from such labels
	}
	r.notef("labelling the rows")
	summary, err := label.Run(ctx, o)
	if err != nil {
		return err
	}
	r.notef("%s labelled %d rows", summary.Engine.Name, summary.Labelled)
	return r.record(&step{Labelled: &summary})
}

// refilter builds the dataset from itself, for the filters that look at labels.
func (r *run) refilter(ctx context.Context) error {
	o := r.options.Build
	if !o.Filters.SkipCaptures && o.Filters.MaxEval == 0 {
		return nil
	}
	dir := r.result.DatasetPath()
	if err := build.Recover(dir); err != nil {
		return err
	}
	data, err := dataset.Open(dir)
	if err != nil {
		return err
	}
	// If the inputs differ, an earlier attempt did this build and was killed before it recorded that.
	if reflect.DeepEqual(data.Inputs, r.result.Data.Inputs) {
		o.Force, o.Append = true, false
		summary, err := build.Run(ctx, dir, []string{dir}, o)
		if err != nil {
			return err
		}
		r.onBuilt(summary)
		if data, err = dataset.Open(dir); err != nil {
			return err
		}
	}
	return r.record(&step{Built: &data.Manifest, Refiltered: true})
}

// withholdScores takes the evals out of a dataset's training rows. The built-in sample then trains
// like any games without scores, and its scores serve only for validation and testing.
func withholdScores(ctx context.Context, dir, work string) error {
	defer os.RemoveAll(work)
	data, err := dataset.Open(dir)
	if err != nil {
		return err
	}
	rewriter, err := build.NewRewriter(data, dir, work, nil, true)
	if err != nil {
		return err
	}
	var rewritten []dataset.Shard
	for i, old := range data.Shards {
		if old.Split != dataset.Train {
			continue
		}
		shard, err := rewriter.Shard(ctx, i, 1, func(_ dataset.Chunk, b *dataset.Batch) error {
			for row := range b.Len {
				b.Eval[row], b.EvalSource[row] = board.NoScore, -1
			}
			return nil
		})
		if err != nil {
			return err
		}
		rewritten = append(rewritten, shard)
	}
	return rewriter.Commit(ctx, rewritten)
}
