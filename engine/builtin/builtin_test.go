package builtin

import (
	"encoding/csv"
	"regexp"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/search"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/internal/sys/output"
)

func TestTheNetworkIsSmallAndKnowsChess(t *testing.T) {
	if len(weights) > 2_000_000 {
		t.Errorf("it has %d bytes", len(weights))
	}
	for fen, want := range map[string][2]int{
		board.StartFEN: {0, 80},
		"rnb1kbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR b KQkq - 0 1": {-3000, -500},
		"8/5k2/8/8/8/2K5/1PP5/8 w - - 0 1":                         {150, 3000},
	} {
		position, err := board.ParseFEN(fen)
		if got := Evaluation().Evaluate(&position); err != nil || got < want[0] || got > want[1] {
			t.Errorf("%s scores %d (%v), want %v", fen, got, err, want)
		}
	}
}

// The first pass of puzzles has 2,000 nodes. Pruning that wins games can hide such mates from it.
func TestAShortSearchSeesLongMates(t *testing.T) {
	file, err := output.Open(testenv.Shared(t, "data", "labels", "lichess-puzzles.csv.zst"))
	fixture.Check(t, err)
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	fixture.Check(t, err)
	engine, long := search.New(search.Options{Evaluation: Evaluation}), regexp.MustCompile("mateIn[3-5]")
	mates, seen := 0, 0
	for _, row := range rows {
		fen, moves, themes := row[1], strings.Fields(row[2]), row[7]
		if !long.MatchString(themes) {
			continue
		}
		start, err := board.ParseFEN(fen)
		fixture.Check(t, err)
		blunder, err := start.ParseUCI(moves[0])
		fixture.Check(t, err)
		engine.Clear()
		result := engine.Search(t.Context(), search.Request{Start: start, Moves: []board.Move{blunder}, Nodes: 2000})
		if _, ok := result.Lines[0].Score.MateMoves(); ok {
			seen++
		}
		mates++
	}
	if mates < 300 || seen < mates*9/10 {
		t.Errorf("it sees %d of %d mates in three moves or more", seen, mates)
	}
}
