package report

import (
	"cmp"
	"fmt"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/pages/diagram"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/train/evaluate"
)

// Evaluation returns the page of the errors of a subject, such as "the network".
// An engine has no checkpoint.
func Evaluation(title, subject, checkpoint string, e *evaluate.Evaluation) *Page {
	page, s := &Page{Title: title}, evaluated(subject, e)
	if s.Use = input.Stored(checkpoint); checkpoint != "" {
		if s.Next = toPlay(checkpoint); !s.Good {
			s.Next = []step{{"Train on more games, with the built-in engine's labels", "chessmill run more-games.pgn"}}
		}
	}
	page.summary(s)
	page.Text(errorDefinition)
	table := ErrorTable(e)
	page.Table(table[0], table[1:])

	phases := Chart{Title: "Error by phase", YLabel: "mean squared error"}
	for _, phase := range e.Phases {
		phases.Bars = append(phases.Bars, Bar{phase.Name, phase.Target.Network})
	}
	charts := []Chart{phases, calibrationChart("Calibration", e.Calibration)}
	if e.WDL != nil {
		charts = append(charts, outcomesChart(e.WDL))
	}
	page.Charts(charts...)
	if e.Moves != nil {
		page.Heading("Moves")
		page.Text("How often the move that was played was the first choice, or among the first three. The ratings are the mover's.")
		table := MoveTable(e.Moves)
		page.Table(table[0], table[1:])
	}

	if len(e.Worst) > 0 {
		page.Heading("Worst positions")
		page.Text("Scores are White's, from 0 to 1. The results of games lost on time are left out.")
		page.Boards(missDiagrams(e.Worst)...)
	}
	return page
}

func evaluated(subject string, e *evaluate.Evaluation) summary {
	judge := cmp.Or(e.Sample, e)
	var moves *evaluate.MoveFigures
	if judge.Moves != nil && judge.Games > 0 {
		moves = &judge.Moves.MoveFigures
	}
	return learning(subject, judge.AgainstMaterial, moves, e.Verdicts(subject))
}

// ErrorTable returns a header, then a row for each kind of label and each of its phases.
func ErrorTable(e *evaluate.Evaluation) [][]string {
	table := [][]string{{"Against", "Rows", "Network", "Material", "Constant", "Against material (95% interval)"}}
	if e.Target.Ratings > 0 {
		table[0] = append(table[0], "Material and ratings")
	}
	add := func(kind string, of func(evaluate.Errors) evaluate.Losses) {
		for _, phase := range append([]evaluate.Phase{{Name: "all", Errors: e.Errors}}, e.Phases...) {
			if l := of(phase.Errors); l.Rows > 0 {
				row := []string{
					kind + ", " + phase.Name, Thousands(l.Rows), fmt.Sprintf("%.5f", l.Network),
					fmt.Sprintf("%.5f", l.Material), fmt.Sprintf("%.5f", l.Constant), l.AgainstMaterial.String(),
				}
				if e.Target.Ratings > 0 {
					row = append(row, fmt.Sprintf("%.5f", l.Ratings))
				}
				table = append(table, row)
			}
		}
	}
	if e.Results.Rows > 0 && (e.Evals.Rows > 0 || e.Target.Rows != e.Results.Rows) { // the target leaves out losses on time
		add("target", func(e evaluate.Errors) evaluate.Losses { return e.Target })
	}
	add("results", func(e evaluate.Errors) evaluate.Losses { return e.Results })
	add("evals", func(e evaluate.Errors) evaluate.Losses { return e.Evals })
	return table
}

// errorCell returns one of the losses, or a dash if there are no rows.
func errorCell(losses evaluate.Losses, of func(evaluate.Losses) float64) string {
	if losses.Rows == 0 {
		return "-"
	}
	return fmt.Sprintf("%.5f", of(losses))
}

func missDiagrams(misses []evaluate.Miss) []Diagram {
	var diagrams []Diagram
	for _, miss := range misses {
		position, err := board.ParseFEN(miss.FEN)
		if err != nil {
			continue
		}
		labels := fmt.Sprintf("%s to move; result %s", position.Turn(), miss.Result)
		if miss.Eval != "" {
			labels += "; eval " + miss.Eval
		}
		diagrams = append(diagrams, Diagram{
			Board:   diagram.Of(&position),
			Title:   fmt.Sprintf("Network %.2f, target %.2f", miss.Score, miss.Target),
			Caption: append([]string{labels, miss.FEN}, origin(miss.White, miss.Black, miss.File, miss.Line)...),
		})
	}
	return diagrams
}

// origin returns the lines of a caption that say where a position comes from.
func origin(white, black, file string, line int64) []string {
	var lines []string
	if white != "" || black != "" {
		lines = append(lines, white+" – "+black)
	}
	if file != "" {
		lines = append(lines, fmt.Sprintf("%s, line %d", input.Stored(file), line))
	}
	return lines
}

// Puzzles returns the page of a network's puzzle results.
func Puzzles(title string, r *evaluate.PuzzleResult) *Page {
	page := &Page{Title: title}
	page.Text("A network plays, with no search, the move after which it scores best, or its likeliest if it has a move head; an engine plays its own. A puzzle is solved if all its moves are right.")
	table := PuzzleTable(r)
	page.Table(table[0], table[1:])
	first, solved := Chart{Title: "First move right", YLabel: "%"}, Chart{Title: "Solved", YLabel: "%"}
	for i, band := range r.Bands {
		first.Bars = append(first.Bars, Bar{table[1+i][0], 100 * band.FirstMoveShare})
		solved.Bars = append(solved.Bars, Bar{table[1+i][0], 100 * band.SolvedShare})
	}
	page.Charts(first, solved)
	if themes := ThemeTable(r); len(themes) > 1 {
		page.Table(themes[0], themes[1:])
	}
	return page
}

// PuzzleTable returns a header, a row for each rating band, and the sum.
func PuzzleTable(r *evaluate.PuzzleResult) [][]string {
	table := puzzleHeader("Rating")
	for _, band := range r.Bands {
		table = append(table, puzzleRow(bandName(band.From, band.To), band.PuzzleCounts))
	}
	return append(table, puzzleRow("all", r.PuzzleCounts))
}

// ThemeTable returns a header, and a row for each theme.
func ThemeTable(r *evaluate.PuzzleResult) [][]string {
	table := puzzleHeader("Theme")
	for _, theme := range r.Themes {
		table = append(table, puzzleRow(theme.Name, theme.PuzzleCounts))
	}
	return table
}

func puzzleHeader(first string) [][]string {
	return [][]string{{first, "Puzzles", "First move right", "Solved"}}
}

func puzzleRow(name string, c evaluate.PuzzleCounts) []string {
	return []string{name, Thousands(c.Puzzles), percent(c.FirstMoveShare), percent(c.SolvedShare)}
}
