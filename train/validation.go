package train

import (
	"cmp"
	"context"
	"errors"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train/evaluate"
	"github.com/chessmill/chessmill/train/internal/backend"
	"github.com/chessmill/chessmill/train/internal/baseline"
	"github.com/chessmill/chessmill/train/internal/heldout"
	"github.com/chessmill/chessmill/train/internal/native"
	"github.com/chessmill/chessmill/train/internal/rows"
)

// validation is the rows that every epoch is measured on, held in memory.
type validation struct {
	Validation
	batches []*backend.Batch
	// These have a value for each row. A target is an expected score, whatever the heads, or NaN.
	targets           []float32
	games             []int32
	heads             model.Heads
	loss              backend.Loss
	material, ratings evaluate.GameSums // the latter only for a network that is fed them
	labelled          int               // the rows that have a target, and not only a move
	threads           int
}

// loadValidation chooses the validation rows, and measures the baselines on them.
func (c *trainingData) loadValidation(ctx context.Context, config *Config, net *model.Network) (*validation, error) {
	v := &validation{loss: backend.Loss(config.Loss), heads: net.Heads, threads: config.Threads}
	feeder := rows.NewFeeder(net)
	fit, rated, err := c.fitBaselines(ctx, config, net.Input.Features.Ratings)
	if err != nil {
		return nil, err
	}
	sets, remove, err := c.chooseValidation(ctx, config, net, &v.Validation)
	if err != nil {
		return nil, err
	}
	defer remove()
	numbers := map[uint64]int{} // of the games, which several datasets may share
	for _, s := range sets {
		targets := rows.Blend{EvalWeight: config.LastEvalWeight(), Sources: s.Sources}
		err := s.Scan(ctx, feeder.Columns(), func(b *dataset.Batch, selected []int) error {
			batch := new(backend.Batch)
			var sample encode.Sample
			for _, i := range selected {
				target, key := targets.Target(b, i), s.Key(b.GameID[i])
				game, known := numbers[key]
				if !known {
					game, numbers[key] = len(numbers), len(numbers)
				}
				if v.games = append(v.games, int32(game)); target == target {
					material := v.loss.Of(fit.Material(baseline.BalanceOf(&b.Board[i])), float64(target))
					if v.material.Add(game, material); net.Input.Features.Ratings {
						v.ratings.Add(game, v.loss.Of(rated.Material(baseline.BalanceOf(&b.Board[i]).With(rows.Ratings(b, i))), float64(target)))
					}
					v.labelled, v.MaterialLoss, v.ConstantLoss = v.labelled+1, v.MaterialLoss+material, v.ConstantLoss+v.loss.Of(fit.Constant, float64(target))
				}
				if rows.SampleFor(net.Input, b, i, &sample) {
					target = 1 - target
				}
				if err := feeder.Add(batch, &sample, s.Data, b, i); err != nil {
					return err
				}
				v.targets = append(v.targets, target)
			}
			for from := 0; from < batch.Len(); from += config.BatchSize {
				v.batches = append(v.batches, batch.Slice(from, min(from+config.BatchSize, batch.Len())))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	v.ValRows, v.ValGames = len(v.games), len(numbers)
	v.ConstantLoss, v.MaterialLoss = v.ConstantLoss/float64(max(v.labelled, 1)), v.MaterialLoss/float64(max(v.labelled, 1))
	return v, nil
}

// chooseValidation takes the datasets' val games that were not trained on, or else
// games of the built-in sample, or else training rows. It says which in v.
func (c *trainingData) chooseValidation(ctx context.Context, config *Config, net *model.Network, v *Validation) (sets []*heldout.Set, remove func(), err error) {
	if config.Unjudged {
		return c.trainingRows(ctx, config, v)
	}
	training := heldout.Training{Datasets: c.datasets, Positions: [][]int64{net.Positions}}.With(ctx, DatasetsOf(config.Init), config.Threads)
	sets, counts, err := c.chooseRows(ctx, config, dataset.Val, training)
	switch v.JudgedOn, v.LeftOut = OnVal, counts.Reason(dataset.Val); {
	case errors.Is(err, heldout.ErrUnknownGames):
		v.LeftOut = "the network of --init was trained on some of the val games"
	case err != nil || counts.Usable():
		return sets, func() {}, err
	case v.LeftOut == "":
		v.LeftOut = "there are no val rows with a label"
	}

	sample, remove, err := heldout.Sample(ctx, net.Input.History, config.Threads, training)
	if err == nil && sample.Trusted >= heldout.EnoughGames {
		v.JudgedOn, sample.Sources = OnSample, rows.OneScale(config.EvalScale)
		if net.Target.FittedScales {
			sample.Sources = rows.OneScale(c.survey.ScaleFor(heldout.SamplePawn))
		}
		return []*heldout.Set{sample}, remove, nil
	} else if err == nil {
		remove()
	} else if !errors.Is(err, heldout.ErrUnknownGames) {
		return nil, nil, err
	}
	return c.trainingRows(ctx, config, v)
}

func (c *trainingData) trainingRows(ctx context.Context, config *Config, v *Validation) (sets []*heldout.Set, remove func(), err error) {
	v.JudgedOn = OnTrain
	sets, _, err = c.chooseRows(ctx, config, dataset.Train, heldout.Training{})
	for _, s := range sets {
		s.KeepShuffled = true
	}
	return sets, func() {}, err
}

// chooseRows takes an equal share of a split's rows from each dataset. It takes mined
// rows only if there are no others, so that mining does not change the validation.
func (c *trainingData) chooseRows(ctx context.Context, config *Config, split dataset.Split, training heldout.Training) (sets []*heldout.Set, counts heldout.Counts, err error) {
	for _, mined := range []bool{false, true} {
		sets = nil
		for i, d := range c.datasets {
			limit := max(config.ValRows/len(c.datasets), 1)
			s, err := heldout.Choose(ctx, rows.Selection{Data: d, Split: split, Mined: mined, Moves: config.learnsMoves(), Limit: limit, Sources: c.survey.Labels[i], Threads: config.Threads}, training)
			if err != nil {
				return nil, counts, err
			}
			sets = append(sets, s)
			counts.Add(s.Counts)
		}
		if counts != (heldout.Counts{}) {
			break
		}
	}
	return sets, counts, nil
}

// fitBaselines fits them on the first training rows that are not mined, or else on the mined ones.
func (c *trainingData) fitBaselines(ctx context.Context, config *Config, withRatings bool) (plain, rated *baseline.Fit, err error) {
	var sums, ratedSums baseline.Sums
	columns := dataset.Board
	if withRatings {
		columns |= rows.RatingColumns
	}
	for _, mined := range []bool{false, true} {
		taken := 0
		for k, d := range c.datasets {
			targets := rows.Blend{EvalWeight: config.LastEvalWeight(), Sources: c.survey.Labels[k]}
			s := rows.Selection{Data: d, Split: dataset.Train, Mined: mined, Limit: max(baseline.Rows/len(c.datasets), 1), Sources: targets.Sources, Threads: config.Threads}
			n, err := s.Scan(ctx, columns, func(b *dataset.Batch, selected []int) error {
				for _, i := range selected {
					balance, target := baseline.BalanceOf(&b.Board[i]), float64(targets.Target(b, i))
					if sums.Add(balance, target); withRatings {
						ratedSums.Add(balance.With(rows.Ratings(b, i)), target)
					}
				}
				return nil
			})
			if taken += n; err != nil {
				return nil, nil, err
			}
		}
		if taken > 0 {
			break
		}
	}
	return sums.Fit(backend.Loss(config.Loss)), ratedSums.Fit(backend.Loss(config.Loss)), nil
}

// A measurement is what validation finds of one network.
type measurement struct {
	byGame      evaluate.GameSums
	calibration evaluate.Calibration
}

// measure fills in an epoch's validation figures for a network, which the back end has.
func (v *validation) measure(ctx context.Context, b backend.Predictor, net *model.Network, epoch *Epoch) (m measurement, err error) {
	var sum float64
	var scores []float32
	row := 0
	for _, batch := range v.batches {
		scores, err = backend.Scores(b, v.heads, batch, scores)
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return m, err
		}
		for _, score := range scores {
			if target := float64(v.targets[row]); target == target {
				loss := v.loss.Of(float64(score), target)
				m.byGame.Add(int(v.games[row]), loss)
				m.calibration.Add(float64(score), target)
				sum += loss
			}
			row++
		}
	}
	epoch.ValLoss, epoch.ConstantLoss, epoch.MaterialLoss = sum/float64(max(v.labelled, 1)), v.ConstantLoss, v.MaterialLoss
	epoch.JudgedOn, epoch.AgainstMaterial, epoch.AgainstRatings = v.JudgedOn, nil, nil
	if v.JudgedOn != OnTrain {
		epoch.AgainstMaterial, epoch.AgainstRatings = m.byGame.Against(v.material), m.byGame.Against(v.ratings)
	}
	if net.Move != nil {
		m.byGame = nil // the epochs are compared by their moves
		epoch.Moves, err = v.measureMoves(net, &m.byGame)
	}
	return m, err
}

func (v *validation) measureMoves(net *model.Network, byGame *evaluate.GameSums) (*evaluate.MoveFigures, error) {
	scorer, err := native.New(net, backend.Config{Loss: backend.MSE, Threads: v.threads})
	if err != nil {
		return nil, err
	}
	defer scorer.Close()
	figures, games := new(evaluate.MoveFigures), v.games
	for _, batch := range v.batches {
		guesses := make([]backend.Guess, batch.Len())
		scorer.(backend.Guesser).Guess(batch, guesses)
		for i, guess := range guesses {
			if guess.Rank > 0 {
				figures.Add(guess)
				byGame.Add(int(games[i]), guess.LogLoss)
			}
		}
		games = games[len(guesses):]
	}
	figures.Finish()
	return figures, nil
}
