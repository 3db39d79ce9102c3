package mine

import (
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/engine/searcher"
	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/internal/dev/ucitest"
	"github.com/chessmill/chessmill/pgn"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEngineThatAlwaysFailsEndsTheJob(t *testing.T) {
	const broken = "on go\ninfo string no network\n!exit"
	games := randomGames(t, board.Start(), 2, 40)
	mining := newJob(t, games, ucitest.Program(t, broken))
	labelling := newLabelJob(t, buildDataset(t, games, func(*build.Options) {}), mining.Engines.Program)
	_, mineErr := Mine(t.Context(), mining)
	_, labelErr := Label(t.Context(), labelling)
	for _, err := range []error{mineErr, labelErr} {
		if err == nil || !strings.Contains(err.Error(), "in a row") || !strings.Contains(err.Error(), "no network") {
			t.Errorf("got %v", err)
		}
	}
	ucitest.Program(t, "") // mends it
	if mined, labelled := mustRun(t, mining), mustLabel(t, labelling); mined.Skipped["engine_fault"]+labelled.Skipped["engine_fault"] > 0 {
		t.Errorf("the faults were kept: %+v, %+v", mined, labelled)
	}
}

func TestStockfishIsHeardOnItsOptions(t *testing.T) {
	source := buildDataset(t, randomGames(t, board.Start(), 1, 4), func(*build.Options) {})
	o := newLabelJob(t, source, testenv.Program(t, "stockfish"))
	var warnings []string
	o.Engines.Warn = func(text string) { warnings = append(warnings, text) }
	o.Engines.Options = []uci.Option{{Name: "multipv", Value: "5"}, {Name: "SyzygyPath", Value: t.TempDir()}, {Name: "EvalFile", Value: "nope.nnue"}}
	if _, err := Label(t.Context(), o); err == nil || !strings.Contains(err.Error(), "nope.nnue was not loaded") {
		t.Errorf("got %v", err)
	}
	if all := strings.Join(warnings, "\n"); strings.Count(all, "Found 0") != 1 || !strings.Contains(all, "MultiPV is 5") {
		t.Errorf("got the warnings %q", warnings)
	}
}

func TestLinesNeedNoTime(t *testing.T) {
	o := newJob(t, randomGames(t, board.Start(), 1, 4), ucitest.Program(t, `on go
		info depth 9 multipv 1 score cp 600 pv $1
		info depth 9 multipv 2 score cp 0 pv $2
		bestmove $1`))
	o.Rules.StartMove = 1
	if s := mustRun(t, o); s.Kept != 4 {
		t.Errorf("%+v", s)
	}
}

// A long game's searches are told a bounded number of moves, and find the same.
func TestLongGamesAreNotReplayedForEachSearch(t *testing.T) {
	g := &game{Game: pgn.Game{Start: board.Start()}}
	p := g.Start
	play := func(texts string) {
		for text := range strings.FieldsSeq(texts) {
			move := moves(t, &p, text)[0]
			g.Moves = append(g.Moves, move)
			p.Play(move)
		}
	}
	for range 5000 {
		play("g1f3 g8f6 f3g1 f6g8")
	}
	// Black, a queen down, is saved only by a repetition.
	play("e2e4 e7e5 g1f3 d8h4 f3h4 g8f6 h4f3 f6g8 f3h4 g8f6 h4f3 f6g8 f3h4")
	o := newJob(t, "-", builtIn)
	e, err := newExaminer(&o)
	check(t, err)
	for _, c := range e.walk(g) {
		if sent := c.Played - c.firstSent(); sent > 600 || c.Played <= 600 && sent != c.Played {
			t.Fatalf("after %d half-moves, %d are sent", c.Played, sent)
		}
	}
	engine, err := searcher.Start(t.Context(), searcher.Config{})
	check(t, err)
	defer engine.Close()
	whole, err := engine.Search(t.Context(), uci.Request{Start: g.Start, Moves: g.Moves, Limits: o.Engines.Limits, NewGame: true})
	check(t, err)
	c := candidate{game: g, history: g.positions(), finding: finding{Played: len(g.Moves)}}
	check(t, e.search(t.Context(), engine, &c, o.Engines.Limits))
	if c.Best != 0 || whole.Score != 0 || c.PV[0] != whole.Best {
		t.Errorf("got %+v, and from the whole game %+v", c.analysis, whole)
	}
}
