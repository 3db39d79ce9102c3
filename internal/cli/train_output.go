package cli

import (
	"fmt"
	"io"
	"path/filepath"

	"github.com/chessmill/chessmill/train"
	"github.com/chessmill/chessmill/train/evaluate"
)

func trainReportPath(status *train.Status) string { return filepath.Join(status.Dir, "report.html") }

func (j *trainJob) printStart(s *train.Status) {
	c := s.Config
	for _, choice := range s.Choices {
		j.notef("%s", choice)
	}
	j.notef("training %s in %s: %s samples an epoch, %s, rate %g, weight decay %g",
		s.Network, s.Dir, thousands(s.Samples), c.Optimizer, c.LearningRate, c.WeightDecay)
	if s.JudgedOn != train.OnVal {
		j.notef("validating on %s rows, as %s", s.JudgedOn, s.LeftOut)
	}
	if s.Device != "" {
		j.notef("PyTorch takes the steps, on %s", s.Device)
	}
	if done := len(s.Epochs); done > 0 {
		j.notef("resuming with %d of %d epochs done", done, c.Epochs)
	}
}

func (j *trainJob) printEpoch(e train.Epoch) {
	moves := ""
	if e.Moves != nil {
		moves = fmt.Sprintf(" moves %.1f%% (log loss %.4f),", 100*e.Moves.Top1, *e.Moves.LogLoss)
	}
	j.notef("epoch %d: train %.5f, val %.5f (material %.5f, constant %.5f),%s %s samples/s",
		e.Epoch, e.TrainLoss, e.ValLoss, e.MaterialLoss, e.ConstantLoss, moves, thousands(int64(float64(e.Samples)/max(e.TrainSeconds, 1e-6))))
}

// trainResult is what train --json prints.
type trainResult struct {
	Run          string             `json:"run"`
	Network      string             `json:"network"`
	Best         string             `json:"best"`
	Report       string             `json:"report"`
	Epochs       int                `json:"epochs"`
	StoppedEarly bool               `json:"stopped_early"`
	BestEpoch    int                `json:"best_epoch"`
	ValRows      int                `json:"val_rows"`
	ValLoss      float64            `json:"val_loss"` // of the best epoch
	ConstantLoss float64            `json:"constant_loss"`
	MaterialLoss float64            `json:"material_loss"`
	Verdicts     []evaluate.Verdict `json:"verdicts"`
	JudgedOn     train.Judge        `json:"judged_on"`
	// AgainstMaterial is on the datasets' own val games, and OnSample on the built-in sample's.
	AgainstMaterial *evaluate.Change      `json:"against_material"`
	OnSample        *evaluate.Change      `json:"against_material_on_sample,omitempty"`
	AgainstRatings  *evaluate.Change      `json:"against_ratings,omitempty"`
	Moves           *evaluate.MoveFigures `json:"moves,omitempty"`
}

func trainResultOf(s *train.Status) trainResult {
	result := trainResult{
		Run: s.Dir, Network: s.Network, Best: s.BestPath(), Report: trainReportPath(s),
		Epochs: len(s.Epochs), StoppedEarly: s.StoppedEarly(), BestEpoch: s.Best().Epoch,
		ValRows: s.ValRows, ValLoss: s.Best().ValLoss, ConstantLoss: s.ConstantLoss, MaterialLoss: s.MaterialLoss,
		Verdicts: s.Verdicts(), JudgedOn: s.JudgedOn, AgainstMaterial: s.Best().AgainstMaterial, AgainstRatings: s.Best().AgainstRatings, Moves: s.Best().Moves,
	}
	if s.JudgedOn == train.OnSample {
		result.AgainstMaterial, result.OnSample = nil, result.AgainstMaterial
	}
	return result
}

func printTrainResult(w io.Writer, s *train.Status) {
	if s.StoppedEarly() {
		fmt.Fprintf(w, "Stopped early after %d of %d epochs: no new best since epoch %d.\n", len(s.Epochs), s.Config.Epochs, s.Best().Epoch)
	}
	for _, verdict := range s.Verdicts() {
		fmt.Fprintln(w, verdict.Text)
	}
	fmt.Fprintf(w, "network: %s\nreport:  %s\n", s.BestPath(), trainReportPath(s))
}
