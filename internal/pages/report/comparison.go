package report

import (
	"fmt"
	"slices"

	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/train/compare"
	"github.com/chessmill/chessmill/train/evaluate"
)

// ComparedCurves is how many models a chart can tell apart by colour.
const ComparedCurves = len(palette)

func comparedLabels(c *compare.Comparison) []compare.Label {
	if slices.ContainsFunc(c.Models, func(m *compare.Model) bool { return m.Errors[compare.Moves].Rows > 0 }) {
		return []compare.Label{compare.Results, compare.Evals, compare.Moves}
	}
	return []compare.Label{compare.Results, compare.Evals}
}

// Comparison returns the page of a ranking.
func Comparison(c *compare.Comparison) *Page {
	shown := *c
	shown.Models = nil
	for _, m := range c.Models {
		m := *m
		m.Name, m.Checkpoint = input.Stored(m.Name), input.Stored(m.Checkpoint)
		shown.Models = append(shown.Models, &m)
	}
	c = &shown
	page := &Page{Title: "Networks compared on " + input.Stored(c.Dataset)}
	best := c.Models[0]
	s := summary{Good: true, Lead: best.Name + " is the best.", Use: best.Checkpoint, Next: toPlay(best.Checkpoint)}
	if own := best.Errors[c.By]; c.By != compare.Moves {
		s.Good, s.Detail = own.AgainstMaterial.Better(), fmt.Sprintf("On %s it %s.", c.By, own.AgainstMaterial.Words("material"))
	}
	if len(c.Models) > 1 {
		second := c.Models[1]
		s.Next[1] = step{"Have it play the second", command("match", best.Checkpoint, second.Checkpoint)}
		if !second.Errors[c.By].NetworkByGame.Against(best.Errors[c.By].NetworkByGame).Worse() {
			s.Lead = best.Name + " is first, but cannot be told from the second."
		}
	}
	page.summary(s)
	page.Text(RankingSummary(c))
	if c.Note != "" {
		page.Verdict(false, c.Note)
	}
	table := RankingTable(c)
	page.Table(table[0], table[1:])

	page.Heading("Curves")
	page.Text(fmt.Sprintf("Each point is a checkpoint, scored on the same rows, of one of the best %d models. A single checkpoint is a dashed line.", ComparedCurves))
	var charts []Chart
	for _, label := range comparedLabels(c) {
		if !slices.ContainsFunc(c.Models, func(m *compare.Model) bool { return m.Errors[label].Rows == 0 }) {
			charts = append(charts, curvesChart(c, label))
		}
	}
	page.Charts(charts...)
	if table := SettingsTable(c); table != nil {
		page.Heading("Settings that differ")
		page.Table(table[0], table[1:])
	}
	return page
}

// RankingSummary says what the ranking's figures are.
func RankingSummary(c *compare.Comparison) string {
	errors := c.Models[0].Errors
	return fmt.Sprintf("Mean squared errors on %s rows, ranked by %s: %s rows have a result, and %s an eval, taken at the scale %g.",
		c.Split, c.By, Thousands(errors[compare.Results].Rows), Thousands(errors[compare.Evals].Rows), compare.EvalScale)
}

// RankingTable returns a header, a row for each model, and the baselines.
func RankingTable(c *compare.Comparison) [][]string {
	table, best := [][]string{{"Model", "Results", "Evals", "Behind the first (95% interval)"}}, c.Models[0].Errors
	if len(comparedLabels(c)) > 2 {
		table[0] = slices.Insert(table[0], 3, "Moves (log loss)")
	}
	add := func(name string, errors compare.Errors, of func(evaluate.Losses) float64, byGame evaluate.GameSums) {
		row := []string{name}
		for _, label := range comparedLabels(c) {
			row = append(row, errorCell(errors[label], of))
		}
		table = append(table, append(row, byGame.Against(best[c.By].NetworkByGame).String()))
	}
	for i, m := range c.Models {
		add(rankedName(i, m.Name), m.Errors, func(l evaluate.Losses) float64 { return l.Network }, m.Errors[c.By].NetworkByGame)
	}
	baselines := compare.Errors{compare.Results: best[compare.Results], compare.Evals: best[compare.Evals]}
	add("material", baselines, func(l evaluate.Losses) float64 { return l.Material }, best[c.By].MaterialByGame)
	add("constant", baselines, func(l evaluate.Losses) float64 { return l.Constant }, best[c.By].ConstantByGame)
	table[1][len(table[1])-1] = ""
	return table
}

// SettingsTable returns a header and the settings that differ, or nil if none does.
func SettingsTable(c *compare.Comparison) [][]string {
	if c.Settings == nil {
		return nil
	}
	header := []string{"Setting"}
	for i, m := range c.Models {
		header = append(header, rankedName(i, m.Name))
	}
	return slices.Concat([][]string{header}, c.Settings)
}

func rankedName(i int, name string) string { return fmt.Sprintf("%d. %s", i+1, name) }

func curvesChart(c *compare.Comparison, label compare.Label) Chart {
	chart := Chart{Title: "Against " + string(label), XLabel: "millions of samples", YLabel: "mean squared error"}
	models, longest := c.Models[:min(len(c.Models), ComparedCurves)], 0.0
	for i, m := range models {
		line := Line{Name: rankedName(i, ending(m.Name, 30))}
		for _, point := range m.Curve {
			millions := float64(point.Samples) / 1e6
			line.X, line.Y, longest = append(line.X, millions), append(line.Y, point.Errors[label].Network), max(longest, millions)
		}
		chart.Lines = append(chart.Lines, line)
	}
	if longest == 0 {
		longest = 1
	}
	for i, m := range models {
		if line, y := &chart.Lines[i], m.Errors[label].Network; m.Curve == nil {
			line.X, line.Y, line.Reference = []float64{0, longest}, []float64{y, y}, true
		}
	}
	if chart.baselines = []baseline{{"material", models[0].Errors[label].Material}}; label == compare.Moves {
		chart.YLabel, chart.baselines = "log loss", nil
	}
	return chart
}

// ending cuts a path to its last n characters.
func ending(path string, n int) string {
	if runes := []rune(path); len(runes) > n {
		return "…" + string(runes[len(runes)-n+1:])
	}
	return path
}
