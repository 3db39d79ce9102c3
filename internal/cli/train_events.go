package cli

import (
	"os"
	"path/filepath"

	"github.com/chessmill/chessmill/internal/formats/tensorboard"
	"github.com/chessmill/chessmill/train"
)

// updateEvents keeps a run's TensorBoard file up to date, if one is asked for or begun.
func (j *trainJob) updateEvents(status *train.Status) error {
	path := filepath.Join(status.Dir, tensorboard.FileName)
	if _, err := os.Stat(path); err != nil && !j.tensorboard {
		return nil
	}
	var steps [][]tensorboard.Scalar
	for _, e := range status.Epochs {
		steps = append(steps, []tensorboard.Scalar{
			{Tag: "loss/train", Value: e.TrainLoss},
			{Tag: "loss/val", Value: e.ValLoss},
			{Tag: "baseline/material", Value: e.MaterialLoss},
			{Tag: "baseline/constant", Value: e.ConstantLoss},
			{Tag: "lr", Value: e.LearningRate},
			{Tag: "samples_per_second", Value: float64(e.Samples) / max(e.TrainSeconds, 1e-6)},
		})
	}
	return tensorboard.Update(path, steps)
}
