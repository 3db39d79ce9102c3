package build_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

// A richLabel is made up from a position and a number, its salt. The salt can be
// read back from the eval, so the label can be worked out again in any copy.
type richLabel struct {
	moves []int16
	evals []board.Score
	wdl   [3]int16
}

func richLabelOf(d *dataset.Dataset, p *board.Position, salt int) (l richLabel) {
	flipped, sign := d.Flips(p.Turn()), board.Score(1)
	l.wdl = [3]int16{int16(salt), 900 - int16(salt), 100}
	if p.Turn() == board.Black && !flipped {
		sign, l.wdl[0], l.wdl[2] = -1, l.wdl[2], l.wdl[0]
	}
	moves := p.LegalMoves(nil)
	for i, move := range moves[:min(len(moves), 1+salt%4)] {
		l.moves, l.evals = append(l.moves, encode.MoveIndex(move, p.Chess960(), flipped)), append(l.evals, sign*board.Score(salt-7*i))
	}
	return l
}

func eachRow(d *dataset.Dataset, visit func(b *dataset.Batch, i int, p *board.Position)) {
	var b dataset.Batch
	for _, chunk := range slices.Concat(must(d.Chunks(dataset.Train)), must(d.Chunks(dataset.Val)), must(d.Chunks(dataset.Test))) {
		must(0, d.Read(chunk, dataset.AllColumns, &b))
		for i := range b.Len {
			visit(&b, i, new(must(d.Position(&b, i))))
		}
	}
}

// withLines returns a copy in which the chosen plies, unless they end the game, have lines and WDL.
func withLines(t *testing.T, source *dataset.Dataset, chosen func(ply int32) bool) *dataset.Dataset {
	dir := t.TempDir()
	r := must(build.NewRewriter(source, dir, t.TempDir(), labeller(99), false))
	must(0, r.AddColumns(4, true))
	var shards []dataset.Shard
	for i, shard := range source.Shards {
		if shard.Split == dataset.Games {
			continue
		}
		shards = append(shards, must(r.Shard(t.Context(), i, 2, func(_ dataset.Chunk, b *dataset.Batch) error {
			for row := range b.Len {
				if p := must(source.Position(b, row)); chosen(b.Ply[row]) && p.HasLegalMove() {
					l := richLabelOf(source, &p, 1+int(b.GameID[row]%500))
					b.Eval[row], b.EvalSource[row], b.Best[row] = l.evals[0], r.EvalSource(), l.moves[0]
					b.LineMoves[row], b.LineEvals[row], b.WDL[row] = l.moves, l.evals, l.wdl
				}
			}
			return nil
		})))
	}
	must(0, r.Commit(t.Context(), shards))
	return checkWhole(t, dir)
}

// checkLines checks that each row has the whole of its own label or no lines at
// all. It returns how often each position has lines.
func checkLines(t *testing.T, d *dataset.Dataset) map[uint64]int {
	t.Helper()
	if d.Format != 2 || d.MultiPV != 4 || !d.WDL {
		t.Fatalf("format %d, settings %+v", d.Format, d.Settings)
	}
	readRows(t, d) // compares the FENs, which lie behind the lines in a record
	positions := map[uint64]int{}
	eachRow(d, func(b *dataset.Batch, i int, p *board.Position) {
		var want richLabel
		if source := b.EvalSource[i]; source > 0 && d.Labellers[source-1].Limits["nodes"] == 99 {
			want = richLabelOf(d, p, int(max(b.Eval[i], -b.Eval[i])))
			positions[p.Hash()]++
		}
		got := richLabel{b.LineMoves[i], b.LineEvals[i], b.WDL[i]}
		if fmt.Sprint(got) != fmt.Sprint(want) || want.moves != nil && (b.Best[i] != want.moves[0] || b.Eval[i] != want.evals[0]) {
			t.Fatalf("%s has eval %d, best %d and %v, want %v", p.FEN(), b.Eval[i], b.Best[i], got, want)
		}
	})
	return positions
}

func TestLinesSurviveEveryRebuild(t *testing.T) {
	games := randomGames(70, 40)
	text, more := writeGames(t, games[:30]...), writeGames(t, games[30:]...)
	plain := run(t, t.TempDir(), options(nil), text)
	scored := withLabels(t, plain, func(int32) bool { return true })
	rich := withLines(t, plain, func(ply int32) bool { return ply%3 < 2 })
	want := checkLines(t, rich)
	if len(want) < 300 || plain.Format != 2 || scored.Format != 2 {
		t.Fatalf("%d positions have lines; formats %d and %d", len(want), plain.Format, scored.Format)
	}
	expect := func(name string, d *dataset.Dataset) {
		t.Helper()
		got := checkLines(t, d)
		for hash, n := range want {
			if d.Dedupe && got[hash] == 0 || !d.Dedupe && got[hash] != n {
				t.Fatalf("%s: a position has lines %d times, and had them %d times", name, got[hash], n)
			}
		}
	}

	last := rich
	for i, layout := range []dataset.Layout{dataset.Dense, dataset.Packed, dataset.Sparse, dataset.Packed, dataset.Dense, dataset.Sparse} {
		last = run(t, t.TempDir(), options(func(o *build.Options) {
			o.Layout, o.Flip, o.History, o.FEN, o.FileFormat = layout, i%2 == 1, i%3, i > 1, []string{"parquet", "arrow"}[i/3]
		}), last.Dir)
		expect(fmt.Sprint(last.Form), last)
	}
	for _, dedupe := range []bool{false, true} {
		// With one split, no position gives way to a copy of itself without lines.
		opts := options(func(o *build.Options) {
			o.Dedupe, o.Flip, o.FEN, o.History, o.Val, o.Test = dedupe, false, true, 1, 0, 0
		})
		for _, inputs := range [][]string{{text, more, rich.Dir}, {scored.Dir, rich.Dir}, {rich.Dir, scored.Dir}} {
			expect(fmt.Sprint("a merge with dedupe ", dedupe), run(t, t.TempDir(), opts, inputs...))
		}
	}
	expect("an append", run(t, last.Dir, options(appending), more))

	early := run(t, t.TempDir(), options(func(o *build.Options) { o.Filters.MaxPly = 1 }), rich.Dir)
	if got := checkLines(t, early); got[new(board.Start()).Hash()] != want[new(board.Start()).Hash()] || len(got) > len(want)/4 {
		t.Errorf("after a filter %d positions have lines", len(got))
	}

	staged, work := t.TempDir(), t.TempDir()
	must(0, stage.PlanTasks(t.Context(), work, staged, []string{more, rich.Dir}, 1000, options(nil)))
	runStaged(t, work)
	must(0, commitStaged(t, work))
	checkSameShards(t, checkWhole(t, staged), run(t, t.TempDir(), options(nil), more, rich.Dir))
}

func TestAnAppendNeverDropsLines(t *testing.T) {
	games := randomGames(71, 8)
	first, second := run(t, t.TempDir(), options(nil), writeGames(t, games[:4]...)), run(t, t.TempDir(), options(nil), writeGames(t, games[4:]...))
	rich := withLines(t, second, func(int32) bool { return true })
	if _, err := build.Run(t.Context(), first.Dir, []string{rich.Dir}, options(appending)); err == nil || !strings.Contains(err.Error(), "no column") {
		t.Errorf("got %v", err)
	}

	// Shards that are not edited get the new columns too.
	dir := t.TempDir()
	r := must(build.NewRewriter(first, dir, t.TempDir(), nil, false))
	must(0, r.AddColumns(1, true))
	_, err := r.Shard(t.Context(), 0, 1, func(_ dataset.Chunk, b *dataset.Batch) error {
		b.LineMoves[0] = []int16{1}
		return nil
	})
	if err == nil {
		t.Error("a move without an eval was written")
	}
	must(0, r.Commit(t.Context(), nil))
	if got, want := checkLines(t, run(t, dir, options(appending), rich.Dir)), checkLines(t, rich); len(got) != len(want) {
		t.Errorf("%d positions have lines, want %d", len(got), len(want))
	}
}
