package mine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/engine/search"
	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/internal/dev/ucitest"
)

func buildDataset(t *testing.T, games string, change func(*build.Options)) string {
	t.Helper()
	dir, options := filepath.Join(t.TempDir(), "shards"), build.Defaults()
	options.FEN, options.ChunkSize, options.Val, options.Test = true, 100, 0.3, 0.3
	if change != nil {
		change(&options)
	}
	if _, err := build.Run(t.Context(), dir, []string{games}, options); err != nil {
		t.Fatal(err)
	}
	return dir
}

// batches returns a dataset with all of its rows.
func batches(t *testing.T, dir string) (*dataset.Dataset, map[dataset.Split][]*dataset.Batch) {
	t.Helper()
	data, err := dataset.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	all := map[dataset.Split][]*dataset.Batch{}
	for _, split := range []dataset.Split{dataset.Train, dataset.Val, dataset.Test} {
		chunks, err := data.Chunks(split)
		for _, chunk := range chunks {
			batch := new(dataset.Batch)
			err = errors.Join(err, data.Read(chunk, dataset.AllColumns, batch))
			all[split] = append(all[split], batch)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return data, all
}

// stored returns a mover's score and move as a dataset holds them.
func stored(p *board.Position, score board.Score, move board.Move, flip bool) (board.Score, int16) {
	if !flip && p.Turn() == board.Black {
		score = -score
	}
	return score, encode.MoveIndex(move, p.Chess960(), flip && p.Turn() == board.Black)
}

func TestMinedRowsMatchTheFindsAndTheirGames(t *testing.T) {
	games := randomGames(t, board.Start(), 12, 60)
	for _, flip := range []bool{false, true} {
		o := newJob(t, games, builtIn)
		o.Dataset = buildDataset(t, games, func(b *build.Options) {
			b.Flip, b.History = flip, 2
			if flip {
				b.Layout, b.FileFormat = dataset.Packed, "parquet"
			}
		})
		finds := map[string]*Find{}
		o.Kept = func(f *Find) { finds[f.Position.FEN()] = f }
		summary := mustRun(t, o)

		data, all := batches(t, o.Dataset)
		var mined int64
		for split, batches := range all {
			ordinary := map[string][]encode.Planes{}
			for _, b := range batches {
				for i := range b.Len {
					key, history := fmt.Sprint(b.GameID[i], b.FEN[i]), b.History[2*i:2*i+2]
					if b.Source[i] != dataset.SourceMined {
						ordinary[key] = history
						continue
					}
					mined++
					f := finds[b.FEN[i]]
					eval, best := stored(&f.Position, f.Best, f.PV[0], flip)
					if b.Eval[i] != eval || b.Best[i] != best || b.EvalSource[i] != 1 || !reflect.DeepEqual(history, ordinary[key]) {
						t.Errorf("flip %t, %s, %s: eval %d, best %d", flip, split, b.FEN[i], b.Eval[i], b.Best[i])
					}
				}
			}
		}
		if mined == 0 || mined != summary.Kept || mined != summary.Rows || data.Labellers[0].Limits["nodes"] != 1000 {
			t.Errorf("%d mined rows by %+v; %+v", mined, data.Labellers, summary)
		}

		before := contents(t, o.Dataset)
		if again := mustRun(t, o); again.Rows != 0 || !maps.Equal(before, contents(t, o.Dataset)) {
			t.Errorf("mining again added %d rows or changed a file", again.Rows)
		}
		o.KeepAll = true
		if more := mustRun(t, o); more.Rows != more.Engine.Searches-mined {
			t.Errorf("keeping all: %+v", more)
		}
	}
}

func TestResumedMiningGivesTheSameDataset(t *testing.T) {
	games := randomGames(t, board.Start(), 30, 60)
	whole, broken := newJob(t, games, builtIn), newJob(t, games, builtIn)
	whole.Dataset, broken.Dataset = filepath.Join(whole.WorkDir, "new"), filepath.Join(broken.WorkDir, "new")
	whole.KeepAll, broken.KeepAll = true, true
	mustRun(t, whole)
	interrupt(t, broken, 100)
	if _, err := os.Stat(broken.Dataset); err == nil {
		t.Error("the dataset exists before the end")
	}
	mustRun(t, broken)
	expectSameFiles(t, broken.WorkDir, whole.WorkDir)
}

func TestDatasetThatRefusesIsFoundBeforeAnySearch(t *testing.T) {
	games := randomGames(t, board.Start(), 2, 40)
	o := newJob(t, games, "no-such-engine")
	o.Dataset = buildDataset(t, games, func(b *build.Options) { b.Dedupe = true })
	if _, err := Mine(t.Context(), o); err == nil || !strings.Contains(err.Error(), "dedupe") {
		t.Errorf("got %v", err)
	}
}

func newLabelJob(t *testing.T, source, engine string) LabelOptions {
	return LabelOptions{
		Dataset: source, Out: filepath.Join(t.TempDir(), "labelled"),
		Engines: Engines{Program: engine, Limits: uci.Limits{Nodes: 300}, Workers: 2},
	}
}

func mustLabel(t *testing.T, o LabelOptions) LabelSummary {
	t.Helper()
	summary, err := Label(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	return summary
}

func TestTheManifestHasTheOptionsAsTheyWereSet(t *testing.T) {
	source := buildDataset(t, randomGames(t, board.Start(), 1, 4), func(*build.Options) {})
	o := newLabelJob(t, source, ucitest.Program(t, `on uci
		option name Hash type spin default 16 min 4 max 1024
		option name Contempt type spin default 0 min 0 max 9
		uciok`))
	o.Engines.Options, o.Engines.Weights = []uci.Option{{Name: "contempt", Value: "3"}}, "unused.pb"
	mustLabel(t, o)
	data, _ := batches(t, o.Out)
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
		source := buildDataset(t, randomGames(t, *position(t, start), 4, 30), func(b *build.Options) { b.Flip = flip })
		o, limits := newLabelJob(t, source, stockfish), map[string]float64{"nodes": 300}
		if flip { // such short searches are sent many at a time
			o.Engines.Limits, limits = uci.Limits{Depth: 2}, map[string]float64{"depth": 2}
		}
		mustLabel(t, o)
		_, before := batches(t, source)
		data, after := batches(t, o.Out)
		if l := data.Labellers; len(l) != 1 || l[0].Engine != judge.Name() || !maps.Equal(l[0].Limits, limits) {
			t.Errorf("labellers %+v", l)
		}
		for split := range before {
			for n, b := range after[split] {
				want := before[split][n]
				for i, fen := range b.FEN {
					p := position(t, fen)
					r, err := judge.Search(t.Context(), uci.Request{Start: *p, Limits: o.Engines.Limits, NewGame: true})
					if err != nil {
						t.Fatal(err)
					}
					want.Eval[i], want.Best[i] = stored(p, r.Score, r.Best, flip)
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
	write(t, list, []byte("fen,eval\n"+mated+",\n"+stalemated+",\n"+scored+",77\n"+plain+",\n"+faulty+",\n"))
	o := newLabelJob(t, buildDataset(t, list, nil), ucitest.Program(t, "on go 7P\nbestmove a1a8\non go\ninfo score cp 600\nbestmove $1"))
	for _, o.All = range []bool{false, true} {
		o.Force = o.All
		summary := mustLabel(t, o)
		want := map[string]board.Score{mated: 32000, stalemated: 0, scored: 77, plain: -600, faulty: board.NoScore}
		if o.All {
			want[scored] = 600
		}
		got := map[string]board.Score{}
		_, all := batches(t, o.Out)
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
	write(t, list, []byte("fen\nk7/8/8/8/8/8/P7/K7 w\nk7/8/8/8/8/8/7P/K7 w\nk7/8/8/8/8/8/1P6/K7 w\n"))
	source := buildDataset(t, list, func(b *build.Options) { b.Val, b.Test, b.Buckets = 0, 0, 1 })
	for _, fault := range []string{"bestmove a1a8", "!exit"} {
		o := newLabelJob(t, source, ucitest.Program(t, "on uci\nid name Stockfish 99\nuciok\non go 7P\n"+fault))
		o.Engines.Limits = uci.Limits{Depth: 1}
		if s := mustLabel(t, o); s.Labelled != 2 || s.Skipped["engine_fault"] != 1 {
			t.Errorf("%s: %+v", fault, s)
		}
	}
}

func TestStaticLabelsAreTheNetworksOwnScores(t *testing.T) {
	checkpoint := testenv.Root("testdata", "checkpoints", "format2.safetensors")
	network, err := search.LoadNetwork(checkpoint)
	check(t, err)
	for _, flip := range []bool{false, true} {
		o := newLabelJob(t, buildDataset(t, randomGames(t, board.Start(), 6, 200), func(b *build.Options) { b.Flip = flip }), builtIn)
		o.Engines.Limits, o.Engines.Static, o.Engines.Weights = uci.Limits{}, true, checkpoint
		if s := mustLabel(t, o); s.Labelled < 1000 {
			t.Fatalf("%+v", s)
		}
		_, all := batches(t, o.Out)
		for _, b := range slices.Concat(slices.Collect(maps.Values(all))...) {
			for i, fen := range b.FEN {
				p := position(t, fen)
				want, noMove := stored(p, board.Centipawns(network().Evaluate(p)), board.NoMove, flip)
				if p.HasLegalMove() && (b.Eval[i] != want || b.Best[i] != noMove) {
					t.Fatalf("flip %t, %s: eval %d and best %d, want %d and none", flip, fen, b.Eval[i], b.Best[i], want)
				}
			}
		}
	}
}

func TestLabelIsRepeatableAndResumes(t *testing.T) {
	source := buildDataset(t, randomGames(t, board.Start(), 50, 60), func(b *build.Options) { b.Buckets = 3 })
	for _, keepHash := range []bool{false, true} {
		whole, broken := newLabelJob(t, source, builtIn), newLabelJob(t, source, builtIn)
		whole.KeepHash, broken.KeepHash, broken.Engines.Workers = keepHash, keepHash, 3
		want := mustLabel(t, whole)
		for _, stage := range []string{"labelling (rows)", "writing (rows)"} {
			ctx, cancel := context.WithCancel(t.Context())
			interrupted := broken
			interrupted.Progress = func(now string, done, _ int64) {
				if now == stage && done > 0 {
					cancel()
				}
			}
			if _, err := Label(ctx, interrupted); !errors.Is(err, context.Canceled) {
				t.Fatalf("interrupted while %s: %v", stage, err)
			}
			cancel()
		}
		got := mustLabel(t, broken)
		if got.Resumed != want.Rows || got.Labelled != want.Labelled {
			t.Errorf("keep hash %t:\ngot  %+v\nwant %+v", keepHash, got, want)
		}
		expectSameFiles(t, filepath.Dir(broken.Out), filepath.Dir(whole.Out))
	}
}
