package puzzler

import (
	"bytes"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/engine/puzzle"
	"github.com/chessmill/chessmill/engine/searchjob"
	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/dev/ucitest"
	"github.com/chessmill/chessmill/internal/sys/output"
	"github.com/chessmill/chessmill/internal/sys/stage"
	"github.com/chessmill/chessmill/pgn"
)

func TestMain(m *testing.M) {
	ucitest.MainIfAsked()
	os.Exit(m.Run())
}

// spoil ends a game with the first move that allows a mate, as the sample's are too good.
func spoil(game *pgn.Game) {
	game.Evals, game.Clocks, game.Result = nil, nil, board.NoResult
	for i, position := range game.Positions() {
		for _, blunder := range position.LegalMoves(nil) {
			after := *position
			after.Play(blunder)
			if slices.ContainsFunc(after.LegalMoves(nil), func(m board.Move) bool { return puzzle.Mates(after, m) }) {
				game.Moves = append(game.Moves[:i], blunder)
				return
			}
		}
	}
}

func writeGames(t *testing.T, path string, from, to int) {
	var text []byte
	for _, game := range fixture.Games(t, from, to) {
		spoil(game)
		text = game.AppendPGN(text, nil)
	}
	fixture.Check(t, os.WriteFile(path, text, 0o666))
}

func options(t *testing.T, input string, workers int) Options {
	dir := t.TempDir()
	return Options{
		Inputs: []string{input}, WorkDir: dir, Engines: searchjob.Config{Limits: uci.Limits{Nodes: 4000}, Workers: workers},
		Outputs: Outputs{
			CSV: output.Target{Path: filepath.Join(dir, "p.csv"), Format: ".csv"},
			PGN: output.Target{Path: filepath.Join(dir, "p.pgn"), Format: ".pgn"},
		},
	}
}

func written(t *testing.T, o Options) []byte {
	csv, err := os.ReadFile(o.CSV.Path)
	fixture.Check(t, err)
	games, err := os.ReadFile(o.PGN.Path)
	fixture.Check(t, err)
	return append(csv, games...)
}

// This is short enough for the race detector.
func TestThreadsFindTheSamePuzzles(t *testing.T) {
	input := filepath.Join(t.TempDir(), "games.pgn")
	writeGames(t, input, 0, 6)
	var results [][]byte
	for _, workers := range []int{1, 3} {
		o := options(t, input, workers)
		o.Scale = 1
		summary, err := Find(t.Context(), o)
		if fixture.Check(t, err); summary.Puzzles == 0 {
			t.Fatalf("no puzzle to compare: %+v", summary)
		}
		results = append(results, written(t, o))
	}
	if !bytes.Equal(results[0], results[1]) {
		t.Errorf("one engine:\n%s\nthree:\n%s", results[0], results[1])
	}
}

func TestWorkersInterruptsAndTasksChangeNothing(t *testing.T) {
	const games = 40
	input := filepath.Join(t.TempDir(), "games.pgn")
	writeGames(t, input, 0, games)
	whole := options(t, input, 1)
	summary, err := Find(t.Context(), whole)
	if fixture.Check(t, err); summary.Puzzles < 2 {
		t.Fatalf("too few puzzles to compare: %+v", summary)
	}

	resumed := options(t, input, 3)
	ctx, cancel := context.WithCancel(t.Context())
	resumed.Progress = func(_ string, done, _ int64) {
		if done >= games/3 {
			cancel()
		}
	}
	if _, err := Find(ctx, resumed); err == nil {
		t.Fatal("the job was not interrupted")
	}
	writeGames(t, input, 1, games)
	if _, err := Find(t.Context(), resumed); err == nil || !strings.Contains(err.Error(), "have changed") {
		t.Errorf("with other games: %v", err)
	}
	writeGames(t, input, 0, games)
	again, err := Find(t.Context(), resumed)
	if fixture.Check(t, err); again.Resumed < games/3 || again.Candidates != summary.Candidates {
		t.Errorf("resumed %+v, whole %+v", again, summary)
	}

	staged, dir := options(t, input, 0), filepath.Join(t.TempDir(), "work")
	fixture.Check(t, planTasks(t.Context(), dir, 10, staged))
	work, err := stage.Open(dir)
	fixture.Check(t, err)
	job, err := work.Job()
	fixture.Check(t, err)
	fixture.Check(t, work.RunAll(t.Context(), job, stage.Resources{Threads: 1}, nil))
	for range 2 { // as after a kill at the very end
		_, err = job.Commit(t.Context())
		fixture.Check(t, err)
	}
	if want := written(t, whole); !bytes.Equal(written(t, resumed), want) || !bytes.Equal(written(t, staged), want) {
		t.Errorf("whole:\n%s\nresumed:\n%s\nstaged:\n%s", want, written(t, resumed), written(t, staged))
	}
}

func optionsFor(t *testing.T, games string) Options {
	input := filepath.Join(t.TempDir(), "games.pgn")
	fixture.Check(t, os.WriteFile(input, []byte(games), 0o666))
	return options(t, input, 1)
}

func TestTheDatasetGetsEveryPositionOfALine(t *testing.T) {
	// Black has the puzzle, and leaves its line at the second move.
	o := optionsFor(t, "1. a3 e5 2. e4 Nf6 3. d3 Bc5 4. Bg5 Nc6 5. g3 Nxe4 6. Bxd8 Bxf2+ 7. Ke2 Nxd8 1/2-1/2")
	o.CSV.Force, o.PGN.Force = true, true
	o.Dataset = filepath.Join(t.TempDir(), "shards")
	for _, want := range []int64{3, 0} {
		summary, err := Find(t.Context(), o)
		if fixture.Check(t, err); summary.Rows != want {
			t.Fatalf("%d new rows, want %d", summary.Rows, want)
		}
	}
	got := map[int]board.Score{}
	fixture.Rows(t, o.Dataset, func(rows *dataset.Batch, i int) {
		got[int(rows.Ply[i])] = rows.Eval[i]
	}, dataset.Train, dataset.Val, dataset.Test)
	if want := map[int]board.Score{11: board.MateIn(-2), 12: board.MateIn(-1), 13: board.MateIn(-1)}; !maps.Equal(got, want) {
		t.Errorf("the scores for White are %v, want %v", got, want)
	}
}

func TestALineStaysInItsGamesSplit(t *testing.T) {
	const rest = " e5 2. e4 Nf6 3. d3 Bc5 4. Bg5 Nc6 5. g3 Nxe4 6. Bxd8 Nxd8 1/2-1/2"
	for _, first := range []string{"a3", "a4", "b3", "h3"} {
		o, form := optionsFor(t, "1. "+first+rest), build.Defaults()
		o.Dataset, form.Val, form.Test = filepath.Join(t.TempDir(), "shards"), 0.33, 0.33
		_, err := build.Run(t.Context(), o.Dataset, o.Inputs, form)
		fixture.Check(t, err)
		_, err = Find(t.Context(), o)
		fixture.Check(t, err)
		if rows := fixture.Open(t, o.Dataset).Rows; max(rows[dataset.Train], rows[dataset.Val], rows[dataset.Test]) != 13+3 {
			t.Errorf("after %s, the rows are %v", first, rows)
		}
	}
}

func TestAnEngineThatFails(t *testing.T) {
	const games = "1. d4 *\n\n1. e4 *\n\n[Variant \"Chess960\"]\n[FEN \"rkr5/8/8/8/8/8/8/RKR5 w - - 0 1\"]\n\n1. Ra2 *\n"
	o := optionsFor(t, games)
	o.Engines.Program = ucitest.Program(t, "on go 8/4P3/8\n!exit")
	summary, err := Find(t.Context(), o)
	fixture.Check(t, err)
	if want := (map[string]int64{EngineFault: 1, NoChess960: 1}); !maps.Equal(summary.Games.Skipped, want) || summary.Games.Kept != 1 {
		t.Errorf("got %+v, want %v skipped", summary.Games, want)
	}
	for script, want := range map[string]string{"on go\n!exit": "out of cheese", "on go\nbestmove $1": "without a score"} {
		o := optionsFor(t, games)
		o.Engines.Program, o.Scale = ucitest.Program(t, script), 1
		if _, err := Find(t.Context(), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", script, err, want)
		}
	}
}
