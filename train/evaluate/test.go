// Package evaluate measures a network or an engine: by its errors on games that
// it was not trained on, each beside a baseline, and on puzzles.
package evaluate

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/internal/sys/limit"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train/internal/heldout"
	"github.com/chessmill/chessmill/train/internal/rows"
	"github.com/chessmill/chessmill/train/internal/survey"
	"github.com/chessmill/chessmill/train/source"
)

// Options say which rows are scored, and how.
type Options struct {
	// Split is by default the first of test, val and train that has rows to score.
	// Naming train scores its rows even if they were trained on, and claims nothing.
	Split dataset.Split
	Rows  int // the most to take, from the start; 0 for all
	// Mined takes mined rows too. Without them, mining leaves the figures comparable.
	Mined bool
	// InputLabels leaves out the evals that a labeller added, so that labelling does so too.
	InputLabels bool
	// TrainedOn lists the inputs that the networks learnt from, as train.DatasetsOf
	// gives them. Games of their training splits are left out.
	TrainedOn []source.Input

	// EvalWeight is the eval's share in the target. The zero value is the result alone.
	EvalWeight float64
	// EvalScale, if set, takes the place of each network's own in the error against evals:
	// it turns both the network's centipawns and the evals into expected scores.
	EvalScale float64
	// Scales, if set, are the first of an earlier Evaluation.Scales, which are then not fitted again.
	Scales   []float64
	Worst    int // how many of the worst positions to keep
	Threads  int // 0 means every core
	Progress func(stage string, done, total int64)
}

// A Test is the rows on which one or more networks are scored.
type Test struct {
	// Sample holds games of the built-in sample, if the dataset's own rows can carry
	// no verdict because they are a shuffled list, and the sample was not trained on.
	Sample *Test
	// Flatters says that a network was trained on that same list.
	Flatters bool

	options Options
	rows    *heldout.Set
	fitOn   *dataset.Dataset        // has the training rows that the baselines are fitted to
	surveys map[bool]*survey.Survey // of fitOn, by whether the clock's results count
	moves   bool                    // a network has a move head
	trusted bool
	note    string
	remove  func()
}

// Network measures a network on the dataset in dir, whose spec and flip need not be the network's.
func Network(ctx context.Context, net *model.Network, dir string, options Options) (*Evaluation, error) {
	t, err := Open(ctx, dir, options, net)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	return t.Network(ctx, net)
}

// Open chooses rows of the dataset in dir that none of the networks was trained on. dir may
// also be a file that is read in place, or one of Options.TrainedOn, which is read as its run did.
// The Test must be closed.
func Open(ctx context.Context, dir string, options Options, nets ...*model.Network) (*Test, error) {
	if err := limit.CheckThreads("threads", options.Threads); err != nil {
		return nil, err
	}
	if !(options.EvalWeight >= 0 && options.EvalWeight <= 1) || options.Rows < 0 || options.Worst < 0 {
		return nil, errors.New("the eval weight must be from 0 to 1, and no count may be negative")
	}
	options.Threads = threadsOrCores(options.Threads)
	opener := source.Opener{Threads: options.Threads, Progress: options.Progress}
	for _, net := range nets {
		opener.Encoding.History = max(opener.Encoding.History, net.Input.History)
	}
	in := source.Find(ctx, options.TrainedOn, dir)
	data, err := opener.Open(ctx, in)
	if err != nil {
		return nil, err
	}
	if in.Changed(ctx, data) {
		return nil, fmt.Errorf("%s has changed since the run built %s from it: name that, or make a dataset with build-dataset", dir, data.Dir)
	}
	training := heldout.Training{KeepSeen: options.Split == dataset.Train}.With(ctx, options.TrainedOn, options.Threads, data)
	for _, net := range nets {
		training.Positions = append(training.Positions, net.Positions)
	}
	t := &Test{options: options, fitOn: data, surveys: map[bool]*survey.Survey{}, remove: func() {}}
	t.moves = slices.ContainsFunc(nets, func(net *model.Network) bool { return net.Move != nil })
	if err := t.choose(ctx, training); err != nil {
		return nil, err
	}
	if err := t.matchLabels(ctx); err != nil {
		return nil, err
	}
	if t.rows.KeepShuffled && len(nets) > 0 {
		err = t.addSample(ctx, training)
	}
	return t, err
}

// Close frees what the test holds on disk.
func (t *Test) Close() { t.remove() }

func (t *Test) selection(split dataset.Split) rows.Selection {
	o := &t.options
	return rows.Selection{Data: t.fitOn, Split: split, Mined: o.Mined, Moves: t.moves, Limit: o.Rows, InputLabels: o.InputLabels, Threads: o.Threads}
}

// choose takes the first split that has rows.
func (t *Test) choose(ctx context.Context, training heldout.Training) (err error) {
	splits := []dataset.Split{dataset.Test, dataset.Val, dataset.Train}
	if t.options.Split != "" {
		splits = []dataset.Split{t.options.Split}
	}
	for _, split := range splits {
		t.rows, err = heldout.Choose(ctx, t.selection(split), training)
		if errors.Is(err, heldout.ErrUnknownGames) {
			return fmt.Errorf("%s: %w: name the checkpoint in its run's folder, or test on other games", t.fitOn.Dir, err)
		}
		if err != nil {
			return err
		}
		if t.rows.Counts != (heldout.Counts{}) {
			return t.decideTrust(training)
		}
	}
	return fmt.Errorf("%s has no labelled rows to score in %v: choose another --split, add --mined if its rows are mined, or label it", t.fitOn.Dir, splits)
}

// matchLabels keeps a labeller's evals out of the baselines' fit if no row to score has one.
func (t *Test) matchLabels(ctx context.Context) error {
	if len(t.fitOn.Labellers) == 0 || t.options.InputLabels {
		return nil
	}
	labelled := false
	err := t.rows.Scan(ctx, dataset.EvalSource, func(b *dataset.Batch, selected []int) error {
		labelled = labelled || slices.ContainsFunc(selected, func(i int) bool { return b.EvalSource[i] > 0 })
		return nil
	})
	t.options.InputLabels = !labelled
	return err
}

// decideTrust settles what may be claimed from the chosen rows.
func (t *Test) decideTrust(training heldout.Training) error {
	s := t.rows
	reason := s.Reason(s.Split)
	unknown := !training.Has(s.Data) && slices.ContainsFunc(training.Positions, func(keys []int64) bool { return len(keys) == 0 }) && s.Seen == 0
	switch {
	case s.Shuffled > 0 && !s.Usable():
		s.KeepShuffled, t.note = true, "Nothing is claimed from these rows: "+reason+"."
	case s.Seen > 0 && training.KeepSeen:
		t.note = "Nothing is claimed from these rows: " + reason + "."
	case s.Trusted == 0:
		return fmt.Errorf("%s cannot judge: %s; test on other games, or give --split train to see the error on training rows", t.fitOn.Dir, reason)
	case s.Split == dataset.Train && unknown:
		t.note = "Nothing is claimed from these rows: they are training rows, and the checkpoint does not say which games it learnt."
	case reason != "":
		t.trusted, t.note = true, "Some rows are left out: "+reason+"."
	case unknown:
		t.trusted, t.note = true, "The checkpoint does not say which games it learnt, so these figures hold only if it learnt none of these."
	default:
		t.trusted = true
	}
	return nil
}

func (t *Test) addSample(ctx context.Context, training heldout.Training) error {
	own, err := heldout.SamplePositions([]*dataset.Dataset{t.fitOn}, nil)
	if err != nil {
		return err
	}
	t.Flatters = training.Has(t.fitOn) || slices.ContainsFunc(slices.Concat(training.Positions...), func(key int64) bool { return slices.Contains(own, key) })
	if t.Flatters { // the list may have been made from the sample
		training.Datasets = append(training.Datasets, t.fitOn)
	}
	sample, remove, err := heldout.Sample(ctx, t.fitOn.History, t.options.Threads, training)
	if errors.Is(err, heldout.ErrUnknownGames) {
		return nil
	} else if err != nil {
		return err
	}
	if t.remove = remove; sample.Trusted >= heldout.EnoughGames {
		t.Sample = &Test{options: t.options, rows: sample, fitOn: t.fitOn, surveys: t.surveys, trusted: true, remove: func() {}}
		t.Sample.options.Worst = 0
	}
	return nil
}

func threadsOrCores(threads int) int {
	if threads < 1 {
		return runtime.GOMAXPROCS(0)
	}
	return threads
}
