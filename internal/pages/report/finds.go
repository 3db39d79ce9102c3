package report

import (
	"fmt"
	"strings"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/mine"
	"github.com/chessmill/chessmill/internal/pages/diagram"
)

// maxFinds keeps the page to a few megabytes.
const maxFinds = 2000

// Finds collects the miner's positions for a page.
type Finds struct{ diagrams []Diagram }

// Add adds a position, unless the page is full.
func (f *Finds) Add(find *mine.Find) {
	if len(f.diagrams) == maxFinds {
		return
	}
	p, played := &find.Position, find.Game.Moves[find.Played]
	number := fmt.Sprint(p.MoveNumber(), [2]string{". ", "... "}[p.Turn()])
	caption := []string{
		fmt.Sprintf("Best %s, second best %s, at depth %d", scoreWords(find.Best), scoreWords(find.Second), find.Depth),
		"Line: " + number + strings.Join(find.Line(), " "),
		"Played: " + number + p.SAN(played),
	}
	if find.Disagreement != 0 {
		caption = append(caption, fmt.Sprintf("The network's expected score is off by %+.2f", find.Disagreement))
	}
	if played == find.PV[0] {
		played = board.NoMove
	}
	f.diagrams = append(f.diagrams, Diagram{
		Board:   diagram.Of(p, find.PV[0], played),
		Title:   fmt.Sprintf("%s to move: %s", p.Turn(), p.SAN(find.PV[0])),
		Caption: append(caption, find.Origin(), p.FEN()),
	})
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

// Page returns the page of a finished job.
func (f *Finds) Page(s mine.Summary) *Page {
	page := &Page{Title: "Mined positions"}
	page.Text(fmt.Sprintf("Kept: %s of %s positions from %s games. Engine: %s.",
		Thousands(s.Kept), Thousands(s.Positions), Thousands(s.Games.Kept), s.Engine.Name))
	addFinds(page, f.diagrams, s.Kept)
	return page
}

func addFinds(page *Page, diagrams []Diagram, kept int64) {
	if len(diagrams) == 0 {
		return
	}
	text := "Scores are in pawns for the side to move. The arrow is the best move; a faint one is the move played, where it differs."
	if int64(len(diagrams)) < kept {
		text += fmt.Sprintf(" Only %s are shown; the EPD file has them all.", Thousands(len(diagrams)))
	}
	page.Text(text)
	page.Boards(diagrams...)
}
