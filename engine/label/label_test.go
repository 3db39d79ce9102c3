package label

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/engine/internal/jobtest"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/sys/stage"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/engine/search"
	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/internal/dev/ucitest"
)

func TestMain(m *testing.M) {
	ucitest.MainIfAsked()
	os.Exit(m.Run())
}

const builtIn = ""

func newJob(t *testing.T, source, engine string) Options {
	return Options{
		Dataset: source, Out: filepath.Join(t.TempDir(), "labelled"),
		Engines: Engines{Program: engine, Limits: uci.Limits{Nodes: 300}, Workers: 2},
	}
}

func mustRun(t *testing.T, o Options) Summary {
	t.Helper()
	summary, err := Run(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	return summary
}

func TestTheManifestHasTheOptionsAsTheyWereSet(t *testing.T) {
	source := jobtest.BuildDataset(t, jobtest.RandomGames(t, board.Start(), 1, 4), func(*build.Options) {})
	o := newJob(t, source, ucitest.Program(t, `on uci
		option name Hash type spin default 16 min 4 max 1024
		option name Contempt type spin default 0 min 0 max 9
		uciok`))
	o.Engines.Options, o.Engines.Weights = []uci.Option{{Name: "contempt", Value: "3"}}, "unused.pb"
	mustRun(t, o)
	data, _ := jobtest.Batches(t, o.Out)
	if got, want := data.Labellers[0].Options, map[string]string{"Hash": "4", "Contempt": "3"}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLabelsAreThoseOfAFreshSearch(t *testing.T) {
	stockfish := testenv.Program(t, "stockfish")
	judge, err := uci.Start(t.Context(), uci.Config{Program: stockfish, Options: []uci.Option{{Name: "Hash", Value: "1"}}})
	if err != nil {
		t.Fatal(err)
	}
	defer judge.Close()
	for flip, start := range map[bool]string{false: board.StartFEN, true: "1r2k1r1/pppppppp/8/8/8/8/PPPPPPPP/1R2K1R1 w GBgb - 0 1"} {
		source := jobtest.BuildDataset(t, jobtest.RandomGames(t, *jobtest.Position(t, start), 4, 30), func(b *build.Options) { b.Flip = flip })
		o, limits := newJob(t, source, stockfish), map[string]float64{"nodes": 300}
		if flip { // such short searches are sent many at a time
			o.Engines.Limits, limits = uci.Limits{Depth: 2}, map[string]float64{"depth": 2}
		}
		mustRun(t, o)
		_, before := jobtest.Batches(t, source)
		data, after := jobtest.Batches(t, o.Out)
		if l := data.Labellers; len(l) != 1 || l[0].Engine != judge.Name() || !maps.Equal(l[0].Limits, limits) {
			t.Errorf("labellers %+v", l)
		}
		for split := range before {
			for n, b := range after[split] {
				want := before[split][n]
				for i, fen := range b.FEN {
					p := jobtest.Position(t, fen)
					r, err := judge.Search(t.Context(), uci.Request{Start: *p, Limits: o.Engines.Limits, NewGame: true})
					if err != nil {
						t.Fatal(err)
					}
					want.Eval[i], want.Best[i] = jobtest.Stored(p, r.Score, r.Best, flip)
					want.EvalSource[i] = 1
				}
				if fmt.Sprint(*b) != fmt.Sprint(*want) { // as text, so that NaN equals NaN
					t.Errorf("flip %t, %s: chunk %d differs", flip, split, n)
				}
			}
		}
	}
}

func TestLabelLeavesEvalsAndSettlesEndings(t *testing.T) {
	list := filepath.Join(t.TempDir(), "positions.csv")
	const mated, stalemated, scored, plain, faulty = "R3k3/8/4K3/8/8/8/8/8 b - - 0 1", "k7/2Q5/8/8/8/8/8/K7 b - - 0 1",
		"k7/8/8/8/8/8/P7/K7 w - - 0 1", "k7/8/8/8/8/8/P7/K7 b - - 0 1", "k7/8/8/8/8/8/7P/K7 w - - 0 1"
	jobtest.Write(t, list, []byte("fen,eval\n"+mated+",\n"+stalemated+",\n"+scored+",77\n"+plain+",\n"+faulty+",\n"))
	o := newJob(t, jobtest.BuildDataset(t, list, nil), ucitest.Program(t, "on go 7P\nbestmove a1a8\non go\ninfo score cp 600\nbestmove $1"))
	for _, o.All = range []bool{false, true} {
		o.Force = o.All
		summary := mustRun(t, o)
		want := map[string]board.Score{mated: 32000, stalemated: 0, scored: 77, plain: -600, faulty: board.NoScore}
		if o.All {
			want[scored] = 600
		}
		got := map[string]board.Score{}
		_, all := jobtest.Batches(t, o.Out)
		for _, batches := range all {
			for i, fen := range batches[0].FEN {
				got[fen] = batches[0].Eval[i]
			}
		}
		if !maps.Equal(got, want) || summary.Settled != 2 || summary.Skipped["engine_fault"] != 1 || summary.Engine.Searches != summary.Labelled+3 {
			t.Errorf("all %t: %v\n%+v", o.All, got, summary)
		}
	}
}

func TestAFaultAmongQueuedSearchesCostsOnlyItsRow(t *testing.T) {
	list := filepath.Join(t.TempDir(), "positions.csv")
	jobtest.Write(t, list, []byte("fen\nk7/8/8/8/8/8/P7/K7 w\nk7/8/8/8/8/8/7P/K7 w\nk7/8/8/8/8/8/1P6/K7 w\n"))
	source := jobtest.BuildDataset(t, list, func(b *build.Options) { b.Val, b.Test, b.Buckets = 0, 0, 1 })
	for _, fault := range []string{"bestmove a1a8", "!exit"} {
		o := newJob(t, source, ucitest.Program(t, "on uci\nid name Stockfish 99\nuciok\non go 7P\n"+fault))
		o.Engines.Limits = uci.Limits{Depth: 1}
		if s := mustRun(t, o); s.Labelled != 2 || s.Skipped["engine_fault"] != 1 {
			t.Errorf("%s: %+v", fault, s)
		}
	}
}

func TestStaticLabelsAreTheNetworksOwnScores(t *testing.T) {
	checkpoint := testenv.Root("testdata", "checkpoints", "format2.safetensors")
	network, err := search.LoadNetwork(checkpoint)
	fixture.Check(t, err)
	for _, flip := range []bool{false, true} {
		o := newJob(t, jobtest.BuildDataset(t, jobtest.RandomGames(t, board.Start(), 6, 200), func(b *build.Options) { b.Flip = flip }), builtIn)
		o.Engines.Limits, o.Engines.Static, o.Engines.Weights = uci.Limits{}, true, checkpoint
		if s := mustRun(t, o); s.Labelled < 1000 {
			t.Fatalf("%+v", s)
		}
		_, all := jobtest.Batches(t, o.Out)
		for _, b := range slices.Concat(slices.Collect(maps.Values(all))...) {
			for i, fen := range b.FEN {
				p := jobtest.Position(t, fen)
				want, noMove := jobtest.Stored(p, board.Centipawns(network().Evaluate(p)), board.NoMove, flip)
				if p.HasLegalMove() && (b.Eval[i] != want || b.Best[i] != noMove) {
					t.Fatalf("flip %t, %s: eval %d and best %d, want %d and none", flip, fen, b.Eval[i], b.Best[i], want)
				}
			}
		}
	}
}

func TestLabelIsRepeatableAndResumes(t *testing.T) {
	source := jobtest.BuildDataset(t, jobtest.RandomGames(t, board.Start(), 50, 60), func(b *build.Options) { b.Buckets = 3 })
	for _, keepHash := range []bool{false, true} {
		whole, broken := newJob(t, source, builtIn), newJob(t, source, builtIn)
		whole.KeepHash, broken.KeepHash, broken.Engines.Workers = keepHash, keepHash, 3
		want := mustRun(t, whole)
		for _, stage := range []string{"labelling (rows)", "writing (rows)"} {
			ctx, cancel := context.WithCancel(t.Context())
			interrupted := broken
			interrupted.Progress = func(now string, done, _ int64) {
				if now == stage && done > 0 {
					cancel()
				}
			}
			if _, err := Run(ctx, interrupted); !errors.Is(err, context.Canceled) {
				t.Fatalf("interrupted while %s: %v", stage, err)
			}
			cancel()
		}
		got := mustRun(t, broken)
		if got.Resumed != want.Rows || got.Labelled != want.Labelled {
			t.Errorf("keep hash %t:\ngot  %+v\nwant %+v", keepHash, got, want)
		}
		jobtest.ExpectSameFiles(t, filepath.Dir(broken.Out), filepath.Dir(whole.Out))
	}
}

func TestStagedLabellingGivesTheSameBytes(t *testing.T) {
	source := jobtest.BuildDataset(t, jobtest.RandomGames(t, board.Start(), 10, 60), func(b *build.Options) { b.Buckets = 2 })
	whole, staged, work := newJob(t, source, builtIn), newJob(t, source, builtIn), t.TempDir()
	whole.KeepHash, staged.KeepHash = true, true
	mustRun(t, whole)
	if err := planTasks(t.Context(), work, 50, staged); err != nil {
		t.Fatal(err)
	}
	jobtest.RunStages(t, work)
	jobtest.ExpectSameFiles(t, staged.Out, whole.Out)
	if err := planTasks(t.Context(), work, 50, staged); err != nil {
		t.Errorf("planning the finished job again: %v", err)
	}
}

func TestTaskRefusesAnotherEngine(t *testing.T) {
	o, dir := newJob(t, jobtest.BuildDataset(t, jobtest.RandomGames(t, board.Start(), 1, 4), nil), ucitest.Program(t, "")), t.TempDir()
	if err := planTasks(t.Context(), dir, 0, o); err != nil {
		t.Fatal(err)
	}
	jobtest.Write(t, os.Getenv(ucitest.ScriptVariable), []byte("on uci\nid name Scripted 2.0\nuciok"))
	work, job := jobtest.OpenWork(t, dir)
	if err := work.RunAll(t.Context(), job, stage.Resources{}, nil); err == nil || !strings.Contains(err.Error(), "has Scripted 2.0") {
		t.Errorf("got %v", err)
	}
}

func TestStockfishIsHeardOnItsOptions(t *testing.T) {
	source := jobtest.BuildDataset(t, jobtest.RandomGames(t, board.Start(), 1, 4), func(*build.Options) {})
	o := newJob(t, source, testenv.Program(t, "stockfish"))
	var warnings []string
	o.Engines.Warn = func(text string) { warnings = append(warnings, text) }
	o.Engines.Options = []uci.Option{{Name: "multipv", Value: "5"}, {Name: "SyzygyPath", Value: t.TempDir()}, {Name: "EvalFile", Value: "nope.nnue"}}
	if _, err := Run(t.Context(), o); err == nil || !strings.Contains(err.Error(), "nope.nnue was not loaded") {
		t.Errorf("got %v", err)
	}
	if all := strings.Join(warnings, "\n"); strings.Count(all, "Found 0") != 1 || !strings.Contains(all, "MultiPV is 5") {
		t.Errorf("got the warnings %q", warnings)
	}
}

func TestEngineThatAlwaysFailsEndsTheJob(t *testing.T) {
	games := jobtest.RandomGames(t, board.Start(), 2, 40)
	o := newJob(t, jobtest.BuildDataset(t, games, nil), ucitest.Program(t, "on go\ninfo string no network\n!exit"))
	if _, err := Run(t.Context(), o); err == nil || !strings.Contains(err.Error(), "in a row") || !strings.Contains(err.Error(), "no network") {
		t.Errorf("got %v", err)
	}
	ucitest.Program(t, "") // mends it
	if s := mustRun(t, o); s.Skipped["engine_fault"] > 0 {
		t.Errorf("the faults were kept: %+v", s)
	}
}
