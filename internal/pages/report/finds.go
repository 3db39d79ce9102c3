package report

import (
	"fmt"
	"slices"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/mine"
	"github.com/chessmill/chessmill/engine/puzzle"
	"github.com/chessmill/chessmill/internal/pages/diagram"
	"github.com/chessmill/chessmill/internal/pages/solve"
)

// clearLead is the centipawns by which a move must beat the next for a page to ask for it.
const clearLead = 150

// Finds collects the miner's positions for a page.
type Finds struct {
	diagrams []Diagram // with their answers, for the report of a run
	problems solve.Page
}

// Add adds a position, unless the page is full.
func (f *Finds) Add(find *mine.Find) {
	if len(f.diagrams) == solve.MaxProblems {
		return
	}
	p, best, played := &find.Position, find.PV[0], find.Game.Moves[find.Played]
	problem := solve.Problem{
		Start: *p, Line: []board.Move{best}, Origin: solve.Origin(find.Game), URL: puzzle.GameURL(find.Game, p),
		Notes: []string{
			fmt.Sprintf("Best %s, second best %s, at depth %d", scoreWords(find.Best), scoreWords(find.Second), find.Depth),
			"Line: " + puzzle.Movetext(*p, find.PV...),
			"Played: " + puzzle.Movetext(*p, played),
		},
	}
	if find.Played > 0 {
		problem.LastMove = find.Game.Moves[find.Played-1]
	}
	if find.Disagreement != 0 {
		problem.Notes = append(problem.Notes, fmt.Sprintf("The network's expected score is off by %+.2f", find.Disagreement))
		problem.Open = find.Second == board.NoScore || int(find.Best)-int(find.Second) < clearLead
	}
	caption := slices.Concat(problem.Notes, []string{problem.Origin, p.FEN()})
	problem.Notes = append(problem.Notes, p.FEN())
	f.problems.Add(problem)

	if played == best {
		played = board.NoMove
	}
	shown := diagram.Of(p, best, played)
	shown.Bottom = p.Turn()
	f.diagrams = append(f.diagrams, Diagram{shown, fmt.Sprintf("%s to move: %s", p.Turn(), p.SAN(best)), caption})
}

func scoreWords(score board.Score) string {
	switch moves, mates := score.MateMoves(); {
	case score == board.NoScore:
		return "unknown"
	case !mates:
		return fmt.Sprintf("%+.2f", float64(score)/100)
	case moves > 0:
		return fmt.Sprint("mate in ", moves)
	default:
		return fmt.Sprint("mated in ", -moves)
	}
}

// Page returns the page of a finished job, on which its finds can be solved.
func (f *Finds) Page(s mine.Summary) *solve.Page {
	page := f.problems
	page.Title = "Mined positions"
	page.Intro = fmt.Sprintf("Kept: %s of %s positions from %s games. Engine: %s. Scores are in pawns for the side to move.",
		Thousands(s.Kept), Thousands(s.Positions), Thousands(s.Games.Kept), s.Engine.Name) + leftOut(len(f.diagrams), s.Kept)
	return &page
}

func leftOut(shown int, kept int64) string {
	if int64(shown) >= kept {
		return ""
	}
	return fmt.Sprintf(" Only %s are shown; the EPD file has them all.", Thousands(shown))
}

func addFinds(page *Page, diagrams []Diagram, kept int64) {
	if len(diagrams) == 0 {
		return
	}
	page.Text("Scores are in pawns for the side to move. The arrow is the best move; a faint one is the move played, where it differs." +
		leftOut(len(diagrams), kept))
	page.Boards(diagrams...)
}
