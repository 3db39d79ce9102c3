package train

import (
	"fmt"
	"math"
	"path/filepath"

	"github.com/chessmill/chessmill/train/evaluate"
)

// Status is where a run stands.
type Status struct {
	Dir     string
	Config  Config // with every default filled in
	Network string // its sizes, such as 768-256-32-1
	Device  string // what PyTorch trains on, if Config.Device is set
	Samples int64  // in an epoch
	// Choices has a line for each setting that was chosen to suit the data, with the reason.
	Choices []string
	Validation
	// Epochs are those finished so far, before an interruption too.
	Epochs []Epoch
	// Calibration is the latest epoch's, on the validation rows.
	Calibration []evaluate.Bin
	// SinceBest compares the latest epoch's validation loss with the best one's.
	SinceBest *evaluate.Change
}

// Validation describes the rows that a run's epochs are measured on.
type Validation struct {
	JudgedOn Judge
	// LeftOut says why val rows were left out, if any were.
	LeftOut           string
	ValRows, ValGames int
	// ConstantLoss and MaterialLoss are the baselines' losses.
	ConstantLoss, MaterialLoss float64
}

// A Judge is a kind of validation rows.
type Judge string

// A run takes the first of these that it can trust.
const (
	OnVal    Judge = "val"    // the datasets' val games that were not trained on
	OnSample Judge = "sample" // games of the built-in sample
	OnTrain  Judge = "train"  // training rows, from which nothing is claimed
)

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
	JudgedOn     Judge   `json:"judged_on"`
	// AgainstMaterial is nil on training rows, and on too few games.
	AgainstMaterial *evaluate.Change `json:"against_material"`
	// AgainstRatings is against material and the lead in rating, for a network that is fed ratings.
	AgainstRatings *evaluate.Change `json:"against_ratings,omitempty"`
	// Moves is nil unless the network has a move head.
	Moves *evaluate.MoveFigures `json:"moves,omitempty"`
}

// Loss returns what epochs are ranked by: the validation loss, plus that of any move head.
func (e Epoch) Loss() float64 {
	if e.Moves == nil || e.Moves.LogLoss == nil {
		return e.ValLoss
	}
	return e.ValLoss + *e.Moves.LogLoss
}

// measured reports whether an epoch's validation loss is of these rows.
func (v *Validation) measured(e Epoch) bool {
	return e.JudgedOn == v.JudgedOn && math.Abs(e.MaterialLoss-v.MaterialLoss) <= 1e-6*v.MaterialLoss
}

// Best returns the first epoch with the lowest validation loss, or the latest if
// training rows stand in. It is the zero Epoch if none is finished.
func (s *Status) Best() Epoch {
	var best Epoch
	for i, e := range s.Epochs {
		if i == 0 || s.JudgedOn == OnTrain || !s.measured(best) || s.measured(e) && e.Loss() < best.Loss() {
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

// Note says what the epochs are judged on, unless that is all of the val rows.
func (v *Validation) Note() string {
	switch {
	case v.JudgedOn == OnSample:
		return "The epochs are judged on unrelated games, those of the built-in sample: " + v.LeftOut + "."
	case v.JudgedOn == OnTrain:
		return "Nothing can judge this network: " + v.LeftOut + ", and it was trained on the built-in sample's games too. " +
			"The validation loss is of training rows, and best.safetensors is the latest epoch."
	case v.LeftOut != "":
		return "Validation leaves out some rows: " + v.LeftOut + "."
	}
	return ""
}

// overfitMargin is the least rise of the validation loss that is worth a verdict.
const overfitMargin = 0.01

// Verdicts judges the epochs so far: whether the network beats material, and whether it overfits.
func (s *Status) Verdicts() (verdicts []evaluate.Verdict) {
	if note := s.Note(); note != "" {
		verdicts = append(verdicts, evaluate.Verdict{Text: note})
	}
	if len(s.Epochs) == 0 || s.JudgedOn == OnTrain {
		return verdicts
	}
	best, last := s.Best(), s.Epochs[len(s.Epochs)-1]
	if best.Moves != nil {
		verdicts = append(verdicts, best.Moves.Verdict("the network", fmt.Sprintf("%d %s games", s.ValGames, s.JudgedOn)))
	}
	if s.MaterialLoss > 0 {
		verdicts = append(verdicts, s.againstMaterial(best))
	}
	if best.AgainstRatings != nil {
		verdicts = append(verdicts, best.AgainstRatings.RatingsVerdict())
	}
	if s.SinceBest.Worse() && s.SinceBest.Change > overfitMargin && last.TrainLoss < best.TrainLoss {
		moreData := "More games, --mirror"
		if s.Config.Mirror || best.Moves != nil {
			moreData = "More games"
		}
		verdicts = append(verdicts, evaluate.Verdict{Text: fmt.Sprintf(
			"The network overfits: since epoch %d its training loss has fallen, while its validation loss has changed by %s. "+
				"best.safetensors keeps that epoch. %s, a higher --weight-decay or fewer epochs help.", best.Epoch, s.SinceBest, moreData)})
	}
	return verdicts
}

func (s *Status) againstMaterial(best Epoch) evaluate.Verdict {
	change := best.AgainstMaterial
	text := fmt.Sprintf("The network %s. That is epoch %d, on %d %s games.", change.Words("material"), best.Epoch, s.ValGames, s.JudgedOn)
	switch {
	case change.Better() && best.ValLoss < s.ConstantLoss:
		return evaluate.Verdict{Good: true, Text: text}
	case change.Better():
		text += " A constant does as well as the network, though, so material is no yardstick here."
	case !s.Finished():
		text += " The run is not over."
	case change.Worse() && best.Moves != nil:
		text += " It needs more games."
	case change.Worse():
		text += " It needs more games, or engine labels."
	default:
		text += " More games, or a larger --val, would tell."
	}
	return evaluate.Verdict{Text: text}
}
