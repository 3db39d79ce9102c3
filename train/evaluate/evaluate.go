package evaluate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/bits"
	"slices"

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
	Scales []float64 `json:"eval_scales,omitempty"`
	// Moves is there for a move head or an engine, and WDL for that head, if the rows have their labels.
	Moves       *Moves    `json:"moves,omitempty"`
	WDL         *Outcomes `json:"wdl,omitempty"`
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
	// Ratings is the error of a fit to the material and the lead in rating, if the network is fed ratings.
	Ratings        float64 `json:"ratings,omitempty"`
	AgainstRatings *Change `json:"against_ratings,omitempty"`
	ratingsByGame  GameSums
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
	if games = fmt.Sprint(judge.Games, " ", games); judge.Games == 0 {
		return verdicts
	}
	if m := judge.Moves; m != nil && m.LogLoss != nil {
		verdicts = append(verdicts, m.Verdict(subject, games))
	}
	if change := judge.AgainstMaterial; judge.Target.Rows > 0 {
		verdicts = append(verdicts, Verdict{change.Better(), fmt.Sprintf("On %s %s %s.", games, subject, change.Words("material"))})
	}
	if change := judge.Target.AgainstRatings; change != nil {
		verdicts = append(verdicts, change.RatingsVerdict())
	}
	return verdicts
}

// labelKinds is the number of fields of Errors.
const labelKinds = 3

func (e *Errors) byKind() [labelKinds]*Losses {
	return [...]*Losses{&e.Target, &e.Results, &e.Evals}
}

var phaseNames = [...]string{"opening", "middlegame", "endgame"}

// phaseOf returns an index of phaseNames.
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

	baselines   [labelKinds]*baseline.Fit
	rated       bool // the subject is fed ratings, and so are these
	withRatings [labelKinds]*baseline.Fit
	bins        Calibration
	judged      map[int]bool            // the games that have a target or a move
	games       map[int64]*dataset.Game // those that were looked up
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
	s, err := newScorer(net, t.options.Threads)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	measuring, err := t.newEvaluator(ctx, net.EvalScale, net.Target)
	if err != nil {
		return nil, err
	}
	columns, history := s.Columns(), 0
	if measuring.rated = net.Input.Features.Ratings; columns&dataset.History != 0 && t.rows.Data.History < net.Input.History {
		if measuring.games, err = t.rows.Data.FindGames(t.rows.Has); err != nil {
			return nil, err
		}
		history = net.Input.History
	}
	e, err := measuring.run(ctx, columns, func(b *dataset.Batch, selected []int) ([]answer, error) {
		if err := measuring.replayHistory(b, selected, history); err != nil {
			return nil, err
		}
		return s.answerRows(t.rows.Data, b, selected)
	})
	if err == nil && t.Sample != nil {
		e.Sample, err = t.Sample.Network(ctx, net)
	}
	return e, err
}

// replayHistory gives the selected rows so many earlier boards, from their games.
func (e *evaluator) replayHistory(b *dataset.Batch, selected []int, boards int) error {
	if boards == 0 {
		return nil
	}
	b.History = slices.Grow(b.History[:0], b.Len*boards)[:b.Len*boards]
	var game []board.Position
	for _, i := range selected {
		position, err := rows.Position(e.rows.Data, b, i)
		if err != nil {
			return err
		}
		start, moves := e.gameUpTo(position, b.GameID[i])
		game = append(game[:0], start)
		for _, move := range moves {
			game = append(game, after(game[len(game)-1], move))
		}
		copy(b.History[i*boards:], encode.Encoding{Flip: true, History: boards}.Sample(game...).History)
	}
	return nil
}

// gameUpTo returns the moves that lead to a row's position, as far as e.games has them.
func (e *evaluator) gameUpTo(position board.Position, id int64) (start board.Position, moves []board.Move) {
	if g := e.games[id]; g != nil {
		if played := position.Ply() - g.Start.Ply(); played > 0 && played <= len(g.Moves) {
			return g.Start, g.Moves[:played:played]
		}
	}
	return position, nil
}

// run measures the answers that ask returns for rows with the given columns.
func (e *evaluator) run(ctx context.Context, columns dataset.Columns, ask func(*dataset.Batch, []int) ([]answer, error)) (*Evaluation, error) {
	e.Split, e.Note = e.rows.Split, e.note
	e.Phases, e.Worst = []Phase{{Name: phaseNames[0]}, {Name: phaseNames[1]}, {Name: phaseNames[2]}}, []Miss{}
	if err := e.fitBaselines(ctx); err != nil {
		return nil, err
	}
	total := e.rows.Data.Rows[e.Split]
	if e.rows.Limit > 0 {
		total = min(total, int64(e.rows.Limit))
	}
	err := e.rows.Scan(ctx, columns|dataset.PositionColumns|dataset.Result|rows.RatingColumns|e.targets.Columns(), func(b *dataset.Batch, selected []int) error {
		answers, err := ask(b, selected)
		for k := 0; k < len(selected) && err == nil; k++ {
			e.addGuesses(b, selected[k], answers[k])
			err = e.addErrors(b, selected[k], answers[k].score)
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
	var sums, rated [labelKinds]baseline.Sums
	var seen [labelKinds]bool
	take := func(b *dataset.Batch, selected []int) error {
		for _, i := range selected {
			for kind, label := range e.labelsOf(e.fitTargets, b, i) {
				if finite(label) {
					balance := baseline.BalanceOf(&b.Board[i])
					if sums[kind].Add(balance, label); e.rated {
						rated[kind].Add(balance.With(rows.Ratings(b, i)), label)
					}
					seen[kind] = true
				}
			}
		}
		return nil
	}
	for _, split := range []dataset.Split{dataset.Train, dataset.Val, dataset.Test} {
		s := e.selection(split)
		s.Limit = baseline.Rows
		if n, err := s.Scan(ctx, dataset.Board|rows.RatingColumns|e.fitTargets.Columns(), take); err != nil {
			return err
		} else if n > 0 {
			break
		}
	}
	for kind := range sums {
		if !seen[kind] {
			sums[kind], rated[kind] = sums[0], rated[0] // that of the target
		}
		e.baselines[kind], e.withRatings[kind] = sums[kind].Fit(backend.MSE), rated[kind].Fit(backend.MSE)
	}
	return nil
}

// addGuesses adds what was said of a row's move and of its game's outcome.
func (e *evaluator) addGuesses(b *dataset.Batch, i int, a answer) {
	if game := e.rows.Game(b.GameID[i]); a.guess.Rank > 0 {
		if e.judged[game] = true; e.Moves == nil {
			e.Moves = new(Moves)
		}
		if e.Moves.add(a.guess, rows.Ratings(b, i)[0], phaseOf(&b.Board[i], b.Ply[i])); e.trusted {
			e.Moves.LossByGame.Add(game, a.guess.LogLoss)
		}
	}
	if result := b.Result[i]; a.wdl != [3]float64{} && result >= -1 && result <= 1 && e.targets.Played(b, i) {
		if e.WDL == nil {
			e.WDL = new(Outcomes)
		}
		e.WDL.add(a.wdl, result)
	}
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
			if e.rated {
				loss := backend.MSE.Of(e.withRatings[kind].Material(balance.With(rows.Ratings(b, i))), label)
				sums.Ratings += loss
				sums.ratingsByGame.Add(game, loss)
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
			l.Ratings, l.AgainstRatings = l.Ratings/n, l.NetworkByGame.Against(l.ratingsByGame)
		}
	}
	e.Calibration, e.AgainstMaterial = e.bins.Bins(), e.Target.AgainstMaterial
	if e.Moves != nil {
		e.Moves.finish()
	}
	if e.WDL != nil {
		e.WDL.finish()
	}
	if e.trusted {
		e.Games = len(e.judged)
	}
}
