package train

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/network/features"
	"github.com/chessmill/chessmill/internal/sys/limit"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train/internal/backend"
	"github.com/chessmill/chessmill/train/internal/native"
)

// EvaluateOptions say which rows Evaluate scores, and how.
type EvaluateOptions struct {
	// Split is by default the first of test, val and train that has rows to score.
	Split dataset.Split
	Rows  int // the most to take, from the start; 0 for all
	// Mined takes mined rows too. Without them, mining leaves the figures comparable.
	Mined bool
	// InputLabels leaves out the evals that a labeller added, so that labelling does so too.
	InputLabels bool
	// EvalWeight makes the target as in Config. The zero value is the result alone.
	EvalWeight float64
	Worst      int // how many of the worst positions to keep
	Threads    int // 0 means every core
	Progress   func(stage string, done, total int64)
}

// An Evaluation measures a network on a dataset.
type Evaluation struct {
	Split dataset.Split `json:"split"`
	Errors
	Phases      []Phase `json:"phases"`
	Calibration []Bin   `json:"calibration"` // against the target
	Worst       []Miss  `json:"worst"`       // at most one of a game, the worst first
}

// Errors are measured against each kind of label, on the rows that have it.
type Errors struct {
	Target  Losses `json:"target"` // the blend that training uses
	Results Losses `json:"results"`
	Evals   Losses `json:"evals"` // as expected scores
}

// Losses are mean squared errors, or 0 without rows. The baselines are fitted
// to the same kind of label on the dataset's training rows.
type Losses struct {
	Rows     int64   `json:"rows"`
	Network  float64 `json:"network"`
	Material float64 `json:"material"`
	Constant float64 `json:"constant"`
}

// A Phase is the opening, the middlegame or the endgame.
type Phase struct {
	Name string `json:"name"`
	Errors
}

// labelKinds is the number of fields of Errors.
const labelKinds = 3

func (e *Errors) byKind() [labelKinds]*Losses {
	return [...]*Losses{&e.Target, &e.Results, &e.Evals}
}

// phaseOf returns an index of Evaluation.Phases.
func phaseOf(planes *encode.Planes, ply int32) int {
	pieces := 0
	for role := board.Knight; role < board.King; role++ {
		pieces += bits.OnesCount64(planes[role] | planes[6+role])
	}
	switch {
	case pieces <= 6:
		return 2
	case pieces > 10 && ply < 20:
		return 0
	}
	return 1
}

type evaluator struct {
	Evaluation
	options  EvaluateOptions
	data     *dataset.Dataset
	input    encode.Input
	features features.Set
	targets  blend
	backend  backend.Backend

	baselines [labelKinds]*baselines
	bins      calibration
	batch     backend.Batch
	scores    []float32
	opposed   []bool // for each sample, whether its score is the other side's than the labels
}

// Evaluate measures a network on the dataset in dir. The dataset's spec and
// flip need not be the network's.
func Evaluate(ctx context.Context, net *model.Network, dir string, options EvaluateOptions) (*Evaluation, error) {
	if err := limit.CheckThreads("threads", options.Threads); err != nil {
		return nil, err
	}
	if !(options.EvalWeight >= 0 && options.EvalWeight <= 1) || options.Rows < 0 || options.Worst < 0 {
		return nil, errors.New("the eval weight must be from 0 to 1, and no count may be negative")
	}
	data, err := dataset.Open(dir)
	if err != nil {
		return nil, err
	}
	if net.Input.Features.History && data.History < net.Input.History {
		return nil, fmt.Errorf("the network is fed %d earlier positions, but %s holds %d: build it with --history %[1]d", net.Input.History, dir, data.History)
	}
	options.Threads = threadsOrCores(options.Threads)
	set, err := features.New(net.FeatureSet, net.Input)
	if err != nil {
		return nil, err
	}
	e := &evaluator{options: options, data: data, input: net.Input, features: set, targets: blend{options.EvalWeight, net.EvalScale}}
	e.backend, err = native.New(net, backend.Config{Loss: backend.MSE, Threads: options.Threads})
	if err != nil {
		return nil, err
	}
	defer e.backend.Close()
	if err := e.run(ctx); err != nil {
		return nil, err
	}
	return &e.Evaluation, e.finish()
}

func (e *evaluator) run(ctx context.Context) error {
	e.Phases, e.Worst = []Phase{{Name: "opening"}, {Name: "middlegame"}, {Name: "endgame"}}, []Miss{}
	if err := e.fitBaselines(ctx); err != nil {
		return err
	}
	splits := []dataset.Split{dataset.Test, dataset.Val, dataset.Train}
	if e.options.Split != "" {
		splits = []dataset.Split{e.options.Split}
	}
	for _, e.Split = range splits {
		rows := e.selection(e.Split)
		rows.limit = e.options.Rows
		n, err := rows.scan(ctx, e.data, inputColumns(e.input)|dataset.PositionColumns, e.options.Threads, e.take)
		if n > 0 || err != nil {
			return err
		}
	}
	return fmt.Errorf("%s has no labelled rows to score in %v: choose another --split, add --mined if its rows are mined, or label it", e.data.Dir, splits)
}

func (e *evaluator) selection(split dataset.Split) selection {
	return selection{split: split, mined: e.options.Mined, inputLabels: e.options.InputLabels}
}

// labelsOf returns a row's labels by kind, with NaN for one that it lacks.
func (e *evaluator) labelsOf(rows *dataset.Batch, i int) [labelKinds]float64 {
	labels := [...]float64{float64(e.targets.target(rows, i)), float64(rows.Value[i]), math.NaN()}
	if hasEval(rows, i) {
		labels[2] = e.targets.expected(rows.Eval[i])
	}
	return labels
}

// fitBaselines uses the training rows; a dataset made only for testing has none.
func (e *evaluator) fitBaselines(ctx context.Context) error {
	var sums [labelKinds]materialSums
	var seen [labelKinds]bool
	take := func(rows *dataset.Batch, selected []int) error {
		for _, i := range selected {
			for kind, label := range e.labelsOf(rows, i) {
				if finite(label) {
					sums[kind].add(balanceOf(&rows.Board[i]), label)
					seen[kind] = true
				}
			}
		}
		return nil
	}
	data := trainingData{datasets: []*dataset.Dataset{e.data}}
	_, _, err := data.scanFirst(ctx, baselineRows, dataset.Board, e.options.Threads, take,
		e.selection(dataset.Train), e.selection(dataset.Val), e.selection(dataset.Test))
	for kind := range sums {
		if !seen[kind] {
			sums[kind] = sums[0] // that of the target
		}
		e.baselines[kind] = sums[kind].fit(backend.MSE)
	}
	return err
}

// needsFlip reports whether the network sees row i from the other side than the dataset.
func (e *evaluator) needsFlip(rows *dataset.Batch, i int) bool {
	return e.input.Flip != e.data.Flip && rows.BlackToMove[i]
}

func (e *evaluator) take(rows *dataset.Batch, selected []int) error {
	e.batch.Reset()
	e.opposed = e.opposed[:0]
	var sample encode.Sample
	for _, i := range selected {
		sampleAt(rows, i, &sample)
		if e.needsFlip(rows, i) {
			flipSample(&sample)
		}
		e.batch.Add(e.features, &sample, 0)
		e.opposed = append(e.opposed, e.needsFlip(rows, i) != e.features.Opposed(&sample))
	}
	var err error
	e.scores, err = predict(e.backend, &e.batch, e.scores)
	if err != nil {
		return err
	}
	for k, i := range selected {
		score := float64(e.scores[k])
		if e.opposed[k] {
			score = 1 - score
		}
		if err := e.addErrors(rows, i, score); err != nil {
			return err
		}
	}
	total := e.data.Rows[e.Split]
	if e.options.Rows > 0 {
		total = min(total, int64(e.options.Rows))
	}
	progressFunc(e.options.Progress).report("scoring (rows)", e.Target.Rows, total)
	return nil
}

// flipSample mirrors the ranks and swaps the colours.
func flipSample(s *encode.Sample) {
	s.Board = s.Board.Flip()
	for i := range s.History {
		s.History[i] = s.History[i].Flip()
	}
	s.Castling = s.Castling>>2 | s.Castling&3<<2
	if s.EnPassant != 0 {
		s.EnPassant ^= 56
	}
}

// addErrors adds a row's squared errors. score is in the dataset's view.
func (e *evaluator) addErrors(rows *dataset.Batch, i int, score float64) error {
	labels, balance := e.labelsOf(rows, i), balanceOf(&rows.Board[i])
	phase := &e.Phases[phaseOf(&rows.Board[i], rows.Ply[i])]
	for kind, label := range labels {
		if !finite(label) {
			continue
		}
		material := e.baselines[kind].material(balance)
		for _, sums := range [...]*Losses{e.byKind()[kind], phase.byKind()[kind]} {
			sums.Rows++
			sums.Network += lossOf(backend.MSE, score, label)
			sums.Material += lossOf(backend.MSE, material, label)
			sums.Constant += lossOf(backend.MSE, e.baselines[kind].constant, label)
		}
	}
	e.bins.add(score, labels[0])
	return e.noteMiss(rows, i, score, labels[0])
}

// finish turns sums into means.
func (e *evaluator) finish() error {
	for _, sums := range []*Errors{&e.Errors, &e.Phases[0].Errors, &e.Phases[1].Errors, &e.Phases[2].Errors} {
		for _, l := range sums.byKind() {
			n := float64(max(l.Rows, 1))
			l.Network, l.Material, l.Constant = l.Network/n, l.Material/n, l.Constant/n
		}
	}
	e.Calibration = e.bins.bins()
	return e.traceMisses()
}
