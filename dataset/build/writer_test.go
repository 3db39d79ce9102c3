package build_test

import (
	"errors"
	"path/filepath"
	"slices"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/pgn"
)

func labeller(nodes float64) *dataset.Labeller {
	return &dataset.Labeller{Engine: "Engine A", Limits: map[string]float64{"nodes": nodes}}
}

// mine appends the position after so many half-moves of each game, with the
// move that was played as the best.
func mine(t *testing.T, dir string, games []*pgn.Game, by *dataset.Labeller, indexes ...int) *dataset.Dataset {
	w := must(build.NewWriter(t.Context(), dir, options(func(o *build.Options) { o.Append, o.Labeller = true, by })))
	defer w.Abort()
	for _, g := range games {
		for _, i := range indexes {
			must(0, w.AddMined("mined.pgn", g, []build.Label{{Index: i, Eval: 77, Best: g.Moves[i]}}))
		}
	}
	must(w.Commit())
	return checkWhole(t, dir)
}

func longGames(seed uint64, n int) []*pgn.Game {
	return slices.DeleteFunc(randomGames(seed, n), func(g *pgn.Game) bool { return len(g.Moves) < 4 })
}

func minedRows(d *dataset.Dataset, games []*pgn.Game, evalSource int16, index int) (rows []row) {
	for _, g := range games {
		r := plainRows(d, []*pgn.Game{g})[index]
		r.source, r.eval, r.evalSource, r.best = dataset.SourceMined, board.Score(77).For(r.state.Turn()), evalSource, r.move
		rows = append(rows, r)
	}
	return rows
}

func TestMinedRowsAreAddedOnce(t *testing.T) {
	games, dir := longGames(11, 16), filepath.Join(t.TempDir(), "new")
	first := mine(t, dir, games, labeller(10), 1, 1)
	if mine(t, dir, games, labeller(20), 1).Hash() != first.Hash() {
		t.Error("mining the same positions again changed the dataset")
	}
	// The games are stored already, and must still get their ordinary rows, once.
	input := writeGames(t, games...)
	once := run(t, dir, options(appending), input)
	if run(t, dir, options(appending), input).Hash() != once.Hash() {
		t.Error("appending the same games again changed the dataset")
	}
	d := mine(t, dir, games, labeller(20), 1, 2)

	want := slices.Concat(plainRows(d, games), minedRows(d, games, 1, 1), minedRows(d, games, 2, 2))
	checkRows(t, readRows(t, d), want)
	var mined int64
	for _, shard := range d.Shards {
		mined += shard.Mined
	}
	if n := len(games); len(readGames(d)) != n || mined != int64(2*n) || len(d.Labellers) != 2 {
		t.Errorf("%d games gave %d in the table, %d mined rows and labellers %v", n, len(readGames(d)), mined, d.Labellers)
	}
	checkRows(t, readRows(t, run(t, t.TempDir(), options(nil), dir)), want)
}

func TestMergedDatasetsKeepTheirLabellers(t *testing.T) {
	games := longGames(12, 8)
	a, b := mine(t, t.TempDir(), games, labeller(10), 1), mine(t, t.TempDir(), games, labeller(20), 1, 2)
	d := run(t, t.TempDir(), options(nil), a.Dir, b.Dir)
	checkRows(t, readRows(t, d), slices.Concat(minedRows(d, games, 1, 1), minedRows(d, games, 2, 2)))
}

func TestWriterAgreesWithRun(t *testing.T) {
	games, dir := randomGames(13, 20), t.TempDir()
	w := must(build.NewWriter(t.Context(), dir, options(nil)))
	for _, g := range games {
		must(0, errors.Join(w.Add("", g, nil), w.Add("", g, nil)))
	}
	if w.Add("", games[0], []bool{true}) == nil || w.AddMined("", games[0], []build.Label{{Index: 99}}) == nil {
		t.Error("a position that the game lacks was accepted")
	}
	must(w.Commit())
	if got, want := readRows(t, checkWhole(t, dir)), readRows(t, run(t, t.TempDir(), options(nil), writeGames(t, games...))); !slices.Equal(got, want) {
		t.Error("the rows differ")
	}
	if w.Add("", games[0], nil) == nil {
		t.Error("a game was accepted after Commit")
	}
}

func TestWriterTakesPositions(t *testing.T) {
	dir, p := t.TempDir(), starts[3]
	w := must(build.NewWriter(t.Context(), dir, options(nil)))
	must(0, w.AddPosition(&p, 50, board.NoResult))
	must(w.Commit())
	got := readRows(t, checkWhole(t, dir))
	checkRows(t, got, []row{{
		split: got[0].split, gameID: got[0].gameID, ply: 39, length: -1, source: dataset.SourceList, result: dataset.NoResult,
		fen: p.FEN(), board: encode.PlanesOf(&p, true), state: encode.StateOf(&p, true), value: -1, clock: -1, eval: -50, move: -1, best: -1,
	}})
}

func TestRewriterKeepsTheOrder(t *testing.T) {
	source, dir := run(t, t.TempDir(), options(nil), writeGames(t, randomGames(14, 40)...)), t.TempDir()
	r := must(build.NewRewriter(source, dir, t.TempDir(), labeller(10), false))
	var shards []dataset.Shard
	for i, shard := range source.Shards {
		if shard.Split == dataset.Games {
			continue
		}
		shards = append(shards, must(r.Shard(t.Context(), i, 3, func(_ dataset.Chunk, b *dataset.Batch) error {
			for row := range b.Len {
				b.Eval[row], b.EvalSource[row] = board.Score(b.Ply[row]), r.EvalSource()
			}
			return nil
		})))
	}
	must(0, errors.Join(r.Check(), r.Commit(t.Context(), shards), r.Commit(t.Context(), shards)))

	want := readRows(t, source)
	for i := range want {
		want[i].eval, want[i].evalSource = board.Score(want[i].ply), 1
	}
	if d := checkWhole(t, dir); !slices.Equal(readRows(t, d), want) || len(d.Labellers) != 1 {
		t.Errorf("the rows differ, or the labellers %v", d.Labellers)
	}
	if r.Check() == nil {
		t.Error("Check accepts a folder that holds a dataset")
	}
}

func TestRewriterReplacesADamagedCopy(t *testing.T) {
	source, dir := run(t, t.TempDir(), options(nil), writeGames(t, randomGames(15, 10)...)), t.TempDir()
	rewrite := func() { must(0, must(build.NewRewriter(source, dir, t.TempDir(), nil, true)).Commit(t.Context(), nil)) }
	rewrite()
	must(0, flipByte(dir+"/"+source.Shards[0].Path, 100))
	rewrite()
	checkWhole(t, dir)
}
