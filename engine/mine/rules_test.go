package mine

import (
	"testing"
	"time"

	"github.com/chessmill/chessmill/engine/internal/jobtest"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/uci"
)

func moves(t *testing.T, p *board.Position, text string) []board.Move {
	t.Helper()
	move, err := p.ParseUCI(text)
	if err != nil {
		t.Fatal(err)
	}
	return []board.Move{move}
}

func withTiers(tiers [3]Tier) Rules {
	r := DefaultRules()
	r.Tiers = tiers
	return r
}

func TestScoreBounds(t *testing.T) {
	defaults, positional := DefaultRules(), DefaultRules()
	positional.Positional = true
	defence := withTiers([3]Tier{{2000, 300}, {51, -100}, {-50, -150}})
	uneven := withTiers([3]Tier{{2000, 1500}, {1000, 50}, {500, 100}})
	start := board.Start()
	for _, c := range []struct {
		rules        Rules
		best, second board.Score
		want         verdict
	}{
		{defaults, 499, -300, lowScore},
		{defaults, 500, 100, kept},
		{defaults, 500, 101, smallGap},
		{defaults, 999, 150, dull},
		{defaults, 1000, 200, kept},
		{defaults, 1999, 250, dull},
		{defaults, 2000, 300, kept},
		{defaults, 29999, 600, dull},
		{defaults, 31997, 600, kept},
		{defaults, 31997, 601, dull},
		{defaults, 31999, 31995, smallGap},
		{defaults, 700, -31998, kept},
		{defaults, 31999, -31999, kept},
		{defaults, 700, board.NoScore, noSecondLine},
		{defence, -9, -6015, kept},
		{defence, -50, -149, smallGap},
		{uneven, 31990, 2001, dull},
		{uneven, 31990, 2000, kept},
		{uneven, 1200, 80, dull},
		{positional, 100, -10, kept},
		{positional, 120, 24, dull},
		{positional, 0, -50, kept},
		{positional, 150, 50, kept},
		{positional, 151, 50, dull},
	} {
		a := analysis{Best: c.best, Second: c.second, PV: moves(t, &start, "e2e4")}
		if got := c.rules.afterSearch(&start, &a); got != c.want {
			t.Errorf("%v, %d and %d: %s, want %s", c.rules.tiers(), c.best, c.second, got, c.want)
		}
		if screen := (Screen{Nodes: 1}); c.want == kept && !screen.passes(&c.rules, &start, &a) {
			t.Errorf("%v, %d and %d: screened out", c.rules.tiers(), c.best, c.second)
		}
	}
}

func TestCapturesAndPromotions(t *testing.T) {
	p := jobtest.Position(t, "4k3/P7/8/3pP3/8/8/8/4K3 w - d6 0 20")
	for _, c := range []struct {
		move                string
		complexity          int
		obvious, positional bool
		want                verdict
	}{
		{move: "e5d6", complexity: 1, want: obviousCapture},
		{move: "e5d6", complexity: 2, want: kept},
		{move: "e5d6", obvious: true, want: kept},
		{move: "a7a8q", want: kept},
		{move: "e5d6", complexity: 2, positional: true, want: notQuiet},
		{move: "a7a8q", positional: true, want: notQuiet},
	} {
		rules := DefaultRules()
		rules.KeepObviousCaptures, rules.Positional = c.obvious, c.positional
		a := analysis{Best: 600, PV: moves(t, p, c.move), Complexity: c.complexity}
		if got := rules.afterSearch(p, &a); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestBeforeSearch(t *testing.T) {
	const rookAndKnight = "4k3/4n3/8/8/8/8/8/K3R3 w - - 0 1"
	for _, c := range []struct {
		fen   string
		rules Rules
		want  verdict
	}{
		{board.StartFEN, DefaultRules(), undecided},
		{board.StartFEN, Rules{MaxPieceValue: 61}, tooManyPieces},
		{rookAndKnight, Rules{MinPieceValue: 8, MaxPieceValue: 8, Pin: true}, undecided},
		{rookAndKnight, Rules{MinPieceValue: 9, MaxPieceValue: 62}, tooFewPieces},
		{"4k3/4n3/8/8/8/8/8/K3R3 b - - 0 1", Rules{MaxPieceValue: 62, Pin: true}, noPin}, // the mover's own
		{"4k3/4p3/8/8/8/8/8/K3R3 w - - 0 1", Rules{MaxPieceValue: 62, Pin: true}, noPin}, // a pawn
		{"4k3/4N3/8/8/8/8/8/K3R3 w - - 0 1", Rules{MaxPieceValue: 62, Pin: true}, noPin}, // a discovered check
		{"4k3/4n3/8/8/8/8/8/K3B3 w - - 0 1", Rules{MaxPieceValue: 62, Pin: true}, noPin}, // the wrong slider
		{"4k3/8/8/8/8/8/8/K3R3 b - - 0 1", DefaultRules(), inCheck},
		{"k7/8/8/8/8/8/8/KR6 b - - 0 1", DefaultRules(), onlyMove},
	} {
		if got := c.rules.beforeSearch(jobtest.Position(t, c.fen)); got != c.want {
			t.Errorf("%s, %+v: %q, want %q", c.fen, c.rules, got, c.want)
		}
	}
}

func TestComplexityAndEarlyStop(t *testing.T) {
	start, rules := board.Start(), DefaultRules()
	line := func(rank, depth int, score board.Score, move string, seconds time.Duration) uci.Line {
		return uci.Line{MultiPV: rank, Depth: depth, Score: score, PV: moves(t, &start, move), Time: seconds * time.Second, Complete: true}
	}
	bound, partial := line(1, 6, 900, "a2a3", 0), line(1, 7, 0, "a2a3", 9)
	bound.Bound, partial.Complete = true, false
	for name, c := range map[string]struct {
		lines      []uci.Line
		stop       verdict // at the last line
		complexity int
	}{
		"shallow changes": {lines: []uci.Line{line(1, 2, 0, "e2e4", 0), line(1, 3, 0, "d2d4", 0), line(1, 4, 0, "e2e4", 0)}},
		"there and back": {complexity: 2, lines: []uci.Line{
			line(1, 4, 0, "e2e4", 0), line(1, 5, 0, "d2d4", 0), line(2, 5, 0, "a2a3", 0), line(1, 6, 0, "e2e4", 0),
		}},
		"bounds and partial lines": {lines: []uci.Line{line(1, 5, 900, "e2e4", 0), bound, partial, line(1, 7, 900, "e2e4", 0)}},
		"half the score":           {lines: []uci.Line{line(1, 5, 250, "e2e4", 5)}},
		"under half the score":     {stop: lowScore, lines: []uci.Line{line(1, 4, 0, "e2e4", 4), line(1, 5, 249, "d2d4", 5)}},
		"low, but a second line":   {lines: []uci.Line{line(1, 5, 0, "e2e4", 4), line(2, 5, -200, "d2d4", 5)}},
		"under half the gap":       {stop: smallGap, lines: []uci.Line{line(1, 5, 600, "e2e4", 5), line(2, 5, 401, "d2d4", 5)}},
		"gap closed by line one": {stop: smallGap, complexity: 1, lines: []uci.Line{
			line(1, 5, 600, "e2e4", 5), line(2, 5, 400, "d2d4", 5), line(1, 6, 599, "c2c4", 6),
		}},
	} {
		a, stop := newAnalysis(), undecided
		for _, l := range c.lines {
			if stop != undecided {
				t.Errorf("%s: stopped too soon", name)
			}
			stop = a.add(l, &rules, l.Time >= 5*time.Second)
		}
		if stop != c.stop || a.Complexity != c.complexity {
			t.Errorf("%s: stop %q, complexity %d", name, stop, a.Complexity)
		}
	}
}

func TestScreen(t *testing.T) {
	p, rules, screen := jobtest.Position(t, "4k3/8/8/3p4/4P3/8/8/4K3 w - - 0 20"), DefaultRules(), Screen{Margin: 250}
	for _, c := range []struct {
		best, second      board.Score
		move              string
		bestChanged, want bool
	}{
		{250, 100, "e4e5", false, true},
		{249, -500, "e4e5", false, false},
		{400, 251, "e4e5", false, false},
		{31999, 850, "e4e5", false, true},
		{31999, 851, "e4e5", false, false},
		{600, 0, "e4d5", false, false},
		{600, 0, "e4d5", true, true},
		{0, board.NoScore, "e4e5", false, true},
	} {
		a := analysis{Best: c.best, Second: c.second, PV: moves(t, p, c.move), bestChanged: c.bestChanged}
		if screen.passes(&rules, p, &a) != c.want {
			t.Errorf("%+v: the opposite", c)
		}
	}
}
