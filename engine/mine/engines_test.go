package mine

import (
	"strings"
	"testing"

	"github.com/chessmill/chessmill/engine/internal/jobtest"
	"github.com/chessmill/chessmill/internal/dev/fixture"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/searcher"
	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/internal/dev/ucitest"
	"github.com/chessmill/chessmill/pgn"
)

func TestLinesNeedNoTime(t *testing.T) {
	o := newJob(t, jobtest.RandomGames(t, board.Start(), 1, 4), ucitest.Program(t, `on go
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
	fixture.Check(t, err)
	for _, c := range e.walk(g) {
		if sent := c.Played - c.firstSent(); sent > 600 || c.Played <= 600 && sent != c.Played {
			t.Fatalf("after %d half-moves, %d are sent", c.Played, sent)
		}
	}
	engine, err := searcher.Start(t.Context(), searcher.Config{})
	fixture.Check(t, err)
	defer engine.Close()
	whole, err := engine.Search(t.Context(), uci.Request{Start: g.Start, Moves: g.Moves, Limits: o.Engines.Limits, NewGame: true})
	fixture.Check(t, err)
	c := candidate{game: g, history: g.positions(), finding: finding{Played: len(g.Moves)}}
	fixture.Check(t, e.search(t.Context(), engine, &c, o.Engines.Limits))
	if c.Best != 0 || whole.Score != 0 || c.PV[0] != whole.Best {
		t.Errorf("got %+v, and from the whole game %+v", c.analysis, whole)
	}
}

func TestEngineThatAlwaysFailsEndsTheJob(t *testing.T) {
	games := jobtest.RandomGames(t, board.Start(), 2, 40)
	o := newJob(t, games, ucitest.Program(t, "on go\ninfo string no network\n!exit"))
	if _, err := Mine(t.Context(), o); err == nil || !strings.Contains(err.Error(), "in a row") || !strings.Contains(err.Error(), "no network") {
		t.Errorf("got %v", err)
	}
	ucitest.Program(t, "") // mends it
	if s := mustRun(t, o); s.Skipped["engine_fault"] > 0 {
		t.Errorf("the faults were kept: %+v", s)
	}
}
