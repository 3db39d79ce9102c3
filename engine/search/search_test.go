package search

import (
	"context"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chessmill/chessmill/board"
)

const kiwipete = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1"

func parse(t testing.TB, fen string, moves ...string) (board.Position, []board.Move) {
	t.Helper()
	start, err := board.ParseFEN(fen)
	if err != nil {
		t.Fatal(err)
	}
	var played []board.Move
	p := start
	for _, text := range moves {
		m, err := p.ParseUCI(text)
		if err != nil {
			t.Fatal(text, err)
		}
		p.Play(m)
		played = append(played, m)
	}
	return start, played
}

func small() *Engine { return New(Options{HashMB: 1}) }

// randomPositions returns positions from games of random moves, all with a legal move.
func randomPositions(t testing.TB, n int) []board.Position {
	random := rand.New(rand.NewPCG(1, 2))
	starts := []string{board.StartFEN, kiwipete, "bqnb1rkr/pp3ppp/3ppn2/2p5/5P2/P2P4/NPP1P1PP/BQ1BNRKR w HFhf - 2 9"}
	var positions []board.Position
	for len(positions) < n {
		p, _ := parse(t, starts[random.IntN(len(starts))])
		for range random.IntN(120) {
			if moves := p.LegalMoves(nil); len(moves) > 0 {
				p.Play(moves[random.IntN(len(moves))])
			}
		}
		if p.Outcome() == board.NoResult {
			positions = append(positions, p)
		}
	}
	return positions
}

func checkLegal(t *testing.T, p board.Position, line Line) {
	t.Helper()
	if len(line.Moves) == 0 {
		t.Fatalf("%s: an empty line", p.FEN())
	}
	for _, m := range line.Moves {
		if !slices.Contains(p.LegalMoves(nil), m) {
			t.Fatalf("%s: illegal move %s", p.FEN(), m.UCI(true))
		}
		p.Play(m)
	}
}

func TestKnownPositions(t *testing.T) {
	for _, c := range []struct {
		name, fen, moves, best string
		score                  board.Score
	}{
		{"mate in 2", "r2qkb1r/pp2nppp/3p4/2pNN1B1/2BnP3/3P4/PPP2PPP/R2bK2R w KQkq - 1 1", "", "d5f6", board.MateIn(2)},
		{"smothered mate", "r6k/6pp/8/6N1/2Q5/8/8/6K1 w - - 0 1", "", "g5f7", board.MateIn(4)},
		{"being mated", "7k/8/6K1/8/8/8/8/R7 b - - 0 1", "", "h8g8", board.MateIn(-1)},
		{"underpromotion", "6nb/5Ppk/7p/7K/8/8/8/B7 w - - 0 1", "", "f7f8n", board.MateIn(1)},
		{"mate on the hundredth half-move", "7k/8/6K1/8/8/8/8/R7 w - - 99 80", "", "a1a8", board.MateIn(1)},
		{"fifty moves", "7k/8/8/8/8/8/8/RQ2K3 w - - 99 80", "", "", 0},
		{"perpetual check", "6k1/6p1/8/7Q/8/8/qr6/r5BK w - - 0 1", "", "h5e8", 0},
		{"third repetition", "7k/8/8/8/8/8/Q7/K7 w - - 0 1", "a2b3 h8g7 b3a2 g7h8 a2b3 h8g7 b3a2", "g7h8", 0},
		{"too little to mate", "7k/8/8/8/8/8/8/KN6 w - - 0 1", "", "", 0},
	} {
		start, moves := parse(t, c.fen, strings.Fields(c.moves)...)
		line := small().Search(t.Context(), Request{Start: start, Moves: moves, Depth: 10}).Lines[0]
		if got := line.Moves[0].UCI(false); line.Score != c.score || c.best != "" && got != c.best {
			t.Errorf("%s: %s scores %v, want %s and %v", c.name, got, line.Score, c.best, c.score)
		}
	}
}

func TestSecondOccurrenceIsNoDraw(t *testing.T) {
	start, moves := parse(t, "7k/8/8/8/8/8/Q7/K7 w - - 0 1", "a2b3", "h8g7", "b3a2")
	if line := small().Search(t.Context(), Request{Start: start, Moves: moves, Depth: 6}).Lines[0]; line.Score > -500 {
		t.Errorf("a queen down, Black scores %v", line.Score)
	}
}

// forcesMate is the plain twin of the search: it prunes nothing.
func forcesMate(p board.Position, moves int) bool {
	return moves > 0 && slices.ContainsFunc(p.LegalMoves(nil), func(m board.Move) bool {
		next := p
		next.Play(m)
		if !next.HasLegalMove() {
			return next.InCheck()
		}
		return moves > 1 && !slices.ContainsFunc(next.LegalMoves(nil), func(reply board.Move) bool {
			after := next
			after.Play(reply)
			return !forcesMate(after, moves-1)
		})
	})
}

func TestMatesAgreeWithBruteForce(t *testing.T) {
	engine, mates := small(), 0
	for _, p := range randomPositions(t, 400) {
		engine.Clear()
		line := engine.Search(t.Context(), Request{Start: p, Depth: 7}).Lines[0]
		checkLegal(t, p, line)
		want := forcesMate(p, 2)
		if got := line.Score >= board.MateIn(2); got != want {
			t.Errorf("%s scores %v, but a mate in two is %t", p.FEN(), line.Score, want)
		}
		mates += count(want)
	}
	if mates < 10 {
		t.Errorf("only %d positions had a mate", mates)
	}
}

func TestLinesAreDistinctLegalAndSorted(t *testing.T) {
	engine := small()
	for _, p := range randomPositions(t, 100) {
		lines := engine.Search(t.Context(), Request{Start: p, Nodes: 3000, MultiPV: 4}).Lines
		if want := min(4, len(p.LegalMoves(nil))); len(lines) != want {
			t.Fatalf("%s: %d lines, want %d", p.FEN(), len(lines), want)
		}
		for i, line := range lines {
			checkLegal(t, p, line)
			for _, better := range lines[:i] {
				if better.Score < line.Score || better.Moves[0] == line.Moves[0] {
					t.Fatalf("%s: lines %v", p.FEN(), lines)
				}
			}
		}
	}
}

func TestClearMakesSearchesRepeatable(t *testing.T) {
	used := small()
	used.tt.generation = 1<<15 - 10 // so that the numbers start again on the way
	for _, p := range randomPositions(t, 40) {
		request := Request{Start: p, Nodes: 4000, MultiPV: 2}
		want := small().Search(t.Context(), request)
		for range 2 {
			used.Clear()
			got := used.Search(t.Context(), request)
			got.Time = want.Time
			if !reflect.DeepEqual(got, want) {
				t.Fatalf("%s: %+v after Clear, %+v from a new engine", p.FEN(), got, want)
			}
		}
	}
}

// Quiescence goes beyond the frames whose killers the main search resets.
func TestNoKillerOutlivesASearch(t *testing.T) {
	engine := small()
	stack := &engine.workers[0].stack
	start, _ := parse(t, kiwipete)
	engine.Search(t.Context(), Request{Start: start, Depth: 9})
	engine.Search(t.Context(), Request{Start: start, Depth: 1, Only: start.LegalMoves(nil)[:1]})
	for ply := 2; ply < len(stack); ply++ {
		if stack[ply].killer != board.NoMove {
			t.Fatalf("a killer is left at ply %d", ply)
		}
	}
}

func TestLimits(t *testing.T) {
	start, _ := parse(t, kiwipete)
	if r := small().Search(t.Context(), Request{Start: start, Nodes: 12345}); r.Nodes != 12345 {
		t.Errorf("searched %d nodes, want 12345", r.Nodes)
	}
	if r := small().Search(t.Context(), Request{Start: start, Depth: 5}); r.Depth != 5 {
		t.Errorf("reached depth %d, want 5", r.Depth)
	}
	if r := small().Search(t.Context(), Request{Start: start, MoveTime: 20 * time.Millisecond}); r.Time < 20*time.Millisecond {
		t.Errorf("stopped after %v, want 20ms", r.Time)
	}
	for _, tight := range []Request{{Nodes: 1}, {MoveTime: 1}, {Clock: Clock{Left: 1}}} {
		tight.Start, tight.MultiPV = start, 2
		if r := small().Search(t.Context(), tight); r.Depth < 1 || len(r.Lines) != 2 {
			t.Errorf("%+v does not finish depth 1", r)
		}
	}
	_, only := parse(t, kiwipete, "a1b1")
	if r := small().Search(t.Context(), Request{Start: start, Depth: 4, Only: only, MultiPV: 3}); len(r.Lines) != 1 || r.Lines[0].Moves[0] != only[0] {
		t.Errorf("lines %v, want only a1b1", r.Lines)
	}
}

func TestCancelledSearchStillHasAMove(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, p := range randomPositions(t, 30) {
		checkLegal(t, p, small().Search(ctx, Request{Start: p}).Lines[0])
	}
}

func TestCrowdedBoards(t *testing.T) {
	for _, fen := range []string{
		"R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w - - 0 1",
		"qqqqkqqq/qqqqqqqq/8/8/8/8/QQQQQQQQ/QQQQKQQQ w - - 0 1",
	} {
		p, _ := parse(t, fen)
		checkLegal(t, p, small().Search(t.Context(), Request{Start: p, Nodes: 50000}).Lines[0])
	}
}

func TestThreads(t *testing.T) {
	engine := New(Options{Threads: 4, HashMB: 1})
	for _, p := range randomPositions(t, 10) {
		checkLegal(t, p, engine.Search(t.Context(), Request{Start: p, Nodes: 20000}).Lines[0])
	}
	start, _ := parse(t, kiwipete)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	// Should the helpers never work, this runs into the test's time limit.
	engine.Search(ctx, Request{Start: start, Report: func(r Result) {
		if r.Nodes > engine.workers[0].nodes {
			cancel()
		}
	}})
}

func TestMatesALoneKing(t *testing.T) {
	for _, fen := range []string{"8/8/8/4k3/8/8/8/R3K3 w", "8/8/8/4K3/8/8/8/1q2k3 b"} {
		start, _ := parse(t, fen)
		engine, p, request := New(Options{Evaluation: Material}), start, Request{Start: start, Nodes: 5000}
		for p.Outcome() == board.NoResult {
			m := engine.Search(t.Context(), request).Lines[0].Moves[0]
			request.Moves = append(request.Moves, m)
			p.Play(m)
		}
		if p.Outcome() != board.WinFor(start.Turn()) || len(request.Moves) > 70 {
			t.Errorf("%s ends %v after %d half-moves", fen, p.Outcome(), len(request.Moves))
		}
	}
}
