package loop

import (
	"errors"
	"slices"

	"github.com/chessmill/chessmill/engine/label"

	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/engine/mine"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/train"
)

// A later round is short and gentle, since it starts from a trained network.
const (
	laterEpochs = 3
	laterRate   = 0.3 // of round 0's
)

// Options say what to run, and where. Start from [Defaults].
type Options struct {
	Inputs []string // none: the built-in sample
	Dir    string   // "": the next of runs/001, runs/002, ...
	Force  bool     // replace an earlier run in Dir
	Rounds int      // of mining and further training, after round 0
	Games  int      // to mine in a round
	Labels string   // LabelAfter, LabelFirst or LabelNever; "" is never

	// The steps' own options. The loop sets their inputs, outputs and networks.
	Build build.Options
	Train train.Config // of round 0; the later rounds' follow from it
	Label label.Options
	Mine  mine.Options

	// MinedWeight replaces that of Train in the later rounds.
	MinedWeight float64

	// Each of these may be nil.
	Note    func(text string)
	OnBuilt func(*build.Summary) // with nil if an earlier attempt built the dataset
	OnMined func(mine.Summary)
	OnRound func(*Result) error
}

// Defaults returns the options of a run for which nothing is chosen.
func Defaults() Options {
	o := Options{Rounds: 1, Games: 1000, Labels: LabelAfter, MinedWeight: 8, Build: build.Defaults(), Train: train.DefaultConfig()}
	o.Build.Flip = true
	// Round 0 may have no evals to choose a weight by, and all rounds are judged with the same.
	o.Train.EvalWeight, o.Train.Mirror = 0.9, true
	o.Label.KeepHash, o.Label.Engines.Limits.Depth = true, 1
	o.Mine = DefaultMining(&o.Build)
	return o
}

// DefaultMining returns the miner's options for a dataset that is built with data, whose
// filters it shares. The built-in engine briefly searches some positions of each game.
// Those where the network seems far off get the full search, and all of those become rows.
func DefaultMining(data *build.Options) mine.Options {
	o := mine.Defaults()
	o.Engines.Limits.Nodes = 2000
	o.Filters, o.SkipDraws = data.Filters, data.SkipDraws
	o.Filters.PerGame, o.Rules.StartMove, o.Disagree = 20, 5, 0.4
	o.Screen.Nodes, o.Screen.BuiltIn, o.KeepAll = 100, true, true
	return o
}

// Validate finds options that contradict each other. The build and the training check their own.
func (o *Options) Validate() error {
	switch {
	case o.Rounds < 0:
		return errors.New("--rounds cannot be negative")
	case o.Rounds == 0:
		return nil
	case o.Games < 1:
		return errors.New("--games must be at least 1")
	case slices.Contains(o.Inputs, input.Stdin):
		return errors.New("mining reads the games again, which a pipe does not allow: save them to a file, or give --rounds 0")
	case o.Build.Dedupe:
		return errors.New("a dataset built with dedupe takes no mined rows: leave that out, or give --rounds 0")
	}
	mining := o.mining(Folder(o.Dir))
	return mining.Validate()
}

// labelsAt reports whether the rows are labelled just before a round.
func (o *Options) labelsAt(round int) bool {
	return o.Labels == LabelFirst && round == 0 || o.Labels == LabelAfter && round == 1
}

func (o *Options) withholdsScores() bool {
	return len(o.Inputs) == 0 && o.Labels == LabelAfter && o.Rounds > 0
}

// mining returns the miner's options for a run in f, but for a round's games and seed.
func (o *Options) mining(f Folder) mine.Options {
	m := o.Mine
	m.Model, m.Dataset, m.Files = f.BestPath(), f.DatasetPath(), mine.Files{EPD: f.findsPath()}
	m.Fault = nil // the build has reported the faulty games
	return m
}

// training returns the settings of a round, but for its dataset and first network.
// rate is the learning rate of the last round that trained in full.
func (o *Options) training(round int, rate float64) train.Config {
	config := o.Train
	// With new labels, there is as much to learn as in round 0.
	if round > 0 && !o.labelsAt(round) {
		config.Epochs = min(config.Epochs, laterEpochs)
		config.LearningRate = laterRate * rate
	}
	if round > 0 {
		config.MinedWeight = o.MinedWeight
		config.Seed += uint64(round)
	}
	return config
}
