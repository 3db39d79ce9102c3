package build_test

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/pgn"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var starts = []board.Position{
	board.Start(), board.Start(), board.Start(),
	must(board.ParseFEN("r3k2r/p1pp1ppp/8/1p2P3/8/8/PPPP1PPP/R3K2R b KQkq - 3 20")),
	// A second rook stands beside each that can castle.
	must(board.ParseFEN("rr2k1rr/pppppppp/8/8/8/8/PPPPPPPP/RR2K1RR w GAhb - 0 1")),
}

// randomGames plays games that often share their first moves.
func randomGames(seed uint64, n int) []*pgn.Game {
	r := rand.New(rand.NewPCG(seed, 0))
	games := make([]*pgn.Game, n)
	for i := range games {
		g := &pgn.Game{Start: starts[r.IntN(len(starts))], Result: board.Result(1 + r.IntN(3))}
		g.SetTag("White", fmt.Sprintf("Player \"%d\" é", i))
		g.SetTag("Black", fmt.Sprint("Player ", seed))
		g.SetTag("WhiteElo", fmt.Sprint(1000+i))
		scored, timed := r.IntN(2) == 0, r.IntN(2) == 0
		for p, length := g.Start, 1+r.IntN(40); len(g.Moves) < length && p.HasLegalMove(); {
			moves := p.LegalMoves(nil)
			move := moves[r.IntN(min(len(moves), 2+len(g.Moves)*len(g.Moves)))]
			p.Play(move)
			g.Moves = append(g.Moves, move)
			if scored {
				g.Evals = append(g.Evals, board.Score(r.IntN(600)-300))
			}
			if timed {
				g.Clocks = append(g.Clocks, float32(r.IntN(300)))
			}
		}
		games[i] = g
	}
	return games
}

func writeGames(t testing.TB, games ...*pgn.Game) string {
	var text []byte
	for _, g := range games {
		text = g.AppendPGN(text, nil)
	}
	path := filepath.Join(t.TempDir(), "games.pgn")
	must(0, os.WriteFile(path, text, 0o666))
	return path
}

func options(change func(*build.Options)) build.Options {
	opts := build.Defaults()
	opts.Flip, opts.ChunkSize, opts.Val, opts.Test = true, 300, 0.2, 0.2
	if change != nil {
		change(&opts)
	}
	return opts
}

func appending(o *build.Options) { o.Append = true }

func run(t testing.TB, dir string, opts build.Options, inputs ...string) *dataset.Dataset {
	t.Helper()
	if _, err := build.Run(t.Context(), dir, inputs, opts); err != nil {
		t.Fatal(err)
	}
	return checkWhole(t, dir)
}

// checkWhole opens a dataset that must have sound shards and no other files.
func checkWhole(t testing.TB, dir string) *dataset.Dataset {
	t.Helper()
	d := must(dataset.Open(dir))
	want := []string{"README.md", "manifest.json", "moves.txt", "skipped.jsonl"}
	for i, shard := range d.Shards {
		must(0, d.Verify(t.Context(), i))
		want = append(want, shard.Path, string(shard.Split))
	}
	var got []string
	must(0, fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, err error) error {
		got = append(got, path)
		return err
	}))
	slices.Sort(got)
	want = slices.Compact(slices.Sorted(slices.Values(want)))
	if !slices.Equal(got[1:], want) {
		t.Errorf("the folder holds %v, want %v", got[1:], want)
	}
	skipped := int64(0)
	for _, n := range d.Games.Skipped {
		skipped += n
	}
	if d.Games.Read != d.Games.Kept+skipped {
		t.Errorf("the counts do not add up: %+v", d.Games)
	}
	return d
}

// A row is one row of a dataset, in a form that == compares.
type row struct {
	split              dataset.Split
	gameID             int64
	ply, length, count int32
	source, result     int8
	fen, history       string
	board              encode.Planes
	state              encode.State
	value, clock       float32 // −1 for null
	eval               board.Score
	evalSource         int16
	move, best, elo    int16
}

func orMinusOne(x float32) float32 {
	if x >= 0 {
		return x
	}
	return -1
}

func readRows(t testing.TB, d *dataset.Dataset) (rows []row) {
	var b dataset.Batch
	for _, split := range []dataset.Split{dataset.Train, dataset.Val, dataset.Test} {
		for _, chunk := range must(d.Chunks(split)) {
			must(0, d.Read(chunk, dataset.AllColumns, &b))
			for i := range b.Len {
				r := row{
					split: split, gameID: b.GameID[i], ply: b.Ply[i], length: b.NumberOfMoves[i], source: b.Source[i], result: b.Result[i],
					fen: must(d.Position(&b, i)).FEN(), board: b.Board[i], state: b.State(i), history: historyText(b.History[i*d.History:][:d.History]),
					value: orMinusOne(b.Value[i]), clock: orMinusOne(b.Clock[i]), eval: b.Eval[i], evalSource: b.EvalSource[i],
					move: b.Move[i], best: b.Best[i], elo: b.WhiteElo[i],
				}
				if d.Dedupe {
					r.count = b.Count[i]
				}
				if d.FEN && b.FEN[i] != r.fen {
					t.Fatalf("the fen column has %s for %s", b.FEN[i], r.fen)
				}
				rows = append(rows, r)
			}
		}
	}
	return rows
}

func historyText(boards []encode.Planes) (text string) {
	for _, planes := range boards {
		text += fmt.Sprintf("%x", planes[:])
	}
	return text
}

func readGames(d *dataset.Dataset) (games []dataset.Game) {
	for _, chunk := range must(d.Chunks(dataset.Games)) {
		games = append(games, must(d.ReadGames(chunk))...)
	}
	return games
}

// plainRows is the slow twin of a build: the rows of games, in no order. Only
// ids and splits, which are hashes, come from the dataset's games table.
func plainRows(d *dataset.Dataset, games []*pgn.Game) (rows []row) {
	name := func(g *pgn.Game) string { return g.Tag("White") + g.Tag("Black") }
	stored := map[string]dataset.Game{}
	for _, g := range readGames(d) {
		stored[name(&g.Game)] = g
	}
	for _, g := range games {
		var line []board.Position
		for i, p := range g.Positions() {
			line = append(line, *p)
			sample, flipped := d.Sample(line...), d.Flips(p.Turn())
			r := row{
				split: stored[name(g)].Split, gameID: stored[name(g)].ID, ply: int32(p.Ply()), length: int32(len(g.Moves)),
				result: map[board.Result]int8{board.WhiteWins: 1, board.BlackWins: -1}[g.Result],
				fen:    p.FEN(), board: sample.Board, state: sample.State, history: historyText(sample.History),
				clock: g.ClockAt(i), eval: g.EvalAt(i), evalSource: -1, move: -1, best: -1, elo: int16(g.Elo(board.White)),
			}
			r.value = float32(r.result+1) / 2
			if flipped {
				r.value, r.eval = 1-r.value, r.eval.For(board.Black)
			}
			if r.eval != board.NoScore {
				r.evalSource = 0
			}
			if i < len(g.Moves) {
				r.move = encode.MoveIndex(g.Moves[i], p.Chess960(), flipped)
			}
			rows = append(rows, r)
		}
	}
	return rows
}

// checkRows compares rows in any order.
func checkRows(t testing.TB, got, want []row) {
	t.Helper()
	left := map[row]int{}
	for _, r := range want {
		left[r]++
	}
	for _, r := range got {
		left[r]--
		if left[r] < 0 {
			t.Fatalf("unwanted row %+v", r)
		}
	}
	if len(got) != len(want) || len(got) == 0 {
		t.Fatalf("%d rows, want %d", len(got), len(want))
	}
}

func checkSameShards(t testing.TB, got, want *dataset.Dataset) {
	t.Helper()
	if !slices.Equal(got.Shards, want.Shards) {
		t.Errorf("the shards differ:\n%v\n%v", got.Shards, want.Shards)
	}
}
