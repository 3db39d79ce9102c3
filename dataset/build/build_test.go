package build_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/formats/sample"
	"github.com/chessmill/chessmill/pgn"
)

func TestEveryFormHoldsThePlainRows(t *testing.T) {
	games := randomGames(1, 30)
	input, n := writeGames(t, games...), 0
	for _, layout := range []dataset.Layout{dataset.Dense, dataset.Packed, dataset.Sparse} {
		for _, format := range []string{"arrow", "parquet"} {
			for _, spec := range []encode.Spec{encode.Spec12x8x8, encode.Spec384} {
				n++
				opts := options(func(o *build.Options) {
					o.Layout, o.FileFormat, o.Spec, o.Compression = layout, format, spec, []string{"lz4", "zstd", "none"}[n%3]
					o.Flip, o.FEN, o.History = n%4 < 3, n%5 == 0, []int{0, 1, 3, 0, 32}[n%5]
				})
				t.Run(fmt.Sprint(layout, "/", format, "/", spec), func(t *testing.T) {
					d := run(t, t.TempDir(), opts, input)
					checkRows(t, readRows(t, d), plainRows(d, games))
				})
			}
		}
	}
}

func TestGamesTableHoldsTheGames(t *testing.T) {
	games := randomGames(2, 40)
	input := writeGames(t, games...)
	lines := strings.Split(string(must(os.ReadFile(input))), "\n")
	d := run(t, t.TempDir(), options(func(o *build.Options) { o.ChunkSize = 7 }), input)
	for _, listed := range readGames(d) {
		got := must(d.Game(listed.ID))
		want := games[got.Elo(board.White)-1000]
		if got.Start != want.Start || !slices.Equal(got.Moves, want.Moves) || got.Result != want.Result || got.Tag("White") != want.Tag("White") {
			t.Errorf("got %v, want %v", got, want)
		}
		if first, _, _ := strings.Cut(want.String(), "\n"); got.File != "games.pgn" || lines[got.Line-1] != first {
			t.Errorf("%s line %d is not where the game begins", got.File, got.Line)
		}
	}
	if _, err := d.Game(1); !errors.Is(err, dataset.ErrDamaged) || d.Games.Kept != 40 {
		t.Errorf("an unknown id gives %v; %d games", err, d.Games.Kept)
	}
}

func TestShuffleCoversTheWholeSplit(t *testing.T) {
	input := writeGames(t, randomGames(4, 300)...)
	with := func(seed uint64, buckets int) []row {
		d := run(t, t.TempDir(), options(func(o *build.Options) { o.Seed, o.Buckets = seed, buckets }), input)
		if last := d.Shards[buckets-1]; last.Path != fmt.Sprintf("train/0000-%05d.arrow", buckets-1) || d.Shards[buckets].Split != dataset.Val {
			t.Errorf("%d buckets gave %v", buckets, d.Shards)
		}
		return readRows(t, d)
	}
	rows, reseeded := with(1, 1), with(2, 1)
	if !slices.Equal(rows, with(1, 5)) {
		t.Error("the number of shards changes the order")
	}
	checkRows(t, reseeded, rows)
	if slices.Equal(reseeded, rows) {
		t.Error("the seed leaves the order alone")
	}
	// In a perfect shuffle, successive plies lie a third of the split apart.
	train := rows[:slices.IndexFunc(rows, func(r row) bool { return r.split != dataset.Train })]
	places := map[[2]int64]int{}
	for i, r := range train {
		places[[2]int64{r.gameID, int64(r.ply)}] = i
	}
	var sum, pairs float64
	for key, i := range places {
		if next, ok := places[[2]int64{key[0], key[1] + 1}]; ok {
			sum, pairs = sum+math.Abs(float64(next-i)), pairs+1
		}
	}
	if mean := sum / pairs / float64(len(train)); math.Abs(mean-1.0/3) > 0.02 {
		t.Errorf("successive plies lie %.3f of the split apart", mean)
	}
}

func TestTinySplitFillsEveryBucket(t *testing.T) {
	games := randomGames(5, 1)
	opts := options(func(o *build.Options) { o.Val, o.Test, o.Buckets = 0, 0, len(games[0].Moves) })
	d := run(t, t.TempDir(), opts, writeGames(t, games...))
	checkRows(t, readRows(t, d), plainRows(d, games))
	if len(d.Shards) != opts.Buckets+1 || slices.ContainsFunc(d.Shards, func(s dataset.Shard) bool { return s.Rows == 0 }) {
		t.Errorf("%d buckets gave %v", opts.Buckets, d.Shards)
	}
}

func TestCopiesOfAGame(t *testing.T) {
	games := randomGames(6, 30)
	all := slices.Clone(games)
	var later []*pgn.Game
	for _, g := range games {
		copied, renamed := g.Clone(), g.Clone()
		copied.SetTag("WhiteElo", "2999")
		renamed.SetTag("Black", "Player B")
		all, later = append(all, renamed), append(later, copied)
	}
	d := run(t, t.TempDir(), options(nil), writeGames(t, slices.Concat(all, later[:10])...), writeGames(t, later...))
	checkRows(t, readRows(t, d), plainRows(d, all))
	if d.Games.Skipped["duplicate"] != 40 {
		t.Errorf("skipped %v", d.Games.Skipped)
	}
	splits := map[string]dataset.Split{}
	for _, g := range readGames(d) {
		if other, ok := splits[g.Tag("White")]; ok && other != g.Split {
			t.Errorf("the same moves are in %s and %s", other, g.Split)
		}
		splits[g.Tag("White")] = g.Split
	}
}

// plainDedupe is the slow twin of --dedupe.
func plainDedupe(rows []row) (merged []row) {
	order := map[dataset.Split]int{dataset.Val: 1, dataset.Test: 2}
	slices.SortFunc(rows, func(a, b row) int {
		return cmp.Or(order[a.split]-order[b.split], cmp.Compare(a.gameID, b.gameID), cmp.Compare(a.ply, b.ply))
	})
	groups := map[storedPosition][]row{}
	for _, r := range rows {
		if key := (storedPosition{r.board, r.state}); len(groups[key]) == 0 || groups[key][0].split == r.split {
			groups[key] = append(groups[key], r)
		}
	}
	for _, group := range groups {
		first, sum := group[0], 0.0
		var evals []board.Score
		for _, r := range group {
			sum += float64(r.value)
			if r.eval != board.NoScore {
				evals = append(evals, r.eval)
			}
		}
		slices.Sort(evals)
		if len(evals) > 0 {
			first.eval, first.evalSource = evals[(len(evals)-1)/2], 0
		}
		first.count, first.value = int32(len(group)), float32(sum/float64(len(group)))
		merged = append(merged, first)
	}
	return merged
}

type storedPosition struct {
	encode.Planes
	encode.State
}

func TestDedupe(t *testing.T) {
	games := randomGames(7, 200)
	input, dir := writeGames(t, games...), t.TempDir()
	opts := options(func(o *build.Options) { o.Dedupe, o.History = true, 1 })
	d := run(t, dir, opts, input)
	all := plainRows(d, games)
	want := plainDedupe(all)
	checkRows(t, readRows(t, d), want)
	if removed := d.Generations[0].Removed["dedupe"]; removed != int64(len(all)-len(want)) || removed < 200 {
		t.Errorf("%d of %d rows removed, %d left", removed, len(all), len(want))
	}
	checkRows(t, readRows(t, run(t, t.TempDir(), opts, dir)), want)
	checkFails(t, t.TempDir(), options(nil), dir, "give --dedupe")

	if _, err := build.Run(t.Context(), dir, []string{input}, options(appending)); err == nil || !strings.Contains(err.Error(), "--dedupe") {
		t.Errorf("appending gives %v", err)
	}
}

func TestASampleIsTheSameFromTextADatasetOrAWriter(t *testing.T) {
	var games []*pgn.Game
	var list strings.Builder
	for g, err := range pgn.Games(bytes.NewReader(sample.PGN)) {
		games = append(games, must(g, err))
		if len(games) == 100 {
			break
		}
	}
	for _, p := range games[0].Positions() {
		fmt.Fprintf(&list, "%s,25\n", p.FEN())
	}
	positions := filepath.Join(t.TempDir(), "positions.csv")
	must(0, os.WriteFile(positions, []byte("FEN,Evaluation\n"+list.String()), 0o666))

	sampling := options(func(o *build.Options) { o.Filters.SampleGames = 0.5 })
	var want []row
	for _, input := range []string{positions, writeGames(t, games...)} {
		want = readRows(t, run(t, t.TempDir(), sampling, input))
		whole := run(t, t.TempDir(), options(nil), input)
		checkRows(t, readRows(t, run(t, t.TempDir(), sampling, whole.Dir)), want)
	}
	dir := t.TempDir()
	w := must(build.NewWriter(t.Context(), dir, sampling))
	for _, g := range games {
		must(0, w.Add("", g, nil))
	}
	must(w.Commit())
	checkRows(t, readRows(t, checkWhole(t, dir)), want)
}

func TestAppend(t *testing.T) {
	games, dir := randomGames(8, 60), filepath.Join(t.TempDir(), "new")
	first := run(t, dir, options(appending), writeGames(t, games[:40]...))
	more := writeGames(t, games[20:]...)
	d := run(t, dir, options(func(o *build.Options) { o.Append, o.Flip, o.Layout = true, false, dataset.Sparse }), more)

	checkRows(t, readRows(t, d), readRows(t, run(t, t.TempDir(), options(nil), writeGames(t, games...))))
	for _, shard := range first.Shards {
		if !slices.Contains(d.Shards, shard) {
			t.Errorf("%s has changed", shard.Path)
		}
	}
	if d.Shards[1].Path != "train/0001-00000.arrow" || d.Games.Skipped["duplicate"] != 20 || len(d.Inputs) != 2 {
		t.Errorf("manifest %+v", d.Manifest)
	}
	if run(t, dir, options(appending), more).Hash() != d.Hash() {
		t.Error("appending the same games again changed the manifest")
	}
}

func TestDatasetAsInput(t *testing.T) {
	games := randomGames(9, 60)
	other := func(o *build.Options) {
		o.Flip, o.History, o.Layout, o.FileFormat, o.Spec = false, 2, dataset.Sparse, "parquet", encode.Spec6x8x8
		o.Given = []string{"flip"}
	}
	input := writeGames(t, games...)
	source := run(t, t.TempDir(), options(nil), input)
	checkSameShards(t, run(t, t.TempDir(), options(other), source.Dir), run(t, t.TempDir(), options(other), input))

	half := run(t, t.TempDir(), options(other), writeGames(t, games[:30]...))
	if copied := run(t, t.TempDir(), build.Defaults(), half.Dir); copied.Form != half.Form {
		t.Errorf("a copy has the form %+v, want %+v", copied.Form, half.Form)
	}
	if _, err := build.Run(t.Context(), t.TempDir(), []string{half.Dir, source.Dir}, options(nil)); err == nil || !strings.Contains(err.Error(), "give --spec") {
		t.Errorf("inputs that disagree: %v", err)
	}
	given := func(o *build.Options) { o.Given = []string{"spec", "history", "layout", "format"} }
	merged := run(t, t.TempDir(), options(given), half.Dir, source.Dir)
	checkRows(t, readRows(t, merged), readRows(t, source))
	if merged.Games.Skipped["duplicate"] != 30 {
		t.Errorf("skipped %v", merged.Games.Skipped)
	}
}

func TestNoRowsSaysWhereTheyWent(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	opts := options(func(o *build.Options) { o.Filters.MinPly, o.SkipDraws = 500, true })
	_, err := build.Run(t.Context(), dir, []string{writeGames(t, randomGames(10, 9)...)}, opts)
	if !errors.Is(err, build.ErrNoRows) || !strings.Contains(err.Error(), "skip_draws") || !strings.Contains(err.Error(), "min_ply") {
		t.Errorf("got %v", err)
	}
	if _, err := os.Stat(dir); err == nil {
		t.Error("the folder was left behind")
	}
}
