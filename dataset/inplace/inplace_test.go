package inplace_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/dataset/inplace"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/pgn"
)

func open(t *testing.T, opts build.Options, paths ...string) (*dataset.Dataset, error) {
	t.Helper()
	sources, err := feed.List(t.Context(), paths, nil, nil)
	fixture.Check(t, err)
	if !inplace.CanRead(sources) {
		t.Fatalf("%v cannot be read in place", paths)
	}
	return inplace.Open(t.Context(), "data", sources, opts)
}

// A row has every column of a batch.
type row struct {
	board    encode.Planes
	history  [2]encode.Planes
	state    encode.State
	chess960 bool
	numbers  [15]int64
}

func rowAt(b *dataset.Batch, i int, id int64) row {
	r := row{board: b.Board[i], state: b.State(i), chess960: b.Chess960[i], numbers: [...]int64{
		id, int64(2 * b.Value[i]), int64(b.Result[i]), int64(b.Eval[i]), int64(b.EvalSource[i]), int64(b.Move[i]), int64(b.Best[i]),
		int64(b.HalfmoveClock[i]), int64(b.Ply[i]), int64(b.NumberOfMoves[i]), int64(math.Float32bits(b.Clock[i])),
		int64(b.WhiteElo[i]), int64(b.BlackElo[i]), int64(b.Source[i]), int64(len(b.History) / b.Len),
	}}
	if len(b.History) > 0 {
		copy(r.history[:], b.History[2*i:])
	}
	return r
}

// contents returns each row and each game's origin, with how often each split has it.
func contents(t *testing.T, d *dataset.Dataset, withIDs bool) map[any][3]int {
	t.Helper()
	all := map[any][3]int{}
	add := func(split int, item any) {
		counts := all[item]
		counts[split]++
		all[item] = counts
	}
	var b dataset.Batch
	for k, split := range []dataset.Split{dataset.Train, dataset.Val, dataset.Test} {
		chunks, err := d.Chunks(split)
		fixture.Check(t, err)
		var rows int64
		for _, c := range chunks {
			fixture.Check(t, d.Read(c, dataset.AllColumns, &b))
			if rows += int64(b.Len); b.Len != c.Rows {
				t.Fatalf("a chunk of %d rows gave %d", c.Rows, b.Len)
			}
			for i := range b.Len {
				if !withIDs {
					b.GameID[i] = 0
				}
				add(k, rowAt(&b, i, b.GameID[i]))
			}
		}
		if rows != d.Rows[split] {
			t.Errorf("%s has %d rows, and the manifest says %d", split, rows, d.Rows[split])
		}
		chunks, err = d.Chunks(dataset.Games)
		fixture.Check(t, err)
		for _, c := range chunks {
			origins, err := d.ReadOrigins(c, split)
			fixture.Check(t, err)
			for _, o := range origins {
				if withIDs {
					add(k, o)
				}
			}
		}
	}
	return all
}

func likeABuild(t *testing.T, path string, opts build.Options) {
	dir := t.TempDir()
	_, err := build.Run(t.Context(), dir, []string{path}, opts)
	fixture.Check(t, err)
	built := fixture.Open(t, dir)
	d, err := open(t, opts, path)
	fixture.Check(t, err)

	// A record in game order has its game in its id, and so may recur in another split.
	sameIDs := filepath.Ext(path) != ".bf" && filepath.Ext(path) != ".marlin"
	got, want := contents(t, d, sameIDs), contents(t, built, sameIDs)
	if len(got) != len(want) || len(want) < 20 {
		t.Fatalf("got %d distinct rows and games, want %d", len(got), len(want))
	}
	duplicates := built.Games.Skipped["duplicate"]
	for item, counts := range want {
		for k, n := range counts {
			if has := got[item][k]; has < n || duplicates == 0 && has != n || sameIDs && n == 0 && has > 0 {
				t.Fatalf("the splits have %v, want %v, of %v", got[item], counts, item)
			}
		}
	}
	if extra := d.Games.Kept - built.Games.Kept; extra < 0 || extra > duplicates || d.Games.Read != built.Games.Read {
		t.Errorf("got the games %+v, want %+v", d.Games, built.Games)
	}

	opts.Threads = 1
	if again, err := open(t, opts, path); err != nil || again.Hash() != d.Hash() {
		t.Errorf("one thread gives other rows: %v", err)
	}
}

func TestOtherTrainersOwnFilesGiveTheRowsOfABuild(t *testing.T) {
	t.Chdir(testenv.Shared(t, "data", "trainers"))
	for _, path := range []string{"stockfish.binpack", "games.marlin", "chess960.marlin", "chess960.vf", "bullet.bf"} {
		opts := build.Defaults()
		opts.Flip, opts.Val, opts.Filters.SkipCaptures = true, 0.3, true
		t.Run(path, func(t *testing.T) { likeABuild(t, path, opts) })
	}
}

// A stored run resumes only if its inputs have the hashes that they had.
func TestTheHashIsAsStored(t *testing.T) {
	path := filepath.Join(t.TempDir(), "games.binpack")
	fixture.TrainerFile(t, path, fixture.Games(t, 0, 100), 9)
	opts := build.Defaults()
	opts.Filters.SkipChecks = true
	d, err := open(t, opts, path)
	fixture.Check(t, err)
	if got, want := d.Hash()[:16], "2e023aaa0d0d71d0"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTheRowsAreThoseOfABuild(t *testing.T) {
	t.Chdir(t.TempDir())
	games := fixture.Games(t, 0, 110)
	for _, ending := range []string{".binpack", ".vf", ".bf"} {
		fixture.TrainerFile(t, "whole"+ending, games, 0)
		fixture.TrainerFile(t, "gaps"+ending, games, 7)
	}
	fixture.Check(t, os.WriteFile("blocks.binpack", smallBlocks(t, "block.binpack", games[:60]), 0o666))
	ordered, err := os.ReadFile("whole.bf")
	fixture.Check(t, err)
	records := slices.Collect(slices.Chunk(ordered, 32))
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
	fixture.Check(t, os.WriteFile("shuffled.bf", bytes.Join(records, nil), 0o666))

	fixture.TrainerFile(t, "single.binpack", games[:40], 2)

	for name, edit := range map[string]func(*build.Options){
		"plain": func(*build.Options) {},
		"quiet": func(o *build.Options) {
			o.Flip, o.History, o.Reading.ScoreUnit = true, 2, "208"
			o.Filters = filter.Options{SkipChecks: true, SkipCaptures: true, MaxEval: 900, SampleGames: 0.4}
		},
		"thin": func(o *build.Options) {
			o.Flip, o.SkipDraws, o.Filters = true, true, filter.Options{PerGame: 3, MaxGames: 101, SampleGames: 0.9}
			o.Reading.ResultView, o.Reading.ScoreView = "mover", "mover" // so few positions may look misread
		},
	} {
		for _, path := range []string{"whole.binpack", "gaps.binpack", "blocks.binpack", "single.binpack", "gaps.vf", "gaps.bf", "shuffled.bf"} {
			t.Run(name+"/"+path, func(t *testing.T) {
				opts := build.Defaults()
				opts.Layout, opts.Val, opts.Test, opts.Threads = dataset.Packed, 0.2, 0.1, 3
				edit(&opts)
				likeABuild(t, path, opts)
			})
		}
	}
}

// smallBlocks returns a binpack with a block for each game, and an empty one between them.
func smallBlocks(t *testing.T, scratch string, games []*pgn.Game) (all []byte) {
	for i := range games {
		fixture.TrainerFile(t, scratch, games[i:i+1], 5)
		block, err := os.ReadFile(scratch)
		fixture.Check(t, err)
		all = binary.LittleEndian.AppendUint32(append(append(all, block...), "BINP"...), 0)
	}
	return all
}

func TestAGameIsFoundByItsID(t *testing.T) {
	path := filepath.Join(t.TempDir(), "games.vf")
	fixture.TrainerFile(t, path, fixture.Games(t, 0, 200), 0)
	d, err := open(t, build.Defaults(), path)
	fixture.Check(t, err)
	chunks, err := d.Chunks(dataset.Train)
	fixture.Check(t, err)
	lengths := map[int64]int32{}
	var b dataset.Batch
	for _, c := range chunks {
		fixture.Check(t, d.Read(c, dataset.GameID|dataset.NumberOfMoves, &b))
		lengths[b.GameID[0]] = b.NumberOfMoves[0]
	}
	found, err := d.FindGames(func(id int64) bool { return lengths[id] > 0 })
	if err != nil || len(found) != len(lengths) || len(lengths) < 3 {
		t.Fatalf("found %d of %d games: %v", len(found), len(lengths), err)
	}
	for id, length := range lengths {
		if g, err := d.Game(id); err != nil || len(g.Moves) != int(length) || !slices.Equal(g.Moves, found[id].Moves) {
			t.Errorf("game %d of %d moves: got %v, %v", id, length, g, err)
		}
	}
}

func TestAFileThatChangesIsAnError(t *testing.T) {
	for _, name := range []string{"data.binpack", "data.vf", "data.bf"} {
		path := filepath.Join(t.TempDir(), name)
		for _, games := range [][2]int{{0, 10}, {30, 90}} { // shorter, and longer
			fixture.TrainerFile(t, path, fixture.Games(t, 0, 30), 0)
			d, err := open(t, build.Defaults(), path)
			fixture.Check(t, err)
			chunks, err := d.Chunks(dataset.Train)
			fixture.Check(t, err)
			fixture.TrainerFile(t, path, fixture.Games(t, games[0], games[1]), 0)
			if err := d.Read(chunks[0], dataset.AllColumns, new(dataset.Batch)); err == nil || !strings.Contains(err.Error(), name+" has changed") {
				t.Errorf("%s: got %v", name, err)
			}
		}
	}
}
