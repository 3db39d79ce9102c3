package train

import (
	"os"

	"github.com/chessmill/chessmill/train/tensorboard"
)

// updateEvents keeps the run's TensorBoard file up to date, if one is asked for or exists.
func (r *run) updateEvents() error {
	path := r.folder.path(tensorboard.FileName)
	if _, err := os.Stat(path); err != nil && !r.Config.TensorBoard {
		return nil
	}
	var steps [][]tensorboard.Scalar
	for _, e := range r.Epochs {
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
