// Package compare ranks networks by their errors on the same rows and the same scale.
package compare

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train"
	"github.com/chessmill/chessmill/train/evaluate"
	"github.com/chessmill/chessmill/train/source"
)

// EvalScale turns every network's centipawns, and the rows' evals, into expected scores.
const EvalScale = model.DefaultEvalScale

// A Label is what errors are measured against.
type Label string

// The labels.
const (
	Results Label = "results"
	Evals   Label = "evals"
	Moves   Label = "moves" // by their log loss, which has no baselines
)

// Options say which rows are scored, and what is reported.
type Options struct {
	Dataset string        // if empty, as source.ToJudgeOn says of the first model, or "shards"
	Split   dataset.Split // as in evaluate.Options, like the next three
	Rows    int
	Mined   bool
	Threads int
	// By is the label to rank by. Empty is moves if every network has a move head, or else evals if at least half of the rows have one.
	By Label
	// Curves is how many of the best models have their earlier epochs scored too.
	Curves   int
	Progress func(stage string, done, total int64)
}

// A Comparison is a ranking.
type Comparison struct {
	Dataset string
	Split   dataset.Split
	By      Label
	Models  []*Model // the best first
	// Settings are those that differ: a row has a name, then each model's value.
	Settings [][]string
	// Note says which rows were left out, or what stands in for them.
	Note string

	test    *evaluate.Test
	foresee bool // every network has a move head
}

// Errors are a network's on each label, beside the baselines'.
type Errors map[Label]evaluate.Losses

// Run scores the runs and checkpoints that paths name.
func Run(ctx context.Context, paths []string, o Options) (*Comparison, error) {
	c := &Comparison{By: o.By}
	options := evaluate.Options{Split: o.Split, Rows: o.Rows, Mined: o.Mined, Threads: o.Threads, EvalScale: EvalScale}
	var nets []*model.Network
	for _, path := range paths {
		m, err := open(path)
		if err != nil {
			return nil, err
		}
		c.Models, nets = append(c.Models, m), append(nets, m.net)
		options.TrainedOn = append(options.TrainedOn, train.DatasetsOf(m.Checkpoint)...)
	}
	if without := slices.IndexFunc(nets, func(net *model.Network) bool { return net.Move == nil }); without >= 0 && c.By == Moves {
		return nil, fmt.Errorf("%s has no move head to rank by: leave out --by", paths[without])
	} else if without < 0 {
		c.foresee = true
	}
	if o.Dataset == "" {
		o.Dataset = source.ToJudgeOn(ctx, options.TrainedOn, "shards")
	}
	c.Dataset = o.Dataset
	test, err := evaluate.Open(ctx, o.Dataset, options, nets...)
	if err != nil {
		return nil, err
	}
	defer test.Close()
	if err := c.choose(test); err != nil {
		return nil, err
	}
	for i, m := range c.Models {
		o.Progress("scoring (networks)", int64(i), int64(len(c.Models)))
		if m.Errors, err = c.score(ctx, m.net); err != nil {
			return nil, fmt.Errorf("scoring %s: %w", m.Checkpoint, err)
		}
	}
	if rows := c.Models[0].Errors[c.By].Rows; rows == 0 {
		return nil, fmt.Errorf("the %s rows of %s have no %s to rank by: leave out --by", c.Split, o.Dataset, c.By)
	}
	slices.SortStableFunc(c.Models, func(a, b *Model) int { return cmp.Compare(a.Errors[c.By].Network, b.Errors[c.By].Network) })
	c.Settings = differences(c.Models)
	for _, m := range c.Models[:min(o.Curves, len(c.Models))] {
		if err := c.trace(ctx, m, o); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// choose takes the test's own rows, unless they would favour a network that has learnt them by heart.
func (c *Comparison) choose(test *evaluate.Test) error {
	const cause = "is a shuffled list, whose games lie in every split, and a network was trained on it"
	switch c.test = test; {
	case !test.Flatters:
		test.Sample = nil
	case test.Sample == nil:
		return fmt.Errorf("%s %s: give a --dataset of other games", c.Dataset, cause)
	default:
		c.test, c.Note = test.Sample, "These rows are of unrelated games, those of the built-in sample: the dataset "+cause+"."
	}
	return nil
}

// score measures a network. The first call settles the split and the label to rank by.
func (c *Comparison) score(ctx context.Context, net *model.Network) (Errors, error) {
	e, err := c.test.Network(ctx, net)
	if err != nil {
		return nil, err
	}
	c.Split, c.Note = e.Split, cmp.Or(c.Note, e.Note)
	errors := Errors{Results: e.Results, Evals: e.Evals}
	if m := e.Moves; m != nil {
		if errors[Moves] = (evaluate.Losses{Rows: m.Rows, Network: *m.LogLoss, NetworkByGame: m.LossByGame}); c.foresee {
			c.By = cmp.Or(c.By, Moves)
		}
	}
	if 2*e.Evals.Rows >= max(e.Target.Rows, e.Results.Rows) {
		c.By = cmp.Or(c.By, Evals)
	}
	c.By = cmp.Or(c.By, Results)
	return errors, nil
}
