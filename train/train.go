// Package train teaches a network from datasets and files on disk.
//
// A run streams its data, so a dataset may be far larger than memory. It keeps
// a folder with its settings, a checkpoint for each epoch, its metrics and what
// Resume needs. The same data, settings and CPU give the same weights, with any
// number of threads, interrupted or not.
package train

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chessmill/chessmill/train/internal/backend"
	"github.com/chessmill/chessmill/train/internal/loader"
)

// ErrDiverged is returned, wrapped, when a loss or a weight turns NaN or infinite.
var ErrDiverged = errors.New("training diverged")

// A run is what the loop works with.
type run struct {
	Status
	folder     *folder
	loader     *loader.Loader
	validation *validation
	backend    backend.Trainer
	best       measurement // of the best epoch
}

// train saves the settings, which prepare has completed, and runs the loop.
func (r *run) train(ctx context.Context) error {
	if err := r.folder.saveConfig(r.Config); err != nil {
		return err
	}
	r.folder.removeUnusedInputs()
	for {
		if err := r.updateEvents(); err != nil {
			return err
		}
		if r.Config.OnStatus != nil {
			if err := r.Config.OnStatus(&r.Status); err != nil {
				return err
			}
		}
		if r.Finished() {
			return nil
		}

		epoch := Epoch{Epoch: len(r.Epochs)}
		err := r.trainEpoch(ctx, &epoch)
		if errors.Is(err, backend.ErrNotFinite) {
			return r.diverged(fmt.Sprintf("%v in epoch %d", err, epoch.Epoch))
		}
		if err != nil {
			return err
		}
		net, state, err := r.backend.Snapshot()
		if err != nil {
			return err
		}
		notFinite := fmt.Sprintf("the network computes NaN after epoch %d", epoch.Epoch)
		if net.Validate() != nil {
			return r.diverged(notFinite)
		}
		latest, err := r.validation.measure(ctx, r.backend, net, &epoch)
		if err != nil {
			return err
		}
		if !finite(epoch.Loss()) {
			return r.diverged(notFinite)
		}
		r.Epochs = append(r.Epochs, epoch)
		r.noteLatest(latest)
		if err := r.folder.saveEpoch(&r.Status, net, state); err != nil {
			return err
		}
	}
}

// noteLatest takes in the measurement of the latest epoch.
func (r *run) noteLatest(latest measurement) {
	if r.Best().Epoch == len(r.Epochs)-1 {
		r.best = latest
	}
	r.Calibration, r.SinceBest = latest.calibration.Bins(), latest.byGame.Against(r.best.byGame)
}

// trainEpoch takes a step for each batch of an epoch, and fills in its figures.
func (r *run) trainEpoch(ctx context.Context, epoch *Epoch) error {
	config, began := &r.Config, time.Now()
	stage := fmt.Sprintf("epoch %d (samples)", epoch.Epoch)
	first := int64(epoch.Epoch) * r.Samples
	step, steps := 0, (r.Samples-1)/int64(config.BatchSize)+1

	for batch, err := range r.loader.Batches(ctx, first, first+r.Samples, config.BatchSize) {
		if err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		done := (float64(epoch.Epoch) + float64(step)/float64(steps)) / float64(config.Epochs)
		epoch.LearningRate = config.rate(done)
		batch.MoveTargets(done)
		if err := r.backend.Step(batch, epoch.LearningRate); err != nil {
			return err
		}
		step++
		epoch.Samples += int64(batch.Len())
		progressFunc(config.Progress).report(stage, epoch.Samples, r.Samples)
	}
	loss, err := r.backend.Loss()
	epoch.TrainLoss, epoch.TrainSeconds = loss/float64(epoch.Samples), time.Since(began).Seconds()
	return err
}

func (r *run) diverged(symptom string) error {
	remedy := "No epoch was finished. Start again with"
	if len(r.Epochs) > 0 {
		remedy = fmt.Sprintf("The last good checkpoint is kept. Go on from it with --init %s and", r.folder.checkpoint(len(r.Epochs)-1))
	}
	return fmt.Errorf("%w: %s. %s a far lower --lr than %g, or a lower --weight-decay than %g",
		ErrDiverged, symptom, remedy, r.Config.LearningRate, r.Config.WeightDecay)
}
