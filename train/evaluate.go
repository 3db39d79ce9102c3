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
	"github.com/chessmill/chessmill/internal/sys/limit"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train/internal/backend"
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
	Worst       []Miss  `json:"worst"`       // the worst first: one of a game at most, and no result of a game lost on time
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
	options EvaluateOptions
	data    *dataset.Dataset
	targets blend

	baselines [labelKinds]*baselines
	bins      calibration
	games     map[int64]*dataset.Game // those that were looked up for Worst
}

// Evaluate measures a network on the dataset in dir. The dataset's spec and
// flip need not be the network's.
func Evaluate(ctx context.Context, net *model.Network, dir string, options EvaluateOptions) (*Evaluation, error) {
	e, err := newEvaluator(dir, options)
	if err != nil {
		return nil, err
	}
	e.targets = blend{options.EvalWeight, net.EvalScale}
	if net.Input.Features.History && e.data.History < net.Input.History {
		return nil, fmt.Errorf("the network is fed %d earlier positions, but %s holds %d: build it with --history %[1]d", net.Input.History, dir, e.data.History)
	}
	s, err := newScorer(net, e.options.Threads)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	return e.run(ctx, inputColumns(net.Input), func(rows *dataset.Batch, selected []int) ([]float64, error) {
		return s.scoreRows(rows, selected, e.data.Flip)
	})
}

func newEvaluator(dir string, options EvaluateOptions) (*evaluator, error) {
	if err := limit.CheckThreads("threads", options.Threads); err != nil {
		return nil, err
	}
	if !(options.EvalWeight >= 0 && options.EvalWeight <= 1) || options.Rows < 0 || options.Worst < 0 {
		return nil, errors.New("the eval weight must be from 0 to 1, and no count may be negative")
	}
	options.Threads = threadsOrCores(options.Threads)
	data, err := dataset.Open(dir)
	return &evaluator{options: options, data: data, games: map[int64]*dataset.Game{}}, err
}

// run measures what score returns, in the dataset's view, for rows with the given columns.
func (e *evaluator) run(ctx context.Context, columns dataset.Columns, score func(*dataset.Batch, []int) ([]float64, error)) (*Evaluation, error) {
	e.Phases, e.Worst = []Phase{{Name: "opening"}, {Name: "middlegame"}, {Name: "endgame"}}, []Miss{}
	if err := e.fitBaselines(ctx); err != nil {
		return nil, err
	}
	splits := []dataset.Split{dataset.Test, dataset.Val, dataset.Train}
	if e.options.Split != "" {
		splits = []dataset.Split{e.options.Split}
	}
	for _, e.Split = range splits {
		rows := e.selection(e.Split)
		rows.limit = e.options.Rows
		n, err := rows.scan(ctx, e.data, columns|dataset.PositionColumns, e.options.Threads, func(rows *dataset.Batch, selected []int) error {
			scores, err := score(rows, selected)
			if err != nil {
				return err
			}
			return e.take(rows, selected, scores)
		})
		if err != nil {
			return nil, err
		}
		if n > 0 {
			e.finish()
			return &e.Evaluation, nil
		}
	}
	return nil, fmt.Errorf("%s has no labelled rows to score in %v: choose another --split, add --mined if its rows are mined, or label it", e.data.Dir, splits)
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

func (e *evaluator) position(rows *dataset.Batch, i int) (board.Position, error) {
	position, err := e.data.Position(rows, i)
	if err != nil {
		err = fmt.Errorf("%s, game %d: %w; run chessmill audit on it", e.data.Dir, rows.GameID[i], err)
	}
	return position, err
}

func (e *evaluator) take(rows *dataset.Batch, selected []int, scores []float64) error {
	for k, i := range selected {
		if err := e.addErrors(rows, i, scores[k]); err != nil {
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
func (e *evaluator) finish() {
	for _, sums := range []*Errors{&e.Errors, &e.Phases[0].Errors, &e.Phases[1].Errors, &e.Phases[2].Errors} {
		for _, l := range sums.byKind() {
			n := float64(max(l.Rows, 1))
			l.Network, l.Material, l.Constant = l.Network/n, l.Material/n, l.Constant/n
		}
	}
	e.Calibration = e.bins.bins()
}
