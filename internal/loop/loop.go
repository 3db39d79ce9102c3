// Package loop builds a dataset and trains a network, and then in each round
// mines the positions that the best network so far gets wrong and trains on.
package loop

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/engine/mine"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/internal/loop/sample"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train"
)

// A Result is the rounds so far.
type Result struct {
	Folder
	Inputs []string          // none: the built-in sample
	Data   *dataset.Manifest // before any mining
	Rounds []Round
	// Best is the round whose network goes on: the first with the lowest
	// validation loss. The test rows have no say.
	Best int
}

// A Round is one turn of the loop. Round 0 trains without mining.
type Round struct {
	Mined    mine.Summary
	Training *train.Status
	Test     *train.Evaluation
}

// add notes a round, and reports whether it is the best.
func (r *Result) add(round Round) bool {
	r.Rounds = append(r.Rounds, round)
	last := len(r.Rounds) - 1
	if round.Training.Best().ValLoss < r.Rounds[r.Best].Training.Best().ValLoss {
		r.Best = last
	}
	return r.Best == last
}

func (r *Result) bestCheckpoint() string { return r.Rounds[r.Best].Training.BestPath() }

// A run is the loop under way.
type run struct {
	options Options
	result  Result
}

// Run runs the loop.
func Run(ctx context.Context, options Options) (*Result, error) {
	if err := check(ctx, &options); err != nil {
		return nil, err
	}
	folder, err := claimFolder(options.Dir, options.Force)
	if err != nil {
		return nil, err
	}
	r := &run{options, Result{Folder: folder, Inputs: options.Inputs}}
	if err := r.build(ctx); err != nil {
		_ = os.Remove(string(folder)) // if it is empty
		return nil, err
	}
	if err := folder.removeEarlierRun(); err != nil {
		return nil, err
	}
	games, rounds := gamesAmong(options.Inputs), options.Rounds
	if len(games) == 0 && rounds > 0 {
		r.notef("the input holds no games to mine, so there are no further rounds")
		rounds = 0
	}
	for round := 0; round <= rounds; round++ {
		var mined mine.Summary
		if round > 0 {
			mined, err = r.mine(ctx, round, games)
			if err != nil {
				return nil, err
			}
		}
		if err := r.train(ctx, round, mined); err != nil {
			return nil, err
		}
	}
	return &r.result, nil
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
	if o.Rounds == 0 {
		return nil
	}
	return o.Mine.Engines.Try(ctx)
}

func (r *run) notef(format string, args ...any) {
	if r.options.Note != nil {
		r.options.Note(fmt.Sprintf(format, args...))
	}
}

func (r *run) build(ctx context.Context) error {
	inputs, o := r.options.Inputs, r.options.Build
	o.Force, o.Append = r.options.Force, false
	if len(inputs) == 0 {
		r.notef("no input given: using the %s of engine games", sample.Name)
		inputs, o.Stdin, o.StdinName = []string{input.Stdin}, bytes.NewReader(sample.PGN), sample.Name
	}
	summary, err := build.Run(ctx, r.result.DatasetPath(), inputs, o)
	if err != nil {
		return err
	}
	if r.options.OnBuilt != nil {
		r.options.OnBuilt(summary)
	}
	data, err := dataset.Open(r.result.DatasetPath())
	if err != nil {
		return err
	}
	r.result.Data = &data.Manifest
	return nil
}

// gamesAmong returns those of the inputs that can be mined. The sample is read as standard input.
func gamesAmong(inputs []string) []string {
	if len(inputs) == 0 {
		return []string{input.Stdin}
	}
	return slices.DeleteFunc(slices.Clone(inputs), func(path string) bool {
		sources, _ := feed.List([]string{path}, nil, nil)
		return !slices.ContainsFunc(sources, func(s input.Source) bool { return s.Holds != formats.Positions && s.Holds != formats.Dataset })
	})
}

// mine takes the next games in each round. After the last it begins again, and a new seed picks other positions.
func (r *run) mine(ctx context.Context, round int, games []string) (mine.Summary, error) {
	o, size := r.options.Mine, r.options.Games
	o.Inputs, o.Model, o.Dataset = games, r.result.bestCheckpoint(), r.result.DatasetPath()
	available := max(int(r.result.Data.Games.Kept), 1)
	slice := (round - 1) % ((available + size - 1) / size)
	o.SkipGames, o.Filters.MaxGames = int64(slice*size), min((slice+1)*size, available)
	o.Seed += uint64(round)
	o.Stdin = bytes.NewReader(sample.PGN) // Validate has refused a real pipe
	o.Files, o.WorkDir = mine.Files{EPD: r.result.findsPath()}, string(r.result.Folder)
	o.Fault = nil // the build has reported the faulty games
	r.notef("round %d: mining with %s", round, o.Engines.Limits)
	summary, err := mine.Mine(ctx, o)
	if err == nil && r.options.OnMined != nil {
		r.options.OnMined(summary)
	}
	return summary, err
}

// train trains a round, scores it, and brings the best checkpoint up to date.
func (r *run) train(ctx context.Context, round int, mined mine.Summary) error {
	data, config := r.result.DatasetPath(), r.options.training(round)
	config.Datasets, config.DatasetHashes = []string{data}, nil
	if round > 0 {
		config.Init = r.result.bestCheckpoint()
	}
	status, err := train.Run(ctx, r.result.roundPath(round), config)
	if status != nil && ctx.Err() != nil {
		r.notef("to go on: chessmill train --resume %s", status.Dir)
	}
	if err != nil {
		return err
	}
	network, err := model.Load(status.BestPath())
	if err != nil {
		return err
	}
	test, err := train.Evaluate(ctx, network, data, train.EvaluateOptions{
		EvalWeight: status.Config.EvalWeight, Threads: status.Config.Threads, Progress: config.Progress,
	})
	if err != nil {
		return err
	}
	isBest := r.result.add(Round{Mined: mined, Training: status, Test: test})
	if isBest {
		if err := network.Save(r.result.BestPath()); err != nil {
			return err
		}
	}
	if r.options.OnRound == nil {
		return nil
	}
	return r.options.OnRound(&r.result)
}
