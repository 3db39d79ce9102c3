package evaluate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/bits"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train/internal/backend"
	"github.com/chessmill/chessmill/train/internal/baseline"
	"github.com/chessmill/chessmill/train/internal/heldout"
	"github.com/chessmill/chessmill/train/internal/rows"
	"github.com/chessmill/chessmill/train/internal/survey"
)

// An Evaluation measures a network on a dataset.
type Evaluation struct {
	Split dataset.Split `json:"split"`
	Errors
	// AgainstMaterial is that of the target.
	AgainstMaterial *Change `json:"against_material"`
	// Games is how many games the rows are from, or 0 if the rows cannot be trusted.
	Games int `json:"games"`
	// Note says which rows were left out, or why nothing is claimed from them.
	Note string `json:"note,omitempty"`
	// Sample measures the network on the built-in sample, as Test.Sample says.
	Sample *Evaluation `json:"sample,omitempty"`
	// Scales are those that were fitted to the sources of evals, if the network was trained so.
	Scales      []float64 `json:"eval_scales,omitempty"`
	Phases      []Phase   `json:"phases"`
	Calibration []Bin     `json:"calibration"` // against the target
	Worst       []Miss    `json:"worst"`       // the worst first: one of a game at most, and no result of a game lost on time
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
	// AgainstMaterial is nil if the rows cannot be trusted, or are from too few games.
	AgainstMaterial *Change `json:"against_material"`
	// These are for further comparisons on the same rows, and nil if those cannot be trusted.
	NetworkByGame, MaterialByGame, ConstantByGame GameSums `json:"-"`
}

// A Phase is the opening, the middlegame or the endgame.
type Phase struct {
	Name string `json:"name"`
	Errors
}

// Verdicts says whether the subject, such as "the network", beats material.
func (e *Evaluation) Verdicts(subject string) (verdicts []Verdict) {
	if e.Note != "" {
		verdicts = append(verdicts, Verdict{Text: e.Note})
	}
	judge, games := e, string(e.Split)+" games"
	if e.Sample != nil {
		judge, games = e.Sample, "unrelated games of the built-in sample"
	}
	if change := judge.AgainstMaterial; judge.Games > 0 {
		verdicts = append(verdicts, Verdict{change.Better(), fmt.Sprintf("On %d %s %s %s.", judge.Games, games, subject, change.Words("material"))})
	}
	return verdicts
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

// An evaluator sums up one network's or engine's errors. All its rows are in the mover's view.
type evaluator struct {
	Evaluation
	*Test
	// targets is for the rows that are scored, and fitTargets for those that the baselines are fitted to.
	targets, fitTargets rows.Blend

	baselines [labelKinds]*baseline.Fit
	bins      Calibration
	judged    map[int]bool            // the games that have a target
	games     map[int64]*dataset.Game // those that were looked up
}

// newEvaluator measures against the given target. Unless that has fitted scales, all evals have this one.
func (t *Test) newEvaluator(ctx context.Context, scale float64, target *model.Target) (_ *evaluator, err error) {
	e := &evaluator{Test: t, judged: map[int]bool{}, games: map[int64]*dataset.Game{}}
	own, sample := rows.OneScale(scale), rows.OneScale(scale)
	if target != nil {
		s := t.surveys[target.ClockResults]
		if s == nil {
			s, err = survey.Take(ctx, []*dataset.Dataset{t.fitOn}, survey.Options{ClockResults: target.ClockResults, Threads: t.options.Threads})
			if err != nil {
				return nil, err
			}
			s.SetScales(t.options.Scales)
			t.surveys[target.ClockResults] = s
		}
		if own.OnTime = s.Labels[0].OnTime; target.FittedScales {
			own, sample, e.Scales = s.Labels[0], rows.OneScale(s.ScaleFor(heldout.SamplePawn)), s.Scales()
		}
	}
	e.fitTargets = rows.Blend{EvalWeight: t.options.EvalWeight, Sources: own}
	if e.targets = e.fitTargets; t.rows.Data != t.fitOn {
		e.targets.Sources = sample
	}
	return e, nil
}

// Network measures one of the networks that the test was opened for.
func (t *Test) Network(ctx context.Context, net *model.Network) (*Evaluation, error) {
	if data := t.fitOn; net.Input.Features.History && data.History < net.Input.History {
		return nil, fmt.Errorf("the network is fed %d earlier positions, but %s holds %d: build it with --history %[1]d", net.Input.History, data.Dir, data.History)
	}
	s, err := newScorer(net, t.options.Threads)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	measuring, err := t.newEvaluator(ctx, net.EvalScale, net.Target)
	if err != nil {
		return nil, err
	}
	e, err := measuring.run(ctx, rows.InputColumns(net.Input), s.scoreRows)
	if err == nil && t.Sample != nil {
		e.Sample, err = t.Sample.Network(ctx, net)
	}
	return e, err
}

// run measures the movers' scores that score returns for rows with the given columns.
func (e *evaluator) run(ctx context.Context, columns dataset.Columns, score func(*dataset.Batch, []int) ([]float64, error)) (*Evaluation, error) {
	e.Split, e.Note = e.rows.Split, e.note
	e.Phases, e.Worst = []Phase{{Name: "opening"}, {Name: "middlegame"}, {Name: "endgame"}}, []Miss{}
	if err := e.fitBaselines(ctx); err != nil {
		return nil, err
	}
	total := e.rows.Data.Rows[e.Split]
	if e.rows.Limit > 0 {
		total = min(total, int64(e.rows.Limit))
	}
	err := e.rows.Scan(ctx, columns|dataset.PositionColumns|e.targets.Columns(), func(b *dataset.Batch, selected []int) error {
		scores, err := score(b, selected)
		for k := 0; k < len(selected) && err == nil; k++ {
			err = e.addErrors(b, selected[k], scores[k])
		}
		if e.options.Progress != nil {
			e.options.Progress("scoring (rows)", max(e.Target.Rows, e.Results.Rows), total)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	e.finish()
	return &e.Evaluation, nil
}

// labelsOf returns a row's labels by kind, with NaN for one that it lacks.
func (e *evaluator) labelsOf(targets rows.Blend, b *dataset.Batch, i int) [labelKinds]float64 {
	labels := [...]float64{float64(targets.Target(b, i)), float64(b.Value[i]), math.NaN()}
	if rows.HasEval(b, i) {
		labels[2] = rows.Expected(b.Eval[i], cmp.Or(e.options.EvalScale, targets.Scales[targets.Of(b, i)]))
	}
	return labels
}

// fitBaselines uses the training rows; a dataset made only for testing has none.
func (e *evaluator) fitBaselines(ctx context.Context) error {
	var sums [labelKinds]baseline.Sums
	var seen [labelKinds]bool
	take := func(b *dataset.Batch, selected []int) error {
		for _, i := range selected {
			for kind, label := range e.labelsOf(e.fitTargets, b, i) {
				if finite(label) {
					sums[kind].Add(baseline.BalanceOf(&b.Board[i]), label)
					seen[kind] = true
				}
			}
		}
		return nil
	}
	for _, split := range []dataset.Split{dataset.Train, dataset.Val, dataset.Test} {
		s := e.selection(split)
		s.Limit = baseline.Rows
		if n, err := s.Scan(ctx, dataset.Board|e.fitTargets.Columns(), take); err != nil {
			return err
		} else if n > 0 {
			break
		}
	}
	for kind := range sums {
		if !seen[kind] {
			sums[kind] = sums[0] // that of the target
		}
		e.baselines[kind] = sums[kind].Fit(backend.MSE)
	}
	return nil
}

// position returns the real position of a row.
func (e *evaluator) position(b *dataset.Batch, i int) (board.Position, error) {
	data := e.rows.Data
	if !data.Flip && b.BlackToMove[i] {
		rows.Turn(b, i)
		defer rows.Turn(b, i)
	}
	position, err := data.Position(b, i)
	if err != nil {
		err = fmt.Errorf("%s, game %d: %w; run chessmill audit on it", data.Dir, b.GameID[i], err)
	}
	return position, err
}

// addErrors adds a row's squared errors.
func (e *evaluator) addErrors(b *dataset.Batch, i int, score float64) error {
	labels, balance, game := e.labelsOf(e.targets, b, i), baseline.BalanceOf(&b.Board[i]), e.rows.Game(b.GameID[i])
	phase := &e.Phases[phaseOf(&b.Board[i], b.Ply[i])]
	scores := [labelKinds]float64{score, score, score}
	if own := e.targets.Scales[e.targets.Of(b, i)]; cmp.Or(e.options.EvalScale, own) != own {
		scores[2] = 1 / (1 + math.Pow(1/score-1, e.options.EvalScale/own))
	}
	for kind, label := range labels {
		if !finite(label) {
			continue
		}
		fit := e.baselines[kind]
		network, material, constant := backend.MSE.Of(scores[kind], label), backend.MSE.Of(fit.Material(balance), label), backend.MSE.Of(fit.Constant, label)
		for _, sums := range [...]*Losses{e.byKind()[kind], phase.byKind()[kind]} {
			sums.Rows, sums.Network, sums.Material, sums.Constant = sums.Rows+1, sums.Network+network, sums.Material+material, sums.Constant+constant
			if e.trusted {
				sums.NetworkByGame.Add(game, network)
				sums.MaterialByGame.Add(game, material)
				sums.ConstantByGame.Add(game, constant)
			}
		}
	}
	if !finite(labels[0]) { // its one label is a result that the clock decided
		return nil
	}
	e.judged[game] = true
	e.bins.Add(score, labels[0])
	return e.noteMiss(b, i, score, labels[0])
}

// finish turns sums into means.
func (e *evaluator) finish() {
	for _, sums := range []*Errors{&e.Errors, &e.Phases[0].Errors, &e.Phases[1].Errors, &e.Phases[2].Errors} {
		for _, l := range sums.byKind() {
			n := float64(max(l.Rows, 1))
			l.Network, l.Material, l.Constant = l.Network/n, l.Material/n, l.Constant/n
			l.AgainstMaterial = l.NetworkByGame.Against(l.MaterialByGame)
		}
	}
	e.Calibration, e.AgainstMaterial = e.bins.Bins(), e.Target.AgainstMaterial
	if e.trusted {
		e.Games = len(e.judged)
	}
}
