package play

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/internal/ending"
	"github.com/chessmill/chessmill/engine/search"
	"github.com/chessmill/chessmill/pgn"
)

func position(t testing.TB, fen string) board.Position {
	p, err := board.ParseFEN(fen)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// The figures are those of chess_ng, for White.
func TestKnownValues(t *testing.T) {
	for fen, want := range map[string]string{
		"rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - 0 1": "10 2.0845",
		"4k3/1P6/8/8/8/8/8/R3K3 w Q - 0 1":                           "11 2.1312",
		"4k3/8/8/8/8/8/8/K3R3 b - - 0 1":                             "11 4.0259",
	} {
		p := position(t, fen)
		sign := 1 - 2*float64(p.Turn())
		if got := fmt.Sprintf("%g %.4f", sign*Moves.evaluate(&p).float(), sign*MoveDistance.evaluate(&p).float()); got != want {
			t.Errorf("%s: got %s, want %s", fen, got, want)
		}
	}
	for i, want := range []string{"10 2.0845", "0 0.0000", "15 4.2291"} {
		_, count := Minimax(Moves)(t.Context(), &pgn.Game{Start: board.Start()}, i+1)
		_, weighted := Minimax(MoveDistance)(t.Context(), &pgn.Game{Start: board.Start()}, i+1)
		if got := fmt.Sprintf("%g %.4f", count, weighted); got != want {
			t.Errorf("depth %d: got %s, want %s", i+1, got, want)
		}
	}
}

func TestFixedPointIsCloseAndTiesExactly(t *testing.T) {
	for n := 1; n < len(MoveDistance); n++ {
		if got, want := MoveDistance[n].float(), 1/math.Sqrt(float64(n)); math.Abs(got-want) > 1e-9 {
			t.Errorf("1/√%d = %v, want %v", n, got, want)
		}
	}
	if 3*MoveDistance[45] != MoveDistance[5] || 7*MoveDistance[49] != unit {
		t.Error("equal sums differ")
	}
}

// fullSearch is minimax without pruning.
func fullSearch(m *Mobility, p board.Position, seen []uint64, depth, ply int) (best []board.Move, highest value) {
	seen = append(slices.Clip(seen), p.Hash())
	switch end := ending.ByRule(&p, seen); {
	case end == ending.Checkmate:
		return nil, value(ply-mateValue) * unit
	case end != "":
		return nil, 0
	case depth == 0:
		return nil, m.evaluate(&p)
	}
	for _, move := range p.LegalMoves(nil) {
		next := p
		next.Play(move)
		if _, v := fullSearch(m, next, seen, depth-1, ply+1); best == nil || -v > highest {
			best, highest = []board.Move{move}, -v
		} else if -v == highest {
			best = append(best, move)
		}
	}
	return best, highest
}

func TestPruningChangesNothing(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for i := range 30 {
		p := position(t, []string{board.StartFEN, "6k1/5ppp/8/8/8/8/1q3PPP/3R2K1 w - - 0 1", "7k/8/5K2/6Q1/8/8/8/8 w - - 90 1"}[i%3])
		game, mobility := &pgn.Game{Start: p}, []*Mobility{Moves, MoveDistance}[i%2]
		var seen []uint64
		for range i / 2 {
			moves, next := p.LegalMoves(nil), p
			move := moves[r.IntN(len(moves))]
			next.Play(move)
			if ending.ByRule(&next, []uint64{0}) == "" {
				seen, game.Moves, p = append(seen, p.Hash()), append(game.Moves, move), next
			}
		}
		got, gotValue := Minimax(mobility)(t.Context(), game, 3)
		if want, wantValue := fullSearch(mobility, p, seen, 3, 0); !slices.Equal(got, want) || gotValue != wantValue.float() {
			t.Errorf("%s: got %v worth %v, want %v worth %v", p.FEN(), got, gotValue, want, wantValue.float())
		}
	}
}

func options(t *testing.T, fen, input string) Options {
	return Options{
		Start: position(t, fen), Person: [2]bool{input != "", input != ""}, MaxPlies: -1,
		Engine: Minimax(Moves), Depth: 2, ResignBelow: -50,
		Input: strings.NewReader("\ufeff" + strings.ReplaceAll(input, ",", "\r\n")), Prompts: io.Discard, Screen: io.Discard,
	}
}

func outcome(t *testing.T, opts Options) string {
	game, ending, err := Run(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint(len(game.Moves), " ", game.Result, " ", ending)
}

const matedInOne = "7k/8/6K1/8/8/8/8/R7 b - - 0 1"

func TestEndings(t *testing.T) {
	for _, c := range []struct{ fen, input, want string }{
		{board.StartFEN, "f3,e5,g4,Qh4", "4 0-1 checkmate"},
		{board.StartFEN, "Nf3,Nf6,Ng1,Ng8,Nf3,Nf6,Ng1,Ng8,e4", "8 1/2-1/2 repetition"},
		{board.StartFEN, "e4,e4,Resign", "1 1-0 resignation"},
		{board.StartFEN, "e4", "1 * the end of the input"},
		{"7k/8/5K2/6Q1/8/8/8/8 w - - 0 1", "Qg6", "1 1/2-1/2 stalemate"},
		{"7k/8/5K2/6Q1/8/8/8/8 w - - 99 1", "Qg1", "1 1/2-1/2 fifty moves"},
		{"7k/8/5K2/6Q1/8/8/8/8 w - - 99 1", "", "1 1-0 checkmate"},
		{"7k/6Q1/8/8/8/8/8/K7 b - - 0 1", "Kxg7", "1 1/2-1/2 insufficient material"},
		{"7k/6Q1/5K2/8/8/8/8/8 b - - 0 1", "", "0 1-0 checkmate"},
		{matedInOne, "", "0 1-0 resignation"},
	} {
		if got := outcome(t, options(t, c.fen, c.input)); got != c.want {
			t.Errorf("%s, %s: got %s, want %s", c.fen, c.input, got, c.want)
		}
	}
}

func TestResigningNeedsAValueStrictlyBelow(t *testing.T) {
	for threshold, want := range map[int]string{0: "1 * the limit on moves", 1: "0 0-1 resignation"} {
		opts := options(t, board.StartFEN, "")
		opts.MaxPlies, opts.ResignBelow = 1, threshold
		if got := outcome(t, opts); got != want {
			t.Errorf("threshold %d: got %s, want %s", threshold, got, want)
		}
	}
	for _, engine := range []Engine{Minimax(MoveDistance), Searcher(search.Material)} {
		for threshold, want := range map[int]string{2 - mateValue: "2 1-0 checkmate", 3 - mateValue: "0 1-0 resignation"} {
			opts := options(t, matedInOne, "")
			opts.Engine, opts.Depth, opts.ResignBelow = engine, 3, threshold
			if got := outcome(t, opts); got != want {
				t.Errorf("threshold %d: got %s, want %s", threshold, got, want)
			}
		}
	}
}

func TestSeedChoosesAmongTheBest(t *testing.T) {
	first := func(seed *int64) string {
		opts := options(t, board.StartFEN, "")
		opts.Depth, opts.MaxPlies, opts.Seed = 1, 1, seed
		game, _, _ := Run(t.Context(), opts)
		return game.Moves[0].UCI(false)
	}
	var chosen []string
	for seed := range int64(20) {
		chosen = append(chosen, first(&seed))
		if first(&seed) != chosen[seed] {
			t.Errorf("seed %d gave two games", seed)
		}
	}
	slices.Sort(chosen)
	chosen = slices.Compact(chosen)
	if !slices.Equal(chosen, []string{"e2e3", "e2e4"}) || first(nil) != "e2e3" {
		t.Errorf("seeds chose %v, and no seed %s", chosen, first(nil))
	}
}

func TestCancellationEndsThinkingAndWaiting(t *testing.T) {
	silent, other := io.Pipe()
	defer other.Close()
	for _, person := range []bool{false, true} {
		opts := options(t, board.StartFEN, "")
		opts.Depth, opts.Person[board.White], opts.Input = 30, person, silent
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Millisecond)
		if _, _, err := Run(ctx, opts); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		cancel()
	}
}

const typingFEN = "4k3/1P6/8/8/8/8/4P3/4K1NR w K - 0 1"

var typed = map[string]string{
	"E2 \t e4": "e2e4", "e2E4\r\n": "e2e4", "e4": "e2e4", "nf3": "g1f3", "Nf3+": "g1f3",
	"b7 b8": "b7b8q", "b7b8": "b7b8q", "b7 b8 N": "b7b8n", "b7b8r": "b7b8r", "b8=B": "b7b8b",
	"": "0 words", "a b c d": "4 words", "e2 e9": "not a square", "e8 e7": "no piece on e8", "e2 e5": "illegal",
	"e2 e4 q": "third word", "b7 b8 k": "third word", "e2": "illegal", "hello": "not a move",
}

func TestTypedMoves(t *testing.T) {
	p := position(t, typingFEN)
	for line, want := range typed {
		if move, err := parseMove(&p, line); move.UCI(false) != want && !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %s, %v; want %s", line, move.UCI(false), err, want)
		}
	}
}

func FuzzTypedMove(f *testing.F) {
	for line := range typed {
		f.Add(line)
	}
	p := position(f, typingFEN)
	f.Fuzz(func(t *testing.T, line string) {
		if move, err := parseMove(&p, line); err == nil && !slices.Contains(p.LegalMoves(nil), move) {
			t.Errorf("%q gives the illegal move %s", line, move.UCI(false))
		}
	})
}
