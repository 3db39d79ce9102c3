package feed

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/internal/dev/pzstd"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/pgn"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

const manyGames = 6000

// collection is several chunks long. Game i has the rating i; every 100th is faulty.
func collection() []byte {
	var text []byte
	for i := range manyGames {
		move := map[bool]string{true: "e5", false: "e4"}[i%100 == 99]
		text = fmt.Appendf(text, "[White \"%[1]d\"]\r\n[WhiteElo \"%[1]d\"]\r\n[BlackElo \"%[1]d\"]\r\n\r\n1. %s {%200s} *\r\n\r\n", i, move, "")
	}
	return text
}

func onDisk(t *testing.T, texts ...[]byte) []Piece {
	dir := t.TempDir()
	var paths []string
	for i, text := range texts {
		paths = append(paths, filepath.Join(dir, fmt.Sprint(i)))
		if err := os.WriteFile(paths[i], text, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return Whole(must(List(context.Background(), paths, nil, nil)))
}

type reading struct {
	games, faults []string
	Summary
}

func readAll(pieces []Piece, opts Options) (r reading, err error) {
	opts.Fault = func(f *pgn.Fault) error {
		r.faults = append(r.faults, f.Error())
		return nil
	}
	r.Summary, err = Games(context.Background(), pieces, opts, func(_ int, g *pgn.Game) error {
		r.games = append(r.games, fmt.Sprint(g.Tag("White"), ":", g.Line, g.Offset, g.Moves, g.Result))
		return nil
	})
	return r, err
}

func filtered(opts filter.Options, threads int) Options {
	return Options{Filter: must(filter.New(opts, 0)), Threads: threads, Hash: true}
}

func TestThreadsChangeNothing(t *testing.T) {
	text := collection()
	pieces := onDisk(t, text, nil, text)
	for _, opts := range []filter.Options{{}, {MinElo: 1000, SampleGames: 0.5}, {MinElo: 1000, MaxGames: 6000}} {
		want := must(readAll(pieces, filtered(opts, 1)))
		if got := must(readAll(pieces, filtered(opts, 7))); !reflect.DeepEqual(got, want) {
			t.Errorf("%+v: 7 threads read %+v, one %+v", opts, got.Summary, want.Summary)
		}
	}
}

func TestSummary(t *testing.T) {
	text := collection()
	got := must(readAll(onDisk(t, text, text, text), filtered(filter.Options{MinElo: 1000, MaxGames: 4950 + 100}, 3)))
	want := Summary{
		Read: manyGames + 1101, Kept: 5050, Skipped: map[string]int64{"min_elo": 2000, pgn.IllegalMove: 51},
		SHA256: []string{fmt.Sprintf("%x", sha256.Sum256(text)), "", ""},
	}
	if !reflect.DeepEqual(got.Summary, want) || len(got.games) != 5050 || !strings.HasPrefix(got.games[5049], "1100:6601 ") {
		t.Errorf("got %+v ending in %s, want %+v", got.Summary, got.games[len(got.games)-1], want)
	}
}

func TestSamplesNest(t *testing.T) {
	pieces := onDisk(t, collection())
	small := must(readAll(pieces, filtered(filter.Options{SampleGames: 0.05}, 2)))
	large := must(readAll(pieces, filtered(filter.Options{SampleGames: 0.2}, 2)))
	outside := slices.ContainsFunc(small.games, func(g string) bool { return !slices.Contains(large.games, g) })
	if outside || small.Kept < 240 || small.Kept > 360 || large.Kept < 1080 || large.Kept > 1300 {
		t.Errorf("samples of %d and %d games; the smaller reaches outside the larger: %v", small.Kept, large.Kept, outside)
	}
}

func TestRangesGiveTheWhole(t *testing.T) {
	var cases []byte
	for _, path := range must(filepath.Glob(testenv.Root("testdata", "pgn", "*.pgn"))) {
		cases = append(cases, must(os.ReadFile(path))...)
	}
	giant := slices.Concat(cases, []byte("\n[Event \"A\"]\n{"), make([]byte, input.MaxRecord+1<<16), []byte("\n"), cases)
	for _, whole := range onDisk(t, cases, giant, pzstd.Frames(cases, 3000), pzstd.Frames(giant, 1<<20), append([]byte("\ufeff"), cases...), []byte(strings.Repeat("2021 A@H[White \"A\"]@M1. e4\n", 2000))) {
		want := must(readAll([]Piece{whole}, Options{}))
		for _, size := range []int64{100, 5000} {
			pieces, sum, err := Split(t.Context(), whole.Source, size)
			if err != nil || len(pieces) < 4 || sum != fmt.Sprintf("%x", sha256.Sum256(must(os.ReadFile(whole.Path)))) {
				t.Fatalf("got %d pieces, %s, %v", len(pieces), sum, err)
			}
			var stored []Piece
			if err := json.Unmarshal(must(json.Marshal(pieces)), &stored); err != nil {
				t.Fatal(err)
			}
			if got := must(readAll(stored, Options{})); !slices.Equal(got.games, want.games) || !slices.Equal(got.faults, want.faults) {
				t.Errorf("pieces of %d bytes read %+v, the whole %+v", size, got.Summary, want.Summary)
			}
		}
	}
}

func TestFailures(t *testing.T) {
	packed := must(zstd.NewWriter(nil)).EncodeAll(collection(), nil)
	cutOff, sound := onDisk(t, packed[:len(packed)-10]), onDisk(t, packed)
	if _, err := readAll(cutOff, Options{Threads: 4}); !errors.Is(err, input.ErrDamaged) {
		t.Errorf("a cut-off archive gave %v", err)
	}
	if _, err := readAll(cutOff, filtered(filter.Options{MaxGames: 10}, 8)); err != nil {
		t.Errorf("damage beyond the last game wanted gave %v", err)
	}
	if _, err := readAll(sound, Options{Threads: 4, Strict: true}); err == nil || !strings.HasSuffix(err.Error(), ":595: illegal move 1. e5") {
		t.Errorf("a strict run gave %v", err)
	}
	if _, err := readAll(onDisk(t, []byte("Dear reader")), Options{}); err == nil || !strings.Contains(err.Error(), "holds no games") {
		t.Errorf("prose gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	_, err := Games(ctx, sound, Options{Threads: 4}, func(int, *pgn.Game) error { cancel(); return nil })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled run gave %v", err)
	}
}

func TestOverlongLineCostsOneRecord(t *testing.T) {
	const row = "4k3/8/8/8/8/8/8/R3K3 w - - 0 1,500\n"
	pieces := onDisk(t, []byte("fen,eval\n"+row+strings.Repeat("x", input.MaxRecord+1<<16)+"\n"+row))
	var lines []int64
	summary := must(Run(t.Context(), pieces, Options{Threads: 1}, func() Worker {
		return Worker{Record: func(_ int, r *formats.Record) error {
			if r.Eval == 500 {
				lines = append(lines, r.Line)
			}
			return nil
		}}
	}))
	if !slices.Equal(lines, []int64{2, 4}) || summary.Skipped[pgn.TooLong] != 1 {
		t.Errorf("scores on lines %v; %+v", lines, summary)
	}
}

func TestRealPositionLists(t *testing.T) {
	type counts struct{ records, evals, results, bests, puzzles int }
	for name, want := range map[string]counts{
		"fen-eval.csv.zst":               {145270, 145270, 0, 0, 0},
		"lichess-puzzles.csv.zst":        {10000, 0, 0, 10000, 10000},
		"lichess-puzzles-header.csv.zst": {1992, 0, 0, 1992, 1992},
		"quiet-labeled.epd":              {1000, 0, 1000, 0, 0},
		"sts.epd":                        {1500, 0, 0, 1500, 0},
		"wac.epd":                        {300, 0, 0, 300, 0},
		"bratko-kopec.epd":               {24, 0, 0, 24, 0},
		"perft-chess960.epd":             {960, 0, 0, 0, 0},
		"perft-marcel.epd.zst":           {6838, 0, 0, 0, 0},
	} {
		var mu sync.Mutex
		var got counts
		one := map[bool]int{true: 1}
		take := func(_ int, r *formats.Record) error {
			mu.Lock()
			defer mu.Unlock()
			got = counts{
				got.records + 1, got.evals + one[r.Eval != board.NoScore], got.results + one[r.Result != board.NoResult],
				got.bests + one[r.Best != board.NoMove], got.puzzles + one[r.Rating > 0 && len(r.Solution) > 0],
			}
			return nil
		}
		pieces := Whole(must(List(context.Background(), []string{testenv.Shared(t, "data", "labels", name)}, nil, nil)))
		opts := Options{Strict: true, Warn: func(text string) { t.Error(text) }}
		if _, err := Run(t.Context(), pieces, opts, func() Worker { return Worker{Record: take} }); err != nil || got != want {
			t.Errorf("%s: got %+v, %v, want %+v", name, got, err, want)
		}
	}
}
