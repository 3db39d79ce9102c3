package audit_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/engine/label"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/audit"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/pgn"
)

func run(t *testing.T, dir string) *audit.Report {
	t.Helper()
	r, err := audit.Run(t.Context(), dir, audit.Options{})
	fixture.Check(t, err)
	if _, err := json.Marshal(r); err != nil {
		t.Fatal(err)
	}
	return r
}

func wantFinding(t *testing.T, r *audit.Report, check string, level audit.Level, text string) {
	t.Helper()
	found := slices.ContainsFunc(r.Findings, func(f audit.Finding) bool {
		return f.Check == check && f.Level == level && strings.Contains(f.Text, text)
	})
	if !found || r.Passed != (level != audit.Failure) {
		t.Errorf("want a %s of %s with %q; passed is %v, with %+v", level, check, text, r.Passed, r.Findings)
	}
}

func wantSound(t *testing.T, r *audit.Report) {
	t.Helper()
	if !r.Passed || len(r.Findings) < 6 || slices.ContainsFunc(r.Findings, func(f audit.Finding) bool { return f.Level != audit.OK }) {
		t.Errorf("got %+v and %+v", r.Findings, r.Faulty)
	}
}

// spoilRows returns a copy of a dataset with each row edited.
func spoilRows(t *testing.T, dir string, edit func(rows *dataset.Batch, i int)) string {
	return fixture.Rewrite(t, dir, func(_ dataset.Shard, _ int, rows *dataset.Batch) {
		for i := range rows.Len {
			edit(rows, i)
		}
	})
}

func TestSoundDatasetsPass(t *testing.T) {
	games := fixture.Games(t, 0, 100)
	for name, edit := range map[string]func(*build.Options){
		"flipped": func(o *build.Options) { o.FEN = true },
		"plain":   func(o *build.Options) { o.Flip, o.Layout, o.Spec, o.History = false, dataset.Dense, encode.Spec384, 1 },
		"merged":  func(o *build.Options) { o.Dedupe, o.FileFormat = true, "parquet" },
	} {
		r := run(t, fixture.Dataset(t, games, edit))
		wantSound(t, r)
		if merged := name == "merged"; merged != (r.DuplicateShare == 0) || merged != (r.LeakShare == 0) {
			t.Errorf("%s: duplicates %g, leaks %g", name, r.DuplicateShare, r.LeakShare)
		}
		if ratio := float64(r.Shuffle.SameGamePairs) / r.Shuffle.ExpectedPairs; math.Abs(ratio-1) > 0.05 {
			t.Errorf("%s: got %+v", name, r.Shuffle)
		}
	}
}

func TestRealChess960GamesPass(t *testing.T) {
	dir, opts := t.TempDir(), fixture.Options()
	opts.FEN, opts.Filters.MaxGames = true, 200
	_, err := build.Run(t.Context(), dir, []string{testenv.Shared(t, "data", "games", "chess960.pgn.zst")}, opts)
	fixture.Check(t, err)
	wantSound(t, run(t, dir))
}

// Sacrifices win against the material, but a few games prove nothing.
func TestAFewGamesNeverCountAsFlipped(t *testing.T) {
	games := fixture.Games(t, 0, 45)
	for few := range slices.Chunk(games, 3) {
		if r := run(t, fixture.Dataset(t, few)); !r.Passed {
			t.Errorf("got %+v", r.Findings)
		}
	}
}

func TestCountsAreExactWithAnyMemoryAndThreads(t *testing.T) {
	dir := fixture.Dataset(t, fixture.Games(t, 0, 700), func(o *build.Options) { o.FEN = true })
	positionOf := func(fen string) string { return strings.Join(strings.Fields(fen)[:4], " ") }
	all, inTrain := map[string]int{}, map[string]bool{}
	var rows, heldOut, leaked, draws, level, early float64
	fixture.Rows(t, dir, func(b *dataset.Batch, i int) { inTrain[positionOf(b.FEN[i])] = true }, dataset.Train)
	one := map[bool]float64{true: 1}
	fixture.Rows(t, dir, func(b *dataset.Batch, i int) {
		heldOut, leaked = heldOut+1, leaked+one[inTrain[positionOf(b.FEN[i])]]
	}, dataset.Val, dataset.Test)
	fixture.Rows(t, dir, func(b *dataset.Batch, i int) {
		all[positionOf(b.FEN[i])]++
		eval := b.Eval[i].For(b.State(i).Turn())
		rows, draws, level, early = rows+1, draws+one[b.Result[i] == 0], level+one[eval >= -50 && eval < 50], early+one[b.Ply[i] < 10]
	}, dataset.Train, dataset.Val, dataset.Test)

	r := run(t, dir)
	if want := (rows - float64(len(all))) / rows; r.DuplicateShare != want || r.LeakShare != leaked/heldOut || leaked == 0 {
		t.Errorf("duplicates %g and leaks %g, want %g and %g", r.DuplicateShare, r.LeakShare, want, leaked/heldOut)
	}
	h := r.Histograms
	for got, want := range map[audit.Bin]audit.Bin{
		h.Results[1]: {Label: "1/2-1/2", Count: int64(draws)}, h.Evals[8]: {Label: "0", Count: int64(level)}, h.Plies[0]: {Label: "0", Count: int64(early)},
	} {
		if got != want {
			t.Errorf("got the bin %v, want %v", got, want)
		}
	}
	start := board.Start()
	if most := r.Repeated[0]; most.Board != encode.PlanesOf(&start, false) || !strings.HasPrefix(most.Note, fmt.Sprint(all[positionOf(board.StartFEN)], " rows")) {
		t.Errorf("the most repeated position is %s\n%v", most.Note, most.Board)
	}

	temp, spilled := t.TempDir(), false
	tight, err := audit.Run(t.Context(), dir, audit.Options{Memory: 2 << 20, Threads: 1, TempDir: temp, Progress: func(string, int64, int64) {
		entries, _ := os.ReadDir(temp)
		spilled = spilled || len(entries) > 0
	}})
	fixture.Check(t, err)
	if left, _ := os.ReadDir(temp); !reflect.DeepEqual(tight, r) || !spilled || len(left) > 0 {
		t.Errorf("in 2 MiB (spilled: %v, left: %v) the report is\n%+v\nwant\n%+v", spilled, left, tight, r)
	}
}

func TestRatingsAndOpenings(t *testing.T) {
	var games []*pgn.Game
	for game, err := range pgn.Games(strings.NewReader(`[WhiteElo "1599"] [BlackElo "3500"] 1. e4 c5 1-0  [White "A"] 1. e4 c5 2. c3 0-1  [White "B"] 1. Nf3 d5 1-0`)) {
		fixture.Check(t, err)
		games = append(games, game.Clone())
	}
	h := run(t, fixture.Dataset(t, games)).Histograms
	ratings := slices.DeleteFunc(h.Ratings, func(bin audit.Bin) bool { return bin.Count == 0 })
	if !slices.Equal(h.Openings, []audit.Bin{{"e4 c5", 2}, {"Nf3 d5", 1}}) || !slices.Equal(ratings, []audit.Bin{{"1400", 3}, {"≥3000", 3}}) || len(h.Evals) > 0 {
		t.Errorf("got %+v", h)
	}
}

func TestDamagedFiles(t *testing.T) {
	games := fixture.Games(t, 0, 40)
	for _, shard := range []string{"train/0000-00001.arrow", "test/0000-00000.arrow", "games/0000-00000.arrow"} {
		for _, damage := range []func(path string){
			func(path string) { fixture.FlipBit(t, path, 0.5) },
			func(path string) { fixture.Check(t, os.Truncate(path, 100)) },
			func(path string) { fixture.Check(t, os.Remove(path)) },
		} {
			dir := fixture.Dataset(t, games)
			damage(filepath.Join(dir, shard))
			r := run(t, dir)
			wantFinding(t, r, "files", audit.Failure, filepath.FromSlash(shard))
			if !slices.Equal(r.DamagedShards, []string{shard}) || r.Rows[dataset.Val] == 0 {
				t.Errorf("%v are damaged, and %v rows were read", r.DamagedShards, r.Rows)
			}
		}
	}

	dir := fixture.Dataset(t, games)
	wantFinding(t, run(t, spoilRows(t, dir, func(b *dataset.Batch, i int) { b.GameID[i]++ })), "files", audit.Failure, "40 games have rows but are not in")
	fixture.Check(t, os.WriteFile(filepath.Join(dir, "train", "old.arrow"), nil, 0o666))
	wantFinding(t, run(t, dir), "files", audit.Warning, "train/old.arrow")
}

func TestOneImpossibleRowIsFound(t *testing.T) {
	dir := fixture.Dataset(t, fixture.Games(t, 0, 40), func(o *build.Options) { o.FEN = true })
	const row = 7
	for name, spoil := range map[string]func(b *dataset.Batch){
		"no king":         func(b *dataset.Batch) { b.Board[row][board.King] = 0 },
		"shared square":   func(b *dataset.Batch) { b.Board[row][board.Queen] |= b.Board[row][board.King] },
		"en passant":      func(b *dataset.Batch) { b.EnPassant[row] = 30 },
		"castling":        func(b *dataset.Batch) { b.Castling[row] = 16 },
		"ply":             func(b *dataset.Batch) { b.Ply[row]++ },
		"illegal move":    func(b *dataset.Batch) { b.Best[row] = int16(slices.Index(encode.Moves(), "a1h8")) },
		"no such move":    func(b *dataset.Batch) { b.Move[row] = encode.MoveCount },
		"another fen":     func(b *dataset.Batch) { b.FEN[row] = board.StartFEN[1:] },
		"value off scale": func(b *dataset.Batch) { b.Value[row] = -1 },
	} {
		r := run(t, fixture.Rewrite(t, dir, func(shard dataset.Shard, chunk int, b *dataset.Batch) {
			if shard.Path == "train/0000-00000.arrow" && chunk == 1 {
				spoil(b)
			}
		}))
		wantFinding(t, r, "positions", audit.Failure, "possible")
		if r.ImpossibleRows != 1 || len(r.Faulty) != 1 || r.Faulty[0].Row != 500+row || r.Faulty[0].File != "games.pgn" {
			t.Errorf("%s: %d impossible rows: %+v", name, r.ImpossibleRows, r.Faulty)
		}
	}
}

func TestTheMovesOfLinesMustBeLegal(t *testing.T) {
	dir, out := fixture.Dataset(t, fixture.Games(t, 0, 20)), filepath.Join(t.TempDir(), "lines")
	engines := label.Engines{Limits: uci.Limits{Depth: 1}, Workers: 1}
	_, err := label.Run(t.Context(), label.Options{Dataset: dir, Out: out, Engines: engines, All: true, MultiPV: 2})
	fixture.Check(t, err)
	wantFinding(t, run(t, out), "positions", audit.OK, "legal moves")
	r := run(t, fixture.Rewrite(t, out, func(shard dataset.Shard, chunk int, b *dataset.Batch) {
		if shard.Path == "train/0000-00000.arrow" && chunk == 0 {
			row := slices.IndexFunc(b.LineMoves, func(moves []int16) bool { return len(moves) == 2 })
			b.LineMoves[row][1] = int16(slices.Index(encode.Moves(), "a1h8"))
		}
	}))
	if r.ImpossibleRows != 1 || !strings.Contains(r.Faulty[0].Note, "line 2") {
		t.Errorf("%d impossible rows: %+v", r.ImpossibleRows, r.Faulty)
	}
}

func flipEval(b *dataset.Batch, i int) { b.Eval[i] = b.Eval[i].For(board.Black) }

func flipResult(b *dataset.Batch, i int) { b.Value[i], b.Result[i] = 1-b.Value[i], -b.Result[i] }

func TestFlippedLabels(t *testing.T) {
	games := fixture.Games(t, 0, 100)
	dir := fixture.Dataset(t, games)
	for want, spoil := range map[string]func(b *dataset.Batch, i int){
		"evals run against the material with White":   flipEval,
		"evals run against the results":               flipEval,
		"results run against the material with White": flipResult,
		"results run against the material":            func(b *dataset.Batch, i int) { flipEval(b, i); flipResult(b, i) },
		// The scores were White's and were taken for the mover's. Over all rows that cancels out.
		"evals run against the material with Black": func(b *dataset.Batch, i int) { b.Eval[i] = b.Eval[i].For(b.State(i).Turn()) },
		"the value contradicts the result": func(b *dataset.Batch, i int) {
			if i == 0 {
				b.Value[i] = 1 - b.Value[i]
			}
		},
	} {
		wantFinding(t, run(t, spoilRows(t, dir, spoil)), "labels", audit.Failure, want)
	}

	t.Run("in a small append", func(t *testing.T) {
		opts := fixture.Options()
		opts.Append = true
		fixture.Write(t, dir, opts, func(w *build.Writer) error {
			for _, game := range fixture.Games(t, 100, 130) {
				for i, eval := range game.Evals {
					game.Evals[i] = eval.For(board.Black)
				}
				fixture.Check(t, w.Add("more.pgn", game, nil))
			}
			return nil
		})
		wantFinding(t, run(t, dir), "labels", audit.Failure, "in generation 1")
	})
}

// In puzzles, the side with less material tends to be the one that wins.
func TestLabelledTacticsAreNotTakenForFlipped(t *testing.T) {
	dir := fixture.Dataset(t, fixture.Games(t, 0, 150))
	for fifths, want := range map[int]audit.Level{3: audit.Warning, 5: audit.Failure} {
		wantFinding(t, run(t, spoilRows(t, dir, func(b *dataset.Batch, i int) {
			b.Value[i], b.Result[i], b.EvalSource[i] = float32(math.NaN()), dataset.NoResult, 1
			if i%5 < fifths {
				flipEval(b, i)
			}
		})), "labels", want, "evals run against the material")
	}
}

func TestTacticsFromAFileAreFlippedOnlyIfOneSideIs(t *testing.T) {
	dir := fixture.Dataset(t, fixture.Games(t, 0, 150))
	// The side to move wins, and by more where it had the worse game.
	tactics := func(b *dataset.Batch, i int) {
		b.Value[i], b.Result[i] = float32(math.NaN()), dataset.NoResult
		if b.Eval[i] != board.NoScore {
			b.Eval[i] = (1000 - max(-800, min(b.Eval[i], 800))) / 2
		}
	}
	wantFinding(t, run(t, spoilRows(t, dir, tactics)), "labels", audit.OK, "as in tactics")
	wantFinding(t, run(t, spoilRows(t, dir, func(b *dataset.Batch, i int) {
		tactics(b, i)
		b.Eval[i] = b.Eval[i].For(b.State(i).Turn())
	})), "labels", audit.Failure, "flipped labels")
}

func TestLabelsFlippedAtRandom(t *testing.T) {
	dir := spoilRows(t, fixture.Dataset(t, fixture.Games(t, 0, 500)), func(b *dataset.Batch, i int) {
		if i%2 == 0 {
			flipEval(b, i)
		}
	})
	wantFinding(t, run(t, dir), "labels", audit.Warning, "evals hardly follow")
}

// moveRows sets each row of a batch to the row of source that order names.
func moveRows(b, source *dataset.Batch, order func(i int) int) {
	for field, column := range reflect.ValueOf(b).Elem().Fields() {
		if column.Kind() == reflect.Slice {
			from := reflect.AppendSlice(reflect.Zero(field.Type), reflect.ValueOf(source).Elem().FieldByIndex(field.Index))
			for i := range column.Len() {
				column.Index(i).Set(from.Index(order(i)))
			}
		}
	}
}

func TestLeaksAndDuplicates(t *testing.T) {
	dir := fixture.Dataset(t, fixture.Games(t, 0, 60))
	d, first := fixture.Open(t, dir), new(dataset.Batch)
	fixture.Check(t, d.Read(dataset.Chunk{Shard: slices.IndexFunc(d.Shards, func(s dataset.Shard) bool { return s.Split == dataset.Train })}, dataset.AllColumns, first))
	r := run(t, fixture.Rewrite(t, dir, func(shard dataset.Shard, _ int, b *dataset.Batch) {
		if shard.Split != dataset.Train {
			moveRows(b, first, func(i int) int { return i })
		}
	}))
	wantFinding(t, r, "leaks", audit.Warning, "100.0% of the val and test rows")
	wantFinding(t, r, "leaks", audit.Warning, "in more than one split")
	if r.LeakShare != 1 || r.LateLeakShare != 1 {
		t.Errorf("the leak shares are %g and %g", r.LeakShare, r.LateLeakShare)
	}

	r = run(t, fixture.Rewrite(t, dir, func(_ dataset.Shard, _ int, b *dataset.Batch) { moveRows(b, b, func(i int) int { return i / 2 }) }))
	wantFinding(t, r, "duplicates", audit.Warning, "--dedupe")
	if r.DuplicateShare < 0.5 {
		t.Errorf("the duplicate share is %g", r.DuplicateShare)
	}
}

func TestPoorShuffles(t *testing.T) {
	// One chunk holds the whole split, so that it can be sorted.
	dir := fixture.Dataset(t, fixture.Games(t, 0, 60), func(o *build.Options) { o.Buckets, o.ChunkSize = 1, 10000 })
	for want, key := range map[string]func(b *dataset.Batch, i int) int{
		"rows of one game meet": func(b *dataset.Batch, i int) int { return int(b.GameID[i] % 4) },
		"neighbouring rows":     func(b *dataset.Batch, i int) int { return int(b.Ply[i]) },
	} {
		wantFinding(t, run(t, fixture.Rewrite(t, dir, func(_ dataset.Shard, _ int, b *dataset.Batch) {
			order := make([]int, b.Len)
			for i := range order {
				order[i] = i
			}
			slices.SortStableFunc(order, func(i, j int) int { return key(b, i) - key(b, j) })
			moveRows(b, b, func(i int) int { return order[i] })
		})), "shuffle", audit.Warning, want)
	}
}
