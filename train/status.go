package train

import (
	"fmt"
	"path/filepath"
)

// Status is where a run stands.
type Status struct {
	Dir     string
	Config  Config // with every default filled in
	Network string // its sizes, such as 768-256-32-1
	Samples int64  // in an epoch
	ValRows int
	// HeldOut is false if there were no validation rows, so that training rows stand in.
	HeldOut bool
	// ConstantLoss and MaterialLoss are the baselines' losses on the validation rows.
	ConstantLoss, MaterialLoss float64
	// Epochs are those finished so far, before an interruption too.
	Epochs []Epoch
	// Calibration is the latest epoch's, on the validation rows.
	Calibration []Bin
}

// An Epoch is a line of a run's metrics.jsonl.
type Epoch struct {
	Epoch        int     `json:"epoch"` // from 0
	TrainLoss    float64 `json:"train_loss"`
	ValLoss      float64 `json:"val_loss"`
	Samples      int64   `json:"samples"`
	TrainSeconds float64 `json:"train_seconds"` // with loading, without validation
	LearningRate float64 `json:"lr"`            // of the last step
	ConstantLoss float64 `json:"constant_loss"`
	MaterialLoss float64 `json:"material_loss"`
}

// A Bin holds the rows that a network gave about the same score. It is
// calibrated if their mean score and mean target agree.
type Bin struct {
	Rows   int64   `json:"rows"`
	Score  float64 `json:"score"`
	Target float64 `json:"target"`
}

// calibration sums scores and targets by score.
type calibration [20]Bin

func (c *calibration) add(score, target float64) {
	bin := &c[min(max(int(score*float64(len(c))), 0), len(c)-1)]
	bin.Rows, bin.Score, bin.Target = bin.Rows+1, bin.Score+score, bin.Target+target
}

// bins returns the means of the bins that are not empty.
func (c *calibration) bins() []Bin {
	var bins []Bin
	for _, bin := range c {
		if n := float64(bin.Rows); n > 0 {
			bins = append(bins, Bin{bin.Rows, bin.Score / n, bin.Target / n})
		}
	}
	return bins
}

// Best returns the first epoch with the lowest validation loss, or the zero
// Epoch if none is finished.
func (s *Status) Best() Epoch {
	var best Epoch
	for i, e := range s.Epochs {
		if i == 0 || e.ValLoss < best.ValLoss {
			best = e
		}
	}
	return best
}

// BestPath returns the checkpoint of the best epoch.
func (s *Status) BestPath() string { return filepath.Join(s.Dir, bestFile) }

// StoppedEarly reports whether the run's patience ran out before its epochs did.
func (s *Status) StoppedEarly() bool {
	waited := len(s.Epochs) - 1 - s.Best().Epoch
	return s.Config.Patience > 0 && waited >= s.Config.Patience && len(s.Epochs) < s.Config.Epochs
}

// Finished reports whether there is no epoch left to train.
func (s *Status) Finished() bool { return len(s.Epochs) >= s.Config.Epochs || s.StoppedEarly() }

// A Verdict says in words how a run is going.
type Verdict struct {
	Good bool   `json:"good"`
	Text string `json:"text"`
}

// overfitMargin is how far validation loss may rise over its best before that is more than noise.
const overfitMargin = 0.01

// Verdicts judges the epochs so far: whether the network beats material, and whether it overfits.
func (s *Status) Verdicts() []Verdict {
	if len(s.Epochs) == 0 {
		return nil
	}
	if !s.HeldOut {
		return []Verdict{{Text: "There are no validation rows, so these losses are of training rows and say nothing about unseen games. " +
			"Build the dataset from more games, or with a larger --val."}}
	}
	best, last := s.Best(), s.Epochs[len(s.Epochs)-1]
	verdicts := []Verdict{s.againstMaterial(best)}
	if rise := last.ValLoss/best.ValLoss - 1; rise > overfitMargin && last.TrainLoss < best.TrainLoss {
		moreData := "More games, --mirror"
		if s.Config.Mirror {
			moreData = "More games"
		}
		verdicts = append(verdicts, Verdict{Text: fmt.Sprintf(
			"The network overfits: since epoch %d its training loss has fallen, while its validation loss has risen by %.1f%%. "+
				"best.safetensors keeps that epoch. %s, a higher --weight-decay or fewer epochs help.", best.Epoch, 100*rise, moreData)})
	}
	return verdicts
}

func (s *Status) againstMaterial(best Epoch) Verdict {
	if best.ValLoss < s.MaterialLoss && best.ValLoss >= s.ConstantLoss {
		return Verdict{Text: fmt.Sprintf(
			"The network fails to beat a constant: its best validation loss is %.5f against %.5f. Material does no better, so there are too few games to tell.",
			best.ValLoss, s.ConstantLoss)}
	}
	if best.ValLoss < s.MaterialLoss {
		return Verdict{Good: true, Text: fmt.Sprintf(
			"The network beats material: its best validation loss, %.5f at epoch %d, is %.1f%% under that of a logistic fit on material.",
			best.ValLoss, best.Epoch, 100*(1-best.ValLoss/s.MaterialLoss))}
	}
	advice := "It needs more games, engine labels, or another --weight-decay or --lr."
	if !s.Finished() {
		advice = "It may yet, as the run is not over."
	}
	return Verdict{Text: fmt.Sprintf(
		"The network fails to beat material: its best validation loss is %.5f, and a logistic fit on material has %.5f. %s",
		best.ValLoss, s.MaterialLoss, advice)}
}
