package match

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/internal/ending"
	"github.com/chessmill/chessmill/engine/search"
	"github.com/chessmill/chessmill/engine/searcher"
	"github.com/chessmill/chessmill/engine/server"
	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/dev/ucitest"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/internal/sys/output"
	"github.com/chessmill/chessmill/internal/sys/stage"
	"github.com/chessmill/chessmill/pgn"
)

func TestMain(m *testing.M) {
	ucitest.MainIfAsked()
	m.Run()
}

func searchWith(name string, evaluation search.Evaluation) Player {
	return Player{Name: name, Engine: searcher.Config{
		Config:  uci.Config{Options: []uci.Option{{Name: "Hash", Value: "1"}}},
		BuiltIn: server.Options{Evaluation: evaluation},
	}}
}

func opening(t *testing.T, fen string, moves ...string) Opening {
	t.Helper()
	start, err := board.ParseFEN(fen)
	if err != nil {
		t.Fatal(err)
	}
	o := Opening{Start: start}
	for _, text := range moves {
		p := o.Position()
		m, err := p.ParseUCI(text)
		if err != nil {
			t.Fatal(err)
		}
		o.Moves = append(o.Moves, m)
	}
	return o
}

// quick returns options for quick games from random openings.
func quick(t *testing.T, n, workers int) Options {
	return Options{
		Games: n, Workers: workers, Limits: Limits{Nodes: 300}, Openings: Variety{RandomPlies: []int{4}, Seed: 7},
		Out: output.Target{Path: filepath.Join(t.TempDir(), "games.pgn"), Format: ".pgn", Force: true},
	}
}

func saved(t *testing.T, o Options) (games []*pgn.Game) {
	t.Helper()
	sources, err := feed.List(t.Context(), []string{o.Out.Path}, nil, nil)
	fixture.Check(t, err)
	_, err = feed.Games(t.Context(), feed.Whole(sources), feed.Options{Strict: true}, func(_ int, g *pgn.Game) error {
		games = append(games, g)
		return nil
	})
	fixture.Check(t, err)
	return games
}

func TestMatchSwapsColoursAndIsRepeatable(t *testing.T) {
	o, again := quick(t, 12, 1), quick(t, 12, 5)
	s, err := Run(t.Context(), searchWith("A", search.PieceSquare), searchWith("B", search.Material), o)
	if err != nil || s.Games != 12 || s.Openings != 6 || s.Wins <= s.Losses {
		t.Fatalf("%+v, %v", s, err)
	}
	games, wins := saved(t, o), 0
	for i, g := range games {
		if g.Tag("White") != "AB"[i%2:][:1] || !slices.Equal(g.Moves[:4], games[i^1].Moves[:4]) {
			t.Errorf("game %d is not the twin of its neighbour:\n%s", i+1, g)
		}
		if g.Result == board.WinFor(board.Color(i%2)) {
			wins++
		}
	}
	if wins != s.Wins {
		t.Errorf("the games hold %d wins, the summary %d", wins, s.Wins)
	}
	if _, err := Run(t.Context(), searchWith("A", search.PieceSquare), searchWith("B", search.Material), again); err != nil {
		t.Fatal(err)
	}
	if stage.Digest(o.Out.Path) != stage.Digest(again.Out.Path) {
		t.Error("five workers played other games than one")
	}
}

func TestEvalsBelongToThePositionAfterTheMove(t *testing.T) {
	o := quick(t, 1, 1)
	o.Limits = Limits{Depth: 6}
	o.Openings = Variety{List: []Opening{opening(t, "r2Bk2r/ppp2ppp/3p4/2bNp3/2Pnn1b1/3P4/PP2NPPP/R2QKB1R w KQkq - 0 1", "h2h3")}}
	if _, err := Selfplay(t.Context(), searchWith("A", nil), o); err != nil {
		t.Fatal(err)
	}
	if want := "1. h3 {[%eval #-2]} 1... Nf3+ {[%eval #-1]} 2. gxf3 {[%eval #-1]} 2... Bxf2# 0-1"; !strings.Contains(strings.ReplaceAll(saved(t, o)[0].String(), "\n", " "), want) {
		t.Errorf("want %s in:\n%s", want, saved(t, o)[0])
	}
}

func TestRulesEndGames(t *testing.T) {
	shuffle := strings.Fields("g1f3 g8f6 f3g1 f6g8 g1f3 g8f6 f3g1 f6g8")
	for want, o := range map[ending.Reason]Opening{
		ending.Checkmate:            opening(t, "7k/8/6K1/8/8/8/8/R7 w - - 99 80", "a1a8"),
		ending.FiftyMoves:           opening(t, "7k/8/6K1/8/8/8/8/R7 w - - 99 80", "a1a7"),
		ending.Stalemate:            opening(t, "7k/5Q2/8/8/8/8/8/K7 b"),
		ending.InsufficientMaterial: opening(t, "7k/8/8/8/8/8/8/KN6 b"),
		ending.Repetition:           opening(t, board.StartFEN, shuffle...),
		"":                          opening(t, board.StartFEN, shuffle[:7]...),
	} {
		if g := newGame(0, o); g.overByRule() != (want != "") || g.ending != want {
			t.Errorf("ending %q, want %q", g.ending, want)
		}
	}
}

func TestAdjudication(t *testing.T) {
	for _, c := range []struct {
		plies      int
		score, odd board.Score // all scores but the last but two, and that one
		want       board.Result
	}{
		{20, 1200, board.MateIn(3), board.WhiteWins},
		{20, -1200, -1000, board.BlackWins},
		{20, -1200, board.NoScore, board.NoResult},
		{20, 1200, 900, board.NoResult},
		{20, 0, 0, board.NoResult},
		{90, 0, -10, board.Draw},
		{90, 0, 11, board.NoResult},
	} {
		g := game{moves: make([]board.Move, c.plies), evals: slices.Repeat([]board.Score{c.score}, c.plies+1)}
		g.evals[c.plies-2], g.evals[c.plies] = c.odd, board.NoScore
		g.adjudicate()
		if g.result != c.want {
			t.Errorf("%+v: result %v", c, g.result)
		}
	}
}

func TestAFaultLosesTheGame(t *testing.T) {
	for _, script := range []string{"on go\n!exit", "on go\nbestmove a1a1"} {
		var warnings []string
		o := quick(t, 4, 1)
		o.Warn = func(message string) { warnings = append(warnings, message) }
		s, err := Run(t.Context(), searchWith("A", nil), Player{Engine: searcher.Config{Config: uci.Config{Program: ucitest.Program(t, script)}}}, o)
		if err != nil || s.Wins != 4 || s.Faults != [2]int{0, 4} || len(warnings) != 4 || saved(t, o)[0].Tag("Termination") != "rules infraction" {
			t.Errorf("%q: %+v, %v, %q", script, s, err, warnings)
		}
	}
}

func TestABrokenEngineStopsTheGames(t *testing.T) {
	broken := Player{Engine: searcher.Config{Config: uci.Config{Program: ucitest.Program(t, "on go\ninfo string no network\n!exit")}}}
	o := quick(t, 100, 2)
	_, matchErr := Run(t.Context(), searchWith("A", nil), broken, o)
	_, selfplayErr := Selfplay(t.Context(), broken, o)
	for _, err := range []error{matchErr, selfplayErr} {
		if err == nil || !strings.Contains(err.Error(), "6 games in a row") || !strings.Contains(err.Error(), "no network") {
			t.Errorf("got %v", err)
		}
	}
	if left, _ := filepath.Glob(o.Out.Path + "*"); len(left) > 0 {
		t.Errorf("games that were never played left %q", left)
	}
}

func TestClocks(t *testing.T) {
	o := quick(t, 2, 1)
	o.Limits = Limits{Clock: time.Nanosecond, Increment: time.Hour}
	o.Openings = Variety{List: []Opening{opening(t, "7k/8/8/8/8/8/8/KR6 w")}}
	s, err := Run(t.Context(), searchWith("A", nil), searchWith("A", nil), o)
	if err != nil || s.Draws != 2 || s.TimeForfeits != [2]int{1, 1} || s.Players != [2]string{"A (1)", "A (2)"} {
		t.Errorf("out of time against a bare king: %+v, %v", s, err)
	}
	o.Openings = Variety{List: []Opening{opening(t, "7k/8/8/8/8/8/8/KR6 b")}}
	s, err = Run(t.Context(), searchWith("A", nil), searchWith("B", nil), o)
	if err != nil || s.Pairs[2] != 1 || saved(t, o)[0].Result != board.WhiteWins {
		t.Errorf("out of time against a rook: %+v, %v", s, err)
	}
	o.Limits = Limits{Clock: time.Hour, Increment: time.Hour, Depth: 1}
	_, err = Run(t.Context(), searchWith("A", nil), searchWith("B", nil), o)
	if err != nil {
		t.Fatal(err)
	}
	if left := saved(t, o)[0].Clocks[2]; left <= 2.9*3600 || left > 3*3600 {
		t.Errorf("%v seconds left after two moves, want nearly three hours", left)
	}
}

func TestAMatchResumes(t *testing.T) {
	a, b := searchWith("A\xe9", search.PieceSquare), searchWith("B", search.Material)
	for _, name := range []string{"games.pgn", "games.pgn.zst", "games.pgn.gz"} {
		whole, cut := quick(t, 6, 2), quick(t, 6, 1)
		whole.Out.Path, cut.Out.Path, cut.Out.Force = filepath.Join(t.TempDir(), name), filepath.Join(t.TempDir(), name), false
		want, err := Run(t.Context(), a, b, whole)
		fixture.Check(t, err)

		var got Summary
		for _, stop := range []int64{1, 3, -1} { // in the middle of a pair
			ctx, cancel := context.WithCancel(t.Context())
			before, began := got.Games, int64(-1)
			cut.Progress = func(_ string, done, _ int64) {
				if began < 0 {
					began = done
				}
				if stop > 0 && done >= stop {
					cancel()
				}
			}
			got, err = Run(ctx, a, b, cut)
			cancel()
			if began != int64(before) || got.Games != len(saved(t, cut)) || err != nil && !errors.Is(err, context.Canceled) {
				t.Fatalf("%s: began at game %d after %d, and saved %d: %v", name, began, before, got.Games, err)
			}
		}
		want.Out = cut.Out.Path
		if !reflect.DeepEqual(got, want) || stage.Digest(cut.Out.Path) != stage.Digest(whole.Out.Path) {
			t.Errorf("%s: other games than without a break: %+v, want %+v", name, got, want)
		}
		if left, _ := os.ReadDir(filepath.Dir(cut.Out.Path)); len(left) != 1 {
			t.Errorf("%s: left %v", name, left)
		}
	}
}

func TestResumingReplacesOnlyItsOwnGames(t *testing.T) {
	o := quick(t, 1000, 1)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	o.Out.Force, o.Progress = false, func(_ string, done, _ int64) {
		if done > 0 {
			cancel()
		}
	}
	_, _ = Selfplay(ctx, searchWith("A", nil), o)
	games, err := os.ReadFile(o.Out.Path)
	fixture.Check(t, err)
	fixture.Check(t, os.WriteFile(o.Out.Path, append(games, "1. e4 *\n"...), 0o666))
	if _, err := Selfplay(t.Context(), searchWith("A", nil), o); err == nil || !strings.Contains(err.Error(), "exists") {
		t.Errorf("got %v", err)
	}
}

func TestTwoAtOnceLoseNoGames(t *testing.T) {
	first := quick(t, 2, 1)
	first.Out.Force = false
	second := first
	second.Games, second.Limits.Nodes = 1, 100
	first.Progress = func(_ string, done, _ int64) {
		if done == 1 {
			if _, err := Selfplay(t.Context(), searchWith("A", nil), second); err != nil {
				t.Error(err)
			}
		}
	}
	_, err := Selfplay(t.Context(), searchWith("A", nil), first)
	first.Out.Path = strings.TrimSuffix(first.Out.Path, ".pgn") + "-2.pgn"
	if err == nil || !strings.Contains(err.Error(), first.Out.Path) || len(saved(t, first)) != 2 || len(saved(t, second)) != 1 {
		t.Errorf("got %v", err)
	}
}

func TestDrawChoosesAsTheWholeListDoes(t *testing.T) {
	var list []Opening
	start := board.Start()
	for _, m := range start.LegalMoves(nil) {
		list = append(list, Opening{Start: start, Moves: []board.Move{m}})
	}
	first := func(v Variety, n int) (openings []Opening) {
		d := v.newDrawer()
		for i := range n {
			openings = append(openings, d.draw(i))
		}
		return openings
	}
	for _, n := range []int{1, 7, len(list), 30} {
		drawn := Variety{RandomPlies: []int{1}, Seed: uint64(n)}
		whole := drawn
		whole.List = list
		fixture.Check(t, drawn.use(func(visit func(Opening)) error {
			for _, o := range list {
				visit(o)
			}
			return nil
		}))
		fixture.Check(t, drawn.choose(n))
		if len(drawn.List) != min(n, len(list)) || !reflect.DeepEqual(first(drawn, n), first(whole, n)) {
			t.Errorf("the first %d differ, or %d are held", n, len(drawn.List))
		}
	}
}

func TestOpeningsVary(t *testing.T) {
	pawnMoves := func(p *board.Position) []board.Move {
		return slices.DeleteFunc(p.LegalMoves(nil), func(m board.Move) bool { return p.RoleAt(m.From()) != board.Pawn })
	}
	list := []Opening{opening(t, board.StartFEN, "e2e4"), opening(t, board.StartFEN, "d2d4")}
	seen, firstMoves := map[string]bool{}, map[board.Move]int{}
	d := (&Variety{List: list, Book: pawnMoves, BookPlies: 1, RandomPlies: []int{1}}).newDrawer()
	for n := range 200 {
		o := d.draw(n)
		fen := o.Position().FEN()
		if len(o.Moves) != 3 || o.Moves[1].From().Rank() != 6 || seen[fen] {
			t.Fatalf("opening %d: %s", len(seen), fen)
		}
		seen[fen] = true
		firstMoves[o.Moves[0]]++
	}
	if firstMoves[list[0].Moves[0]] != 100 {
		t.Errorf("the list is used unevenly: %v", firstMoves)
	}
}

// simulate sums up pairs of games in which the first player wins and draws with the given chances.
func simulate(random *rand.Rand, pairs int, win, draw float64) Summary {
	s := newSummary("A", "B")
	for range 2 * pairs {
		g := game{result: board.BlackWins}
		if x := random.Float64(); x < win {
			g.result = board.WhiteWins
		} else if x < win+draw {
			g.result = board.Draw
		}
		s.add(g.outcome(board.White))
	}
	return s
}

func TestEloIntervalHoldsTheTruth(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, c := range []struct {
		pairs          int
		win, draw, elo float64
	}{{200, 0.6, 0.3, 190.85}, {50, 0.2, 0.6, 0}, {100, 0.95, 0.04, 603.86}, {10, 0.2, 0.1, -190.85}} {
		hits := 0
		for range 1000 {
			s := simulate(random, c.pairs, c.win, c.draw)
			if _, lowest, highest := s.Elo(); lowest <= c.elo && c.elo <= highest {
				hits++
			}
		}
		if hits < 930 || hits > 990 {
			t.Errorf("%+v: the 95%% interval held the truth %d times in 1000", c, hits)
		}
	}
}

func TestEloOfOneSidedResults(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	won, drawn := simulate(random, 10, 1, 0), simulate(random, 10, 0, 1)
	if elo, lowest, highest := won.Elo(); !math.IsInf(elo, 1) || !math.IsInf(highest, 1) || lowest < 100 || lowest > 300 {
		t.Errorf("20 wins: %v, from %v to %v", elo, lowest, highest)
	}
	if elo, _, highest := drawn.Elo(); elo != 0 || highest < 30 || highest > 200 {
		t.Errorf("20 draws: %v, at most %v", elo, highest)
	}
}
