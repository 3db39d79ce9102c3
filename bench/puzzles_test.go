package bench

import (
	"bytes"
	"encoding/csv"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/dev/testenv"
)

// BenchmarkPuzzles finds the puzzles of the first 200 Lichess games with the
// default settings, and has Stockfish check them afresh.
func BenchmarkPuzzles(b *testing.B) {
	program, games, stockfish := currentProgram(b), fixture.Lichess(b), testenv.Program(b, "stockfish")
	for _, engine := range [][2]string{{"builtin", ""}, {"stockfish", stockfish}} {
		b.Run(engine[0], func(b *testing.B) {
			for b.Loop() {
				dir := b.TempDir()
				seconds := cpuSeconds(runIn(b, dir, program, "puzzles", games, "--max-games", "200", "--workers", "1", "--engine", engine[1]))
				text, err := os.ReadFile(filepath.Join(dir, "puzzles.csv"))
				fixture.Check(b, err)
				rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
				fixture.Check(b, err)
				puzzles := float64(len(rows) - 1)
				b.ReportMetric(puzzles, "puzzles")
				b.ReportMetric(seconds, "cpu-s")
				b.ReportMetric(60*puzzles/seconds, "puzzles/cpu-min")
				b.ReportMetric(100*float64(confirmed(b, stockfish, rows[1:]))/puzzles, "%confirmed")
			}
		})
	}
}

// confirmed counts the puzzles in which a search of 100,000 nodes finds each of
// the solver's moves best by more than 0.3 in winning chances. Two mates in one
// count against a puzzle here, though the rules allow them.
func confirmed(b *testing.B, stockfish string, rows [][]string) (n int) {
	engine, err := uci.Start(b.Context(), uci.Config{Program: stockfish, Options: []uci.Option{{Name: "MultiPV", Value: "2"}}})
	fixture.Check(b, err)
	defer engine.Close()
	for _, row := range rows {
		position, err := board.ParseFEN(row[1])
		fixture.Check(b, err)
		sound := true
		for i, word := range strings.Fields(row[2]) {
			move, err := position.ParseUCI(word)
			fixture.Check(b, err)
			sound = sound && (i%2 == 0 || standsOut(b, engine, position, move))
			position.Play(move)
		}
		if sound {
			n++
		} else {
			b.Log("not confirmed:", row[1], row[2])
		}
	}
	return n
}

func standsOut(b *testing.B, engine *uci.Engine, position board.Position, move board.Move) bool {
	chances := [3]float64{2: -1} // by line; a forced move has no second
	result, err := engine.Search(b.Context(), uci.Request{
		Start: position, Limits: uci.Limits{Nodes: 100_000}, NewGame: true,
		Watch: func(line uci.Line) bool {
			chances[line.MultiPV] = 2/(1+math.Exp(-0.00368208*float64(line.Score))) - 1
			return false
		},
	})
	fixture.Check(b, err)
	return result.Best == move && chances[1]-chances[2] > 0.3
}
