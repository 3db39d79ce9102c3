package train

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train/internal/survey"
)

// Auto as Config.EvalScale, EvalWeight, LearningRate or WeightDecay has it chosen to suit the data.
// docs/training.md has the matches behind the rules.
const Auto = -1

// choosef notes the value of a setting that was left open, and why.
func (r *run) choosef(flag string, value float64, format string, args ...any) {
	r.Choices = append(r.Choices, fmt.Sprintf("%s %g: ", flag, value)+fmt.Sprintf(format, args...))
}

// chooseTargets settles how labels become targets, and notes that in the network.
func (r *run) chooseTargets(ctx context.Context, data *trainingData, net *model.Network) (err error) {
	c, s := &r.Config, data.survey
	if s.OnTime > 0 {
		r.Choices = append(r.Choices, fmt.Sprintf("the results of %d games are left out: the clock decided them", s.OnTime))
	}
	switch {
	case c.EvalScale == Auto:
		r.chooseScales(data)
	case len(c.SourceScales) == len(s.Sources) && slices.Contains(c.SourceScales, c.EvalScale):
		s.SetScales(c.SourceScales)
	default:
		s.SetScales(slices.Repeat([]float64{c.EvalScale}, len(s.Sources)))
	}
	if weight, known := EvalWeightOf(c.Init); known && c.EvalWeight == Auto {
		c.EvalWeight = weight
		r.choosef("eval-weight", c.EvalWeight, "that of --init")
	}
	if c.EvalWeight == Auto {
		r.chooseEvalWeight(s)
	}
	lowest, highest, rated := net.RatingRange()
	net.Target = &model.Target{EvalWeight: c.LastEvalWeight(), FittedScales: c.OutputScale > 0, ClockResults: c.ClockResults}
	if net.Input.Features.Ratings {
		net.Target.Ratings, err = survey.RatingRange(ctx, data.datasets, c.Threads)
	}
	if now := &net.Target.Ratings; rated { // it keeps those that it had learnt
		*now = [2]int{min(cmp.Or(now[0], lowest), lowest), max(now[1], highest)}
	}
	return err
}

// settleOutputScale gives the network the scale of its centipawns. A scale that is given is that of
// the labels too, and so is that of a checkpoint which was trained with one.
func (c *Config) settleOutputScale(net *model.Network) {
	if c.EvalScale == Auto && c.OutputScale == 0 && net.Target != nil && !net.Target.FittedScales {
		c.EvalScale = net.EvalScale
	}
	if c.EvalScale == Auto {
		c.OutputScale = cmp.Or(c.OutputScale, net.EvalScale)
	}
	net.EvalScale = cmp.Or(c.OutputScale, c.EvalScale)
}

func (r *run) chooseScales(data *trainingData) {
	c, s := &r.Config, data.survey
	if c.EvalScale = s.Largest().Scale; len(s.Sources) > 1 {
		c.SourceScales = s.Scales()
	}
	sources := s.Sources
	for i, labels := range s.Labels {
		for _, source := range sources[:len(labels.Scales)] {
			name := strings.Replace(source.Name, "the input", input.Stored(c.Datasets[i]), 1)
			if source.Rows > 0 {
				r.choosef("eval-scale", source.Scale, "for the evals of %s, %s", name, source.Basis)
			}
		}
		sources = sources[len(labels.Scales):]
	}
}

// chooseEvalWeight weighs what the results add against their noise. A result is luck that
// all of a game's rows share, and a network learns that luck unless the games are many.
func (r *run) chooseEvalWeight(s *survey.Survey) {
	const gamesToAverageOut, mostShare = 300, 0.25
	adds, ok := s.ResultsAdd()
	share := min(adds/(adds+gamesToAverageOut/max(s.Games, 1)), mostShare)
	if r.Config.EvalWeight = (20 - math.Floor(20*share)) / 20; ok {
		r.choosef("eval-weight", r.Config.EvalWeight, "the results of about %.0f games explain %.1f%% of what the evals miss", survey.Round(s.Games), 100*adds)
	}
}

// chooseForMoves settles the rate and the decay of a network whose loss is mostly that of the moves.
func (r *run) chooseForMoves(games float64) {
	c := &r.Config
	if c.LearningRate == Auto && c.Init == "" {
		c.LearningRate = 0.003
		r.choosef("lr", c.LearningRate, "for a new move head")
	} else if c.LearningRate == Auto {
		c.LearningRate = 0.0003
		r.choosef("lr", c.LearningRate, "to keep what the move head of --init knows")
	}
	if c.WeightDecay == Auto && c.Optimizer == "adamw" {
		c.WeightDecay = math.Round(100*min(30/math.Sqrt(games), 1)) / 100
		r.choosef("weight-decay", c.WeightDecay, "for the moves of about %.0f games", survey.Round(games))
	}
}

// chooseOptimizer settles the rate and the decay.
func (r *run) chooseOptimizer(samples *sampleIndex, games float64) {
	c := &r.Config
	rows, results := samples.totals()
	if samples.feeder.Moves {
		r.chooseForMoves(games)
	}
	if c.LearningRate == Auto {
		// With few labels, or noisy ones, a high rate only learns them by heart sooner.
		evals := rows - results
		thousandths := max(evals/130_000*evals/rows, 0.4+0.6*evals/rows)
		reason := fmt.Sprintf("for %.0f rows, whose targets are %.0f%% evals", rows, 100*evals/rows)
		// But in very few steps, a low rate would not take new weights far enough.
		if steps := float64(c.Epochs) * cmp.Or(float64(c.EpochSize), rows) / float64(c.BatchSize); c.Init == "" && 500/steps > thousandths {
			thousandths, reason = 500/steps, fmt.Sprintf("for a run of only %.0f steps", math.Ceil(steps))
		}
		c.LearningRate = math.Round(10*min(thousandths, 3)) / 10_000
		r.choosef("lr", c.LearningRate, "%s", reason)
	}
	if c.WeightDecay == Auto && c.Optimizer != "adamw" {
		c.WeightDecay = 0
	}
	if c.WeightDecay == Auto {
		c.WeightDecay = math.Round(100*min(370*math.Hypot(results/rows, 0.1)/math.Sqrt(games), 5)) / 100
		r.choosef("weight-decay", c.WeightDecay, "for about %.0f games, with results as %.0f%% of the targets", survey.Round(games), 100*results/rows)
	}
}
