package label

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/engine/internal/jobtest"
	"github.com/chessmill/chessmill/internal/dev/fixture"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/internal/dev/ucitest"
)

// The Python tests compare the lines and WDL with what python-chess reads from Stockfish.

const scriptedWDL = `on uci
id name Scripted 1.0
option name MultiPV type spin default 1 min 1 max 8
option name UCI_ShowWDL type check default false
uciok
`

func TestLinesComeFromTheLastWholeIteration(t *testing.T) {
	list := filepath.Join(t.TempDir(), "positions.csv")
	jobtest.Write(t, list, []byte("fen\nk7/8/8/8/8/8/P7/K7 b\n"))
	source := jobtest.BuildDataset(t, list, func(b *build.Options) { b.Val, b.Test = 0, 0 })
	const whole = `on go
		info depth 4 multipv 1 score cp 10 wdl 100 850 50 nodes 50 pv $1
		info depth 4 multipv 2 score cp 30 wdl 200 790 10 nodes 50 pv $2
		info depth 5 multipv 1 score cp 90 wdl 500 500 0 nodes 90 pv $1
	`
	for name, rest := range map[string]string{
		"no more":        "",
		"an older depth": "info depth 4 multipv 2 score cp 5 nodes 90 pv $2",
		"a bound":        "info depth 5 multipv 2 score cp 5 upperbound nodes 90 pv $2",
		"the same move":  "info depth 5 multipv 2 score cp 5 nodes 90 pv $1",
		"at the limit":   "info depth 5 multipv 2 score cp 5 nodes 300 pv $2",
	} {
		o := newJob(t, source, ucitest.Program(t, scriptedWDL+whole+rest+"\nbestmove $1"))
		o.MultiPV, o.WDL, o.Engines.Workers = 2, true, 1
		mustRun(t, o)
		_, all := jobtest.Batches(t, o.Out)
		b, names := all[dataset.Train][0], encode.Moves()
		got := fmt.Sprint(names[b.Best[0]], " ", int(b.Eval[0]), " ", names[b.LineMoves[0][0]], " ", names[b.LineMoves[0][1]], b.LineEvals[0], b.WDL[0])
		if want := "a8b7 -30 a8b7 a8a7[-0.30 -0.10] [10 790 200]"; got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestAnEngineThatCannotGiveLinesOrWDLIsRefused(t *testing.T) {
	source := jobtest.BuildDataset(t, jobtest.RandomGames(t, board.Start(), 1, 4), nil)
	for _, c := range []struct {
		script  string
		multiPV int
		wdl     bool
		want    string
	}{
		{"on uci\nuciok", 2, false, "no option MultiPV"},
		{"", dataset.AllLines, false, "at most 8 lines"},
		{"", 3, false, "does not report the lines"},
		{"", 0, true, "no option UCI_ShowWDL"},
		{scriptedWDL, 0, true, "reports no wdl"},
	} {
		o := newJob(t, source, ucitest.Program(t, c.script))
		o.MultiPV, o.WDL = c.multiPV, c.wdl
		_, local := Run(t.Context(), o)
		for _, err := range []error{local, planTasks(t.Context(), t.TempDir(), 0, o)} {
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		}
		if left, _ := os.ReadDir(filepath.Dir(o.Out)); len(left) > 0 {
			t.Errorf("%s: %v is left", c.want, left)
		}
	}
}

func TestEveryLegalMoveGetsAScoreHoweverTheJobRuns(t *testing.T) {
	games := jobtest.RandomGames(t, *jobtest.Position(t, "1r2k1r1/pppppppp/8/8/8/8/PPPPPPPP/1R2K1R1 w GBgb - 0 1"), 3, 30)
	source := jobtest.BuildDataset(t, games, func(b *build.Options) { b.Flip, b.FileFormat, b.ChunkSize = true, "parquet", 20 })
	for _, engine := range []string{builtIn, "stockfish"} {
		t.Run("engine="+engine, func(t *testing.T) {
			if engine != builtIn {
				engine = testenv.Program(t, engine)
			}
			job := func() Options {
				o := newJob(t, source, engine)
				// That is too few nodes to reach every move in many positions.
				o.MultiPV, o.WDL, o.Engines.Limits, o.Engines.Workers = dataset.AllLines, engine != builtIn, uci.Limits{Nodes: 150}, 1
				return o
			}
			whole := job()
			mustRun(t, whole)
			checkAllLines(t, whole.Out)
			if engine != builtIn {
				return // it is slow to start for each task
			}

			resumed, staged, work := job(), job(), t.TempDir()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			interrupted := resumed
			interrupted.Progress = func(_ string, done, _ int64) {
				if done > 0 {
					cancel()
				}
			}
			if _, err := Run(ctx, interrupted); !errors.Is(err, context.Canceled) || mustRun(t, resumed).Resumed == 0 {
				t.Fatalf("not resumed after %v", err)
			}
			fixture.Check(t, planTasks(t.Context(), work, 30, staged))
			jobtest.RunStages(t, work)
			jobtest.ExpectSameFiles(t, resumed.Out, whole.Out)
			jobtest.ExpectSameFiles(t, staged.Out, whole.Out)
		})
	}
}

// checkAllLines checks a flipped dataset.
func checkAllLines(t *testing.T, dir string) {
	t.Helper()
	_, all := jobtest.Batches(t, dir)
	for _, batches := range all {
		for _, b := range batches {
			for i, fen := range b.FEN {
				p, moves, evals := jobtest.Position(t, fen), map[board.Move]bool{}, b.LineEvals[i]
				for n, index := range b.LineMoves[i] {
					move, err := encode.DecodeMove(p, index, p.Turn() == board.Black)
					fixture.Check(t, err)
					moves[move] = evals[n] <= evals[max(n-1, 0)]
				}
				for _, move := range p.LegalMoves(nil) {
					if !moves[move] || b.Eval[i] != evals[0] || b.Best[i] != b.LineMoves[i][0] {
						t.Fatalf("%s: %s is missing or out of order in %v, %v", fen, move.UCI(true), b.LineMoves[i], evals)
					}
				}
			}
		}
	}
}
