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
)

// EvalScale turns every network's centipawns, and the rows' evals, into expected scores.
const EvalScale = model.DefaultEvalScale

// A Label is what errors are measured against.
type Label string

// The labels.
const (
	Results Label = "results"
	Evals   Label = "evals"
)

// Options say which rows are scored, and what is reported.
type Options struct {
	Dataset string
	Split   dataset.Split // as in train.EvaluateOptions, like the next three
	Rows    int
	Mined   bool
	Threads int
	// By is the label to rank by. Empty is evals if at least half of the rows have one.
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
	Warnings []string
}

// Errors are a network's on each label, beside the baselines'.
type Errors map[Label]train.Losses

// Run scores the runs and checkpoints that paths name.
func Run(ctx context.Context, paths []string, o Options) (*Comparison, error) {
	data, err := dataset.Open(o.Dataset)
	if err != nil {
		return nil, err
	}
	c := &Comparison{Dataset: o.Dataset, By: o.By}
	for _, path := range paths {
		m, err := open(path)
		if err != nil {
			return nil, err
		}
		c.Models = append(c.Models, m)
	}
	for i, m := range c.Models {
		o.Progress("scoring (networks)", int64(i), int64(len(c.Models)))
		m.Errors, err = c.score(ctx, m.checkpoint, o)
		if err != nil {
			return nil, err
		}
	}
	if rows := c.Models[0].Errors[c.By].Rows; rows == 0 {
		return nil, fmt.Errorf("the %s rows of %s have no %s to rank by: leave out --by", c.Split, o.Dataset, c.By)
	}
	slices.SortStableFunc(c.Models, func(a, b *Model) int { return cmp.Compare(a.Errors[c.By].Network, b.Errors[c.By].Network) })
	c.Settings = differences(c.Models)
	c.Warnings, err = leaks(ctx, data, c.Split, c.Models)
	if err != nil {
		return nil, err
	}
	for _, m := range c.Models[:min(o.Curves, len(c.Models))] {
		if err := c.trace(ctx, m, o); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// score measures a checkpoint. The first call settles the split and the label to rank by.
func (c *Comparison) score(ctx context.Context, checkpoint string, o Options) (Errors, error) {
	net, err := model.Load(checkpoint)
	if err != nil {
		return nil, err
	}
	options := train.EvaluateOptions{Split: o.Split, Rows: o.Rows, Mined: o.Mined, Threads: o.Threads}
	e, err := train.Evaluate(ctx, net, o.Dataset, options)
	if err != nil {
		return nil, fmt.Errorf("scoring %s: %w", checkpoint, err)
	}
	c.Split = e.Split
	if 2*e.Evals.Rows >= e.Target.Rows {
		c.By = cmp.Or(c.By, Evals)
	}
	c.By = cmp.Or(c.By, Results)

	errors := Errors{Results: e.Results, Evals: e.Evals}
	if e.Evals.Rows > 0 && net.EvalScale != EvalScale {
		rescale(net)
		e, err = train.Evaluate(ctx, net, o.Dataset, options)
		if err != nil {
			return nil, fmt.Errorf("scoring %s: %w", checkpoint, err)
		}
		errors[Evals] = e.Evals
	}
	return errors, nil
}

// rescale gives net the common scale and keeps its centipawns, which are its
// last layer's sum over its scale.
func rescale(net *model.Network) {
	last, factor := net.Layers[len(net.Layers)-1], float32(EvalScale/net.EvalScale)
	for _, values := range [][]float32{last.Weight, last.Bias} {
		for i := range values {
			values[i] *= factor
		}
	}
	net.EvalScale = EvalScale
}
