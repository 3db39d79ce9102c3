// Package loop builds a dataset, trains a network and has an engine label the rows.
// Each round then mines what the best network so far gets wrong, and trains on.
// A run of self-play takes the same turns, with games of its own for rows and a match for a judge.
package loop

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/chessmill/chessmill/engine/label"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/engine/mine"
	"github.com/chessmill/chessmill/engine/searchjob"
	"github.com/chessmill/chessmill/internal/formats/sample"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/sys/pathname"
	"github.com/chessmill/chessmill/internal/sys/stage"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train"
	"github.com/chessmill/chessmill/train/evaluate"
)

// A Result is the rounds so far.
type Result struct {
	Folder
	Inputs   []string          // as a report may show them; none: the built-in sample
	Data     *dataset.Manifest // before any mining
	Labelled *label.Summary    // or nil
	Rounds   []Round
	// Best is the round whose network goes on: the first with the lowest
	// ValError. The test rows play no part in the choice.
	Best int
	// Withheld says that the training rows were left without the input's scores.
	Withheld bool
	// LabelledFirst says that round 0 had the labels already.
	LabelledFirst bool
}

// A Round is one turn of the loop. Round 0 trains without mining.
type Round struct {
	Mined    mine.Summary
	Training *train.Status
	// ValError is by the labels that round 0 had, so that rounds compare.
	ValError float64
	// Test is what the evaluate command says of the round's network on the dataset as it is now.
	Test *evaluate.Evaluation
}

// add notes a round, and reports whether it is the best.
func (r *Result) add(round Round) bool {
	r.Rounds = append(r.Rounds, round)
	last := len(r.Rounds) - 1
	if round.ValError < r.Rounds[r.Best].ValError {
		r.Best = last
	}
	return r.Best == last
}

func (r *Result) bestCheckpoint() string { return r.Rounds[r.Best].Training.BestPath() }

// A run is the loop under way.
type run struct {
	options Options
	result  Result

	work    *stage.Work
	journal *stage.Journal[step]
	done    progress
	games   minable // that can be mined
}

// Run runs the loop. If it fails or is killed, a call with the same options
// goes on where it stopped.
func Run(ctx context.Context, options Options) (*Result, error) {
	if err := check(ctx, &options); err != nil {
		return nil, err
	}
	r := &run{options: options, result: Result{Withheld: options.withholdsScores(), LabelledFirst: options.labelsAt(0)}}
	for _, path := range input.RedactAll(options.Inputs) {
		r.result.Inputs = append(r.result.Inputs, pathname.Stored(path))
	}
	unlock, err := r.begin(ctx)
	if err != nil {
		return nil, err
	}
	err = r.work.RunAll(ctx, r, stage.Resources{}, nil)
	unlock() // first, so that the work folder is the last thing to go
	// A build that fails, unless it was interrupted, leaves nothing to go on from.
	if err == nil || r.result.Data == nil && ctx.Err() == nil || !r.work.Resumable() {
		r.work.Abandon()
	} else {
		r.work.Close()
		r.notef("what was finished is kept in %s; the same command goes on from there", r.result.Folder)
	}
	if err != nil {
		_ = os.Remove(string(r.result.Folder)) // if it is empty
		return nil, err
	}
	return &r.result, nil
}

// steps does the steps that are not yet in the journal.
func (r *run) steps(ctx context.Context) error {
	if err := r.build(ctx); err != nil {
		return err
	}
	var err error
	if r.games, err = r.findGames(ctx); err != nil {
		return err
	}
	rounds := r.options.Rounds
	if r.games.count == 0 && rounds > 0 {
		r.notef("the input holds no games to mine, so there are no further rounds")
		rounds = 0
	}
	for round := len(r.result.Rounds); round <= rounds; round++ {
		if err := turn(ctx, r, round); err != nil {
			return err
		}
	}
	if r.result.Rounds[0].Test == nil { // an earlier attempt did every round
		return r.test(ctx)
	}
	return nil
}

func (r *run) gather(ctx context.Context, round int) error {
	if err := r.labelFor(ctx, round); err != nil || round == 0 || r.done.mined != nil {
		return err
	}
	return r.mine(ctx, round, r.games)
}

// labelFor takes the steps of labelling that are due before a round.
func (r *run) labelFor(ctx context.Context, round int) error {
	if !r.options.labelsAt(round) {
		return nil
	}
	if r.result.Labelled == nil {
		if err := r.label(ctx); err != nil {
			return err
		}
	}
	if round > 0 || r.done.refiltered { // after round 0 the rows must stay, so that the rounds compare
		return nil
	}
	return r.refilter(ctx)
}

// check finds what would make a later step fail, before the earlier ones take their time.
func check(ctx context.Context, o *Options) error {
	if err := o.Validate(); err != nil {
		return err
	}
	for _, path := range append(slices.Clip(o.Inputs), o.Train.Init) {
		if o.Force && Folder(o.Dir).holds(path) {
			return fmt.Errorf("--force would delete %s, which the run starts from: choose another --out", path)
		}
	}
	if o.Labels == LabelFirst || o.Labels == LabelAfter && o.Rounds > 0 {
		if err := searchjob.Try(ctx, o.Label.Engines); err != nil {
			return err
		}
	}
	if o.Rounds == 0 {
		return nil
	}
	return searchjob.Try(ctx, o.Mine.Engines)
}

func (r *run) notef(format string, args ...any) {
	if r.options.Note != nil {
		r.options.Note(fmt.Sprintf(format, args...))
	}
}

func (r *run) build(ctx context.Context) error {
	if r.result.Data != nil {
		r.onBuilt(nil)
		return nil
	}
	if r.done.begun == nil {
		if err := r.record(&step{Begun: &begun{OwnDataset: !exists(r.result.DatasetPath())}}); err != nil {
			return err
		}
	}
	inputs, o := r.options.Inputs, r.options.Build
	o.Force, o.Append = r.options.Force || r.done.begun.OwnDataset, false
	if len(inputs) == 0 {
		r.notef("no input given: using the %s of engine games", sample.Name)
		inputs, o.Stdin, o.StdinName = []string{input.Stdin}, bytes.NewReader(sample.PGN), sample.Name
	}
	summary, err := build.Run(ctx, r.result.DatasetPath(), inputs, o)
	if err != nil {
		return err
	}
	if r.options.withholdsScores() {
		if err := withholdScores(ctx, r.result.DatasetPath(), r.work.Path("withheld")); err != nil {
			return err
		}
	}
	r.onBuilt(summary)
	data, err := dataset.Open(r.result.DatasetPath())
	if err != nil {
		return err
	}
	if err := r.result.removeEarlierRun(r.work.Dir); err != nil {
		return err
	}
	return r.record(&step{Built: &data.Manifest})
}

func (r *run) onBuilt(summary *build.Summary) {
	if r.options.OnBuilt != nil {
		r.options.OnBuilt(summary)
	}
}

// judge scores a round, and brings the best checkpoint up to date.
func (r *run) judge(ctx context.Context, round int, status *train.Status, network *model.Network) error {
	finished := &step{Trained: &trained{Status: status}}
	if err := r.validate(ctx, network, finished.Trained); err != nil {
		return err
	}
	if err := r.apply(finished); err != nil {
		return err
	}
	if r.result.Best == round {
		if err := network.Save(r.result.BestPath()); err != nil {
			return err
		}
	}
	if err := r.test(ctx); err != nil {
		return err
	}
	if r.options.OnRound != nil {
		if err := r.options.OnRound(&r.result); err != nil {
			return err
		}
	}
	return r.journal.Add(finished)
}

func (r *run) evaluating(status *train.Status) evaluate.Options {
	return evaluate.Options{
		EvalWeight: status.Config.LastEvalWeight(), TrainedOn: train.DatasetsOf(status.BestPath()),
		Threads: r.options.Train.Threads, Progress: r.options.Train.Progress,
	}
}

// validate measures a round's network on the validation rows, by the labels that round 0 had.
func (r *run) validate(ctx context.Context, network *model.Network, t *trained) error {
	if t.JudgedOn != train.OnVal {
		t.ValError = t.Best().ValLoss
		return nil
	}
	o := r.evaluating(t.Status)
	o.Split, o.Rows, o.InputLabels, o.Scales = dataset.Val, t.Status.Config.ValRows, r.options.Labels == LabelAfter, r.done.scales
	val, err := evaluate.Network(ctx, network, r.result.DatasetPath(), o)
	if err == nil {
		t.ValError, t.Scales = val.Target.Network, val.Scales
	}
	return err
}

// judgingSplit returns the split whose rows test the rounds.
func (r *run) judgingSplit() dataset.Split {
	for _, split := range []dataset.Split{dataset.Test, dataset.Val} {
		if r.result.Data.Rows[split] > 0 {
			return split
		}
	}
	return dataset.Train
}

// test measures every round's network afresh, since new rows change the fit of the evals' scales a little.
func (r *run) test(ctx context.Context) (err error) {
	rounds := r.result.Rounds
	networks := make([]*model.Network, len(rounds))
	for i, round := range rounds {
		if networks[i], err = model.Load(round.Training.BestPath()); err != nil {
			return err
		}
	}
	o := r.evaluating(rounds[r.result.Best].Training)
	if r.judgingSplit() == dataset.Train {
		o.Split, o.InputLabels = dataset.Train, r.options.Labels == LabelAfter
	}
	test, err := evaluate.Open(ctx, r.result.DatasetPath(), o, networks...)
	if err != nil {
		return err
	}
	defer test.Close()
	for i := 0; i < len(rounds) && err == nil; i++ {
		rounds[i].Test, err = test.Network(ctx, networks[i])
	}
	return err
}

func (r *run) training(round int) (string, train.Config, error) {
	var rate float64
	for i, earlier := range r.result.Rounds {
		if i == 0 || r.options.labelsAt(i) {
			rate = earlier.Training.Config.LearningRate
		}
	}
	config := r.options.training(round, rate)
	config.Datasets, config.DatasetHashes = []string{r.result.DatasetPath()}, nil
	if round > 0 {
		config.Init = r.result.bestCheckpoint()
	}
	return r.result.roundPath(round), config, nil
}
