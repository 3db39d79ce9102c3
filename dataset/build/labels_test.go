package build_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/pgn"
)

// withLabels returns a copy of a dataset in which the chosen plies have a label.
// Its best move can be told from its eval.
func withLabels(t *testing.T, source *dataset.Dataset, chosen func(ply int32) bool) *dataset.Dataset {
	dir := t.TempDir()
	r := must(build.NewRewriter(source, dir, t.TempDir(), labeller(10), false))
	var shards []dataset.Shard
	for i, shard := range source.Shards {
		if shard.Split == dataset.Games {
			continue
		}
		shards = append(shards, must(r.Shard(t.Context(), i, 1, func(_ dataset.Chunk, b *dataset.Batch) error {
			for row := range b.Len {
				if n := int16(b.GameID[row] % 200); chosen(b.Ply[row]) {
					b.Eval[row], b.EvalSource[row], b.Best[row] = board.Score(n), r.EvalSource(), n
				}
			}
			return nil
		})))
	}
	must(0, r.Commit(t.Context(), shards))
	return checkWhole(t, dir)
}

func TestMergingKeepsTheLabelsOfEveryInput(t *testing.T) {
	games := randomGames(60, 60)
	var unscored []*pgn.Game
	for _, g := range games {
		bare := *g
		bare.Evals = nil
		unscored = append(unscored, &bare)
	}
	text, bareText := writeGames(t, games...), writeGames(t, unscored...)
	plain, bare := run(t, t.TempDir(), options(nil), text), run(t, t.TempDir(), options(nil), bareText)
	all := withLabels(t, plain, func(int32) bool { return true })
	odd := withLabels(t, plain, func(ply int32) bool { return ply%2 == 1 })
	even := withLabels(t, bare, func(ply int32) bool { return ply%2 == 0 })
	unflipped := run(t, t.TempDir(), options(func(o *build.Options) { o.Flip, o.Given = false, []string{"flip"} }), odd.Dir)

	filtered := run(t, t.TempDir(), options(func(o *build.Options) { o.Filters.PerGame = 3 }), text)

	opening := run(t, t.TempDir(), options(func(o *build.Options) { o.Filters.MaxPly = 9 }), text)
	rest := run(t, t.TempDir(), options(func(o *build.Options) { o.Filters.MinPly = 10 }), text)

	for _, dedupe := range []bool{false, true} {
		opts := options(func(o *build.Options) { o.Dedupe = dedupe })
		for _, c := range []struct{ a, b, want string }{
			{plain.Dir, all.Dir, all.Dir},
			{text, all.Dir, all.Dir},
			{filtered.Dir, all.Dir, all.Dir},
			{even.Dir, unflipped.Dir, all.Dir},
			{opening.Dir, rest.Dir, text},
			{bare.Dir, text, text},
			{bareText, text, text},
		} {
			want := readRows(t, run(t, t.TempDir(), opts, c.want))
			checkRows(t, readRows(t, run(t, t.TempDir(), opts, c.a, c.b)), want)
			checkRows(t, readRows(t, run(t, t.TempDir(), opts, c.b, c.a)), want)
		}
	}
}

func TestMergedRowsNeverCountAGameTwice(t *testing.T) {
	games, opts := randomGames(62, 60), options(func(o *build.Options) { o.Dedupe = true })
	early, late, overlap := writeGames(t, games[:30]...), writeGames(t, games[30:]...), writeGames(t, games[29:]...)
	plain := run(t, t.TempDir(), options(nil), early).Dir
	a, b, c := run(t, t.TempDir(), opts, plain), run(t, t.TempDir(), opts, late).Dir, run(t, t.TempDir(), opts, overlap).Dir
	for _, other := range []string{c, plain, early, overlap} {
		for _, inputs := range [][]string{{a.Dir, other}, {other, b, a.Dir}} {
			if _, err := build.Run(t.Context(), t.TempDir(), inputs, opts); err == nil || !strings.Contains(err.Error(), "would count twice") {
				t.Errorf("%v: %v", inputs, err)
			}
		}
	}
	count := func(d *dataset.Dataset) (sum int32) {
		for _, r := range readRows(t, d) {
			sum += r.count
		}
		return sum
	}
	if got, want := count(run(t, t.TempDir(), opts, a.Dir, b)), count(run(t, t.TempDir(), opts, early, late)); got != want {
		t.Errorf("datasets without a common game count %d rows, want %d", got, want)
	}
	labelled := withLabels(t, a, func(int32) bool { return true })
	checkRows(t, readRows(t, run(t, t.TempDir(), opts, a.Dir, labelled.Dir)), readRows(t, labelled))

	opts.Filters.Players = []string{games[0].Tag("White")}
	if _, err := build.Run(t.Context(), t.TempDir(), []string{a.Dir}, opts); err == nil || !strings.Contains(err.Error(), "--player cannot") {
		t.Errorf("a filter on merged games: %v", err)
	}
}

func TestAnAppendStopsRatherThanLoseScores(t *testing.T) {
	games := randomGames(63, 40)
	text := writeGames(t, games...)
	d := run(t, t.TempDir(), options(nil), text)
	bare := slices.IndexFunc(games, func(g *pgn.Game) bool { return len(g.Evals) == 0 && g.Start.Ply() > 0 })
	annotated := games[bare].Clone()
	annotated.Evals = slices.Repeat([]board.Score{board.NoScore}, len(annotated.Moves))
	annotated.Evals[len(annotated.Moves)-1] = 12
	labelled := withLabels(t, d, func(int32) bool { return true })
	for _, inputs := range [][]string{{text, writeGames(t, annotated, randomGames(64, 1)[0])}, {labelled.Dir}} {
		if _, err := build.Run(t.Context(), d.Dir, inputs, options(appending)); err == nil || !strings.Contains(err.Error(), "--force --out") {
			t.Errorf("%v: %v", inputs, err)
		}
	}
	// Scores that are stored, or that a labeller has replaced, are no loss.
	for _, base := range []*dataset.Dataset{d, labelled} {
		if run(t, base.Dir, options(appending), text).Hash() != base.Hash() {
			t.Error("the dataset has changed")
		}
	}
}

func TestDedupeTakesALabelFromOneRow(t *testing.T) {
	games := randomGames(61, 200)
	labelled := withLabels(t, run(t, t.TempDir(), options(nil), writeGames(t, games[:100]...)), func(int32) bool { return true })
	rows := readRows(t, run(t, t.TempDir(), options(func(o *build.Options) { o.Dedupe = true }), labelled.Dir, writeGames(t, games[100:]...)))
	for _, r := range rows {
		if r.evalSource == 1 && r.best != int16(r.eval) || r.evalSource != 1 && r.best != -1 {
			t.Fatalf("eval %d from source %d has the best move %d", r.eval, r.evalSource, r.best)
		}
	}
	for source := range int16(2) {
		if !slices.ContainsFunc(rows, func(r row) bool { return r.count > 2 && r.evalSource == source }) {
			t.Errorf("no merged row has the source %d", source)
		}
	}
}
