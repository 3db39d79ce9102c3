package report

import (
	"fmt"

	"github.com/chessmill/chessmill/train/evaluate"
)

// MoveTable returns a header, and a row for all moves, for each phase and for each band of the mover's rating.
func MoveTable(m *evaluate.Moves) [][]string {
	table := [][]string{{"Moves", "Rows", "Top 1", "Top 3", "Log loss"}}
	add := func(name string, f evaluate.MoveFigures) {
		row := []string{name, Thousands(f.Rows), percent(f.Top1), "-", "-"}
		if f.LogLoss != nil {
			row[3], row[4] = percent(*f.Top3), fmt.Sprintf("%.4f", *f.LogLoss)
		}
		if f.Rows > 0 {
			table = append(table, row)
		}
	}
	add("all", m.MoveFigures)
	for _, phase := range m.ByPhase {
		add(phase.Name, phase.MoveFigures)
	}
	for _, band := range m.ByRating {
		add(bandName(band.From, band.To), band.MoveFigures)
	}
	return table
}

func bandName(from, to int) string {
	if to == 0 {
		return "unrated"
	}
	return fmt.Sprintf("%d-%d", from, to)
}

func outcomesChart(o *evaluate.Outcomes) Chart {
	chart := Chart{Title: "Calibration of the three outcomes", XLabel: "predicted chance", YLabel: "share that ended so"}
	for k, name := range []string{"win", "draw", "loss"} {
		chart.Lines = append(chart.Lines, binsLine(name, o.Calibration[k]))
	}
	chart.Lines = append(chart.Lines, perfect)
	return chart
}
