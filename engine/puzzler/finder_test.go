package puzzler

import (
	"cmp"
	"context"
	"math"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/engine/puzzle"
	"github.com/chessmill/chessmill/engine/searcher"
	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/pgn"
)

var testLimits = uci.Limits{Nodes: 20_000}

// rescaled is an engine with other centipawns.
type rescaled struct {
	searcher.Searcher
	factor float64
}

func (r rescaled) Search(ctx context.Context, request uci.Request) (uci.Result, error) {
	rescale := func(line uci.Line) uci.Line {
		if _, mates := line.Score.MateMoves(); !mates {
			line.Score = board.Centipawns(int(r.factor * float64(line.Score)))
		}
		return line
	}
	watch := request.Watch
	request.Watch = func(line uci.Line) bool { return watch(rescale(line)) }
	result, err := r.Searcher.Search(ctx, request)
	result.Line = rescale(result.Line)
	return result, err
}

func startBuiltIn(t *testing.T, multiPV string) searcher.Searcher {
	options := []uci.Option{{Name: "MultiPV", Value: multiPV}, {Name: "Hash", Value: "1"}}
	engine, err := searcher.Start(t.Context(), searcher.Config{Config: uci.Config{Options: options}})
	fixture.Check(t, err)
	t.Cleanup(engine.Close)
	return engine
}

const (
	legal = "1. e4 e5 2. Nf3 d6 3. Bc4 Bg4 4. Nc3 g6 5. Nxe5 Bxd1 6. Bxf7+ Ke7 7. Nd5# 1-0"
)

func TestRules(t *testing.T) {
	two := startBuiltIn(t, "2")
	engines := map[string]searcher.Searcher{
		"two lines": two, "one line": startBuiltIn(t, "1"), "small pawns": rescaled{two, 0.25}, "large pawns": rescaled{two, 5},
	}
	cases := []struct {
		name, fen, moves, want string
		minMoves               int
	}{
		{name: "a mate runs to its end, once", moves: legal, want: "6. Bxf7+ Ke7 7. Nd5#"},
		{name: "too short", moves: legal, minMoves: 3},
		{name: "a fork", fen: "r5k1/pp3ppp/8/3N4/8/7P/PP3PP1/6K1 b - - 0 1", moves: "1... Rc8 *", want: "2. Ne7+ Kf8 3. Nxc8"},
		{name: "scores that show no swing", fen: "r5k1/pp3ppp/8/3N4/8/7P/PP3PP1/6K1 w - - 0 1", moves: "1. a3 {[%eval 0]} Rc8 {[%eval 0]} *"},
		{name: "taking a queen is one move", moves: "1. e4 e5 2. Nf3 Qh4 *"},
		{name: "two mates in one", fen: "6k1/1qq2ppp/8/8/8/8/5PPP/R3R1K1 b - - 0 1", moves: "1... Qcb6 *", want: "2. Re8#"},
		{name: "another move wins too", fen: "6k1/q4ppp/8/8/8/8/1B3PPP/4R1K1 b - - 0 1", moves: "1... Qa3 *"},
		{name: "already ahead", fen: "6k1/p4ppp/8/8/8/8/5PPP/4R1K1 b - - 0 1", moves: "1... a6 *"},
		{name: "a diagram would promise castling", fen: "6k1/1qq2ppp/8/8/8/8/5PPP/R3K3 b - - 0 1", moves: "1... Qbb6 *"},
		{name: "and here it is so", fen: "6k1/qq3ppp/8/8/8/8/5PPP/3RK2R b K - 0 1", moves: "1... Qaa6 *", want: "2. Rd8#"},
	}
	all, err := filter.New(filter.Options{}, 0)
	fixture.Check(t, err)
	for name, engine := range engines {
		scale, err := measureScale(t.Context(), engine, testLimits)
		fixture.Check(t, err)
		for _, c := range cases {
			for game, err := range pgn.Games(strings.NewReader("[FEN \"" + cmp.Or(c.fen, board.StartFEN) + "\"]\n\n" + c.moves)) {
				fixture.Check(t, err)
				f := finder{analyst: analyst{engine: engine, limits: testLimits}, scale: scale, minMoves: c.minMoves, filter: all, game: game}
				s, err := f.find(t.Context())
				fixture.Check(t, err)
				got := ""
				for i, position := range game.Positions() {
					if s != nil && i == s.Played {
						got = puzzle.Movetext(*position, s.Line...)
					}
				}
				if got != c.want {
					t.Errorf("%s, %s: got %q, want %q", name, c.name, got, c.want)
				}
			}
		}
	}
}

func TestTheScaleUndoesAnEnginesFactor(t *testing.T) {
	engine := startBuiltIn(t, "2")
	plain, err := measureScale(t.Context(), engine, testLimits)
	fixture.Check(t, err)
	for factor, want := range map[float64]float64{0.5: 2 * plain, 3: plain / 3, 0: 0, -1: 0} {
		if got, _ := measureScale(t.Context(), rescaled{engine, factor}, testLimits); math.Abs(got-want) > 0.02*want {
			t.Errorf("with scores × %g the scale is %g, want %g", factor, got, want)
		}
	}
}
