package train

import (
	"context"
	"slices"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/network/features"
	"github.com/chessmill/chessmill/train/internal/backend"
)

// validation is the rows that every epoch is measured on, held in memory.
type validation struct {
	batches                    []*backend.Batch
	rows                       int
	heldOut                    bool
	loss                       backend.Loss
	constantLoss, materialLoss float64
}

// loadValidation takes an equal share of the validation rows from each dataset.
func (c *trainingData) loadValidation(ctx context.Context, config *Config, input encode.Input, set features.Set) (*validation, error) {
	v := &validation{loss: backend.Loss(config.Loss)}
	targets := blend{config.LastEvalWeight(), config.EvalScale}
	baselines, err := c.fitBaselines(ctx, targets, v.loss, config.Threads)
	if err != nil {
		return nil, err
	}
	take := func(rows *dataset.Batch, selected []int) error {
		batch := new(backend.Batch)
		var sample encode.Sample
		for _, i := range selected {
			sampleAt(rows, i, &sample)
			target := targets.target(rows, i)
			batch.Add(set, &sample, target)
			v.constantLoss += lossOf(v.loss, baselines.constant, float64(target))
			v.materialLoss += lossOf(v.loss, baselines.material(balanceOf(&sample.Board)), float64(target))
		}
		for from := 0; from < batch.Len(); from += config.BatchSize {
			v.batches = append(v.batches, batch.Slice(from, min(from+config.BatchSize, batch.Len())))
		}
		return nil
	}

	used, rows, err := c.scanFirst(ctx, config.ValRows, inputColumns(input), config.Threads, take,
		selection{split: dataset.Val}, selection{split: dataset.Val, mined: true}, selection{split: dataset.Train, mined: true})
	if err != nil {
		return nil, err
	}
	v.rows, v.heldOut = rows, used.split == dataset.Val
	if !v.heldOut {
		config.warnf("no validation row has a label, so training rows stand in, and the losses say nothing about unseen games")
	} else if used.mined {
		config.warnf("all validation rows are mined, so more mining will change them")
	}
	v.constantLoss, v.materialLoss = v.constantLoss/float64(rows), v.materialLoss/float64(rows)
	return v, nil
}

// scanFirst scans the first of the selections that has any rows, taking up to
// limit of them in equal shares from the datasets.
func (c *trainingData) scanFirst(ctx context.Context, limit int, columns dataset.Columns, threads int,
	take func(*dataset.Batch, []int) error, selections ...selection,
) (used selection, rows int, err error) {
	for _, used = range selections {
		used.limit = max(limit/len(c.datasets), 1)
		for _, d := range c.datasets {
			n, err := used.scan(ctx, d, columns, threads, take)
			if err != nil {
				return used, 0, err
			}
			rows += n
		}
		if rows > 0 {
			break
		}
	}
	return used, rows, nil
}

// fitBaselines fits them on the first training rows that are not mined, or else on the mined ones.
func (c *trainingData) fitBaselines(ctx context.Context, targets blend, loss backend.Loss, threads int) (*baselines, error) {
	var sums materialSums
	_, _, err := c.scanFirst(ctx, baselineRows, dataset.Board, threads, func(rows *dataset.Batch, selected []int) error {
		for _, i := range selected {
			sums.add(balanceOf(&rows.Board[i]), float64(targets.target(rows, i)))
		}
		return nil
	}, selection{split: dataset.Train}, selection{split: dataset.Train, mined: true})
	return sums.fit(loss), err
}

// measure returns the mean loss and the calibration of the back end's network.
func (v *validation) measure(ctx context.Context, b backend.Backend) (float64, []Bin, error) {
	var sum float64
	var bins calibration
	var scores []float32
	for _, batch := range v.batches {
		err := ctx.Err()
		if err == nil {
			scores, err = predict(b, batch, scores)
		}
		if err != nil {
			return 0, nil, err
		}
		for i, score := range scores {
			sum += lossOf(v.loss, float64(score), float64(batch.Targets[i]))
			bins.add(float64(score), float64(batch.Targets[i]))
		}
	}
	return sum / float64(v.rows), bins.bins(), nil
}

// predict returns a batch's scores, in the memory of earlier ones.
func predict(b backend.Backend, batch *backend.Batch, scores []float32) ([]float32, error) {
	scores = slices.Grow(scores[:0], batch.Len())[:batch.Len()]
	return scores, b.Predict(batch, scores)
}
