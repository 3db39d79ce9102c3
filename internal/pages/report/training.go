package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train"
	"github.com/chessmill/chessmill/train/evaluate"
)

// Training returns the page of a run, finished or not.
func Training(s *train.Status) *Page {
	page := &Page{Title: "Training run " + input.Stored(s.Dir)}
	state := fmt.Sprintf("%d of %d epochs done", len(s.Epochs), s.Config.Epochs)
	if s.StoppedEarly() {
		state += ", then stopped early for want of a new best"
	}
	if len(s.Epochs) > 0 {
		page.summary(trained(s))
	}
	page.Text(fmt.Sprintf("Network %s: %s. %s", s.Network, state, errorDefinition))
	if len(s.Epochs) > 0 {
		charts := []Chart{lossChart("Loss", s), calibrationChart("Calibration of the latest epoch", s.Calibration)}
		header := []string{"Epoch", "Training loss", "Validation loss", "Against material (95% interval)", "Samples", "Seconds"}
		if s.Epochs[0].Moves != nil {
			charts, header = slices.Insert(charts, 0, movesChart(s)), append(header, "Moves foreseen")
		}
		page.Charts(charts...)
		page.Heading("Epochs")
		page.Table(header, epochRows(s))
	}
	page.Heading("Settings")
	page.Table(nil, settingRows(s))
	return page
}

func trained(s *train.Status) summary {
	best := s.Best()
	if s.JudgedOn == train.OnTrain {
		best.Moves = nil
	}
	opening := learning("the network", best.AgainstMaterial, best.Moves, s.Verdicts())
	switch opening.Use = input.Stored(s.BestPath()); {
	case !s.Finished():
		opening.Next = []step{{"If the run has stopped, go on", command("train --resume", s.Dir)}}
	case opening.Good:
		opening.Next = toPlay(s.BestPath())
	case best.Moves != nil:
		opening.Next = []step{{"Train on more games", command("train --arch human", s.Config.Datasets...) + " more-games.pgn"}}
	default:
		opening.Next = []step{{"Give it more games, or have the built-in engine label these", command("run", s.Config.Datasets...)}}
	}
	return opening
}

func lossChart(title string, s *train.Status) Chart {
	training, validation := Line{Name: "training"}, Line{Name: "validation"}
	for _, e := range s.Epochs {
		training.X, training.Y = append(training.X, float64(e.Epoch)), append(training.Y, e.TrainLoss)
		validation.X, validation.Y = append(validation.X, float64(e.Epoch)), append(validation.Y, e.ValLoss)
	}
	lines := []Line{training, validation}
	if !slices.Equal(s.Config.Heads, []string{model.Value.Name}) && s.Config.Heads != nil {
		lines = lines[1:] // the training loss is then of another kind
	}
	return Chart{
		Title: title, XLabel: "epoch", YLabel: s.Config.Loss, WholeX: true,
		Lines: lines, baselines: []baseline{{"material", s.MaterialLoss}, {"constant", s.ConstantLoss}},
	}
}

func movesChart(s *train.Status) Chart {
	line := Line{Name: "validation"}
	for _, e := range s.Epochs {
		line.X, line.Y = append(line.X, float64(e.Epoch)), append(line.Y, 100*e.Moves.Top1)
	}
	return Chart{Title: "Moves foreseen", XLabel: "epoch", YLabel: "%", WholeX: true, Lines: []Line{line}}
}

var perfect = Line{Name: "perfect", X: []float64{0, 1}, Y: []float64{0, 1}, Reference: true}

func binsLine(name string, bins []evaluate.Bin) Line {
	line := Line{Name: name}
	for _, bin := range bins {
		line.X, line.Y = append(line.X, bin.Score), append(line.Y, bin.Target)
	}
	return line
}

func calibrationChart(title string, bins []evaluate.Bin) Chart {
	return Chart{Title: title, XLabel: "predicted score", YLabel: "mean target", Lines: []Line{binsLine("network", bins), perfect}}
}

func epochRows(s *train.Status) [][]string {
	var rows [][]string
	best := s.Best().Epoch
	for _, e := range s.Epochs {
		name := fmt.Sprint(e.Epoch)
		if e.Epoch == best {
			name += " (best)"
		}
		row := []string{
			name, fmt.Sprintf("%.5f", e.TrainLoss), fmt.Sprintf("%.5f", e.ValLoss), e.AgainstMaterial.String(),
			Thousands(e.Samples), fmt.Sprintf("%.1f", e.TrainSeconds),
		}
		if e.Moves != nil {
			row = append(row, percent(e.Moves.Top1))
		}
		rows = append(rows, row)
	}
	return rows
}

func settingRows(s *train.Status) [][]string {
	c := s.Config
	var datasets []string
	for _, dir := range c.Datasets {
		datasets = append(datasets, input.Stored(dir))
	}
	rows := [][]string{
		{"Datasets", strings.Join(datasets, ", ")},
		{"Network", fmt.Sprintf("%s, %s, fed %s, view %s, heads %s", s.Network, c.Activation, strings.Join(c.Features, ", "), c.View, strings.Join(c.Heads, ", "))},
		{"Optimiser", fmt.Sprintf("%s, rate %g, %s schedule, weight decay %g, batches of %d", c.Optimizer, c.LearningRate, c.Schedule, c.WeightDecay, c.BatchSize)},
		{"Target", fmt.Sprintf("eval weight %g, eval scale %g, loss %s", c.EvalWeight, c.EvalScale, c.Loss)},
		{"Samples", fmt.Sprintf("%s an epoch, mined weight %g, mirror %t, seed %d", Thousands(s.Samples), c.MinedWeight, c.Mirror, c.Seed)},
		{"Validation", fmt.Sprintf("%s %s rows; material %.5f, constant %.5f", Thousands(s.ValRows), s.JudgedOn, s.MaterialLoss, s.ConstantLoss)},
		{"Back end", c.Backend + ", " + c.Precision},
	}
	if len(c.Weights) > 0 {
		rows = append(rows, []string{"Weights of the inputs", strings.Trim(fmt.Sprint(c.Weights), "[]")})
	}
	for _, choice := range s.Choices {
		rows = append(rows, []string{"Chosen", choice})
	}
	if c.Clip > 0 {
		rows = append(rows, []string{"Clip", fmt.Sprintf("weights within ±%g", c.Clip)})
	}
	if c.EvalWeightEnd != nil {
		rows = append(rows, []string{"Eval weight at the end", fmt.Sprintf("%g, which validation has throughout", *c.EvalWeightEnd)})
	}
	if c.Init != "" {
		rows = append(rows, []string{"Started from", input.Stored(c.Init)})
	}
	return rows
}
