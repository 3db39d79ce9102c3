package report

import (
	"fmt"
	"strings"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/internal/formats/sample"
	"github.com/chessmill/chessmill/internal/loop"
	"github.com/chessmill/chessmill/internal/sys/pathname"
	"github.com/chessmill/chessmill/train/evaluate"
)

const loopDiagrams = 8

// Loop shows the rounds of a run.
type Loop struct {
	*loop.Result
	Finds Finds
}

// Verdicts says in words how the best network does, and what the later rounds added.
func (l *Loop) Verdicts() []evaluate.Verdict {
	return append(l.Rounds[l.Best].Test.Verdicts(l.subject()), l.verdictsOnRounds()...)
}

func (l *Loop) subject() string { return fmt.Sprint("the network of round ", l.Best) }

func (l *Loop) verdictsOnRounds() (verdicts []evaluate.Verdict) {
	last := len(l.Rounds) - 1
	if change := l.Rounds[last].Test.Target.NetworkByGame.Against(l.Rounds[0].Test.Target.NetworkByGame); last > 0 && change != nil {
		verdicts = append(verdicts, evaluate.Verdict{
			Good: change.Better(),
			Text: fmt.Sprintf("After %s and further training, round %d %s.", l.additions(), last, change.Words("round 0")),
		})
	}
	return append(verdicts, evaluate.Verdict{Good: true, Text: l.comparison()})
}

func (l *Loop) labelledLater() bool { return l.Labelled != nil && !l.LabelledFirst }

func (l *Loop) additions() string {
	if l.labelledLater() {
		return fmt.Sprintf("labels for %s rows from %s, mining", Thousands(l.Labelled.Labelled), l.Labelled.Engine.Name)
	}
	return "mining"
}

// comparison says what the rounds learnt from, and what judges them.
func (l *Loop) comparison() string {
	switch {
	case l.Withheld:
		return "Round 0 learnt from the sample's results alone. No round learnt from Stockfish's scores, which judge them all."
	case l.LabelledFirst:
		return "The errors are against the labels of " + l.Labelled.Engine.Name + " and those of the input."
	}
	return "The errors are against the input's own results and scores, never against labels that the run added."
}

// Table returns the header and the rows of the comparison of the rounds.
func (l *Loop) Table() (header []string, rows [][]string) {
	errors := func(e *evaluate.Evaluation, of func(evaluate.Losses) float64) (cells []string) {
		for _, losses := range []evaluate.Losses{e.Target, e.Evals, e.Results} {
			cells = append(cells, errorCell(losses, of))
		}
		return cells
	}
	for i, round := range l.Rounds {
		rows = append(rows, append([]string{fmt.Sprint("round ", i), Thousands(round.Mined.Rows), fmt.Sprintf("%.5f", round.ValError)},
			errors(round.Test, func(l evaluate.Losses) float64 { return l.Network })...))
	}
	best := l.Rounds[l.Best]
	rows = append(rows,
		append([]string{"material", "", ""}, errors(best.Test, func(l evaluate.Losses) float64 { return l.Material })...),
		append([]string{"constant", "", ""}, errors(best.Test, func(l evaluate.Losses) float64 { return l.Constant })...))
	return []string{"", "Rows mined", "Validation error", "Test error", "on evals", "on results"}, rows
}

// Page returns the report of the rounds so far.
func (l *Loop) Page() *Page {
	page, best := &Page{Title: "From games to a network: " + pathname.Stored(string(l.Folder))}, l.Rounds[l.Best]
	rows, inputs := l.Data.Rows, strings.Join(l.Inputs, ", ")
	if inputs == "" {
		inputs = "The " + sample.Name + " of engine games"
	}
	s := evaluated(l.subject(), best.Test)
	s.Lead = strings.Replace(s.Lead, fmt.Sprint(" of round ", l.Best), "", 1)
	if s.Use, s.Next = pathname.Stored(l.BestPath()), toPlay(l.BestPath()); !s.Good {
		s.Next = []step{{"Give it more games", command("run", l.Inputs...) + " more-games.pgn"}}
	}
	s.Next = append(s.Next, step{"See where it goes wrong", command("evaluate --html errors.html --model", l.BestPath(), l.DatasetPath())})
	page.summary(s)
	page.Text(errorDefinition)
	page.Heading("Rounds")
	page.Text(fmt.Sprintf("%s: %s games gave %s training, %s validation and %s test rows. The network is %s.", inputs,
		Thousands(l.Data.Games.Kept), Thousands(rows[dataset.Train]), Thousands(rows[dataset.Val]), Thousands(rows[dataset.Test]), best.Training.Network))
	for _, verdict := range l.verdictsOnRounds() {
		page.Text(verdict.Text)
	}
	page.Table(l.Table())
	page.Heading("Training")
	page.Text("A round's losses are against its own labels, so the charts cannot be compared with each other. The table above can.")
	var charts []Chart
	for i, round := range l.Rounds {
		charts = append(charts, lossChart(fmt.Sprint("Round ", i), round.Training))
	}
	page.Charts(append(charts, calibrationChart(fmt.Sprintf("Calibration on the %s rows", best.Test.Split), best.Test.Calibration))...)
	if len(l.Rounds) > 1 {
		l.addMining(page)
	}
	page.Heading("Settings of round 0")
	page.Table(nil, settingRows(l.Rounds[0].Training))
	return page
}

func (l *Loop) addMining(page *Page) {
	var rows [][]string
	var kept int64
	for i, round := range l.Rounds[1:] {
		s := round.Mined
		kept += s.Kept
		rows = append(rows, []string{
			fmt.Sprint("round ", i+1), Thousands(s.Games.Kept), Thousands(s.Engine.Searches),
			Thousands(s.Kept - s.Disagreements), Thousands(s.Disagreements), fmt.Sprintf("%.1f", s.Engine.Seconds),
		})
	}
	page.Heading("Mining with " + l.Rounds[1].Mined.Engine.Name)
	page.Table([]string{"", "Games", "Searches", "One good move", "Network wrong", "Seconds"}, rows)
	var spread []Diagram
	for all, i := l.Finds.diagrams, 0; i < min(loopDiagrams, len(all)); i++ {
		spread = append(spread, all[i*len(all)/min(loopDiagrams, len(all))])
	}
	addFinds(page, spread, kept)
}
