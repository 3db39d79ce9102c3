package pgn

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/dev/testenv"
)

type expected struct {
	Rejected int
	Games    []struct {
		White    string
		Result   string
		StartFEN string `json:"start_fen"`
		Moves    []string
		Evals    []any
		Clocks   []*float32
	}
}

func caseFiles(t testing.TB) []string {
	paths, _ := filepath.Glob(testenv.Root("testdata", "pgn", "*.pgn"))
	if len(paths) == 0 {
		t.Fatal("no cases found")
	}
	return paths
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func collect(t testing.TB, all func(func(*Game, error) bool)) (games []*Game, faults []*Fault) {
	t.Helper()
	for game, err := range all {
		if fault, ok := errors.AsType[*Fault](err); ok {
			faults = append(faults, fault)
		} else if err != nil {
			t.Fatal(err)
		} else {
			games = append(games, game)
		}
	}
	return games, faults
}

func uci(g *Game) string {
	var moves []string
	for _, m := range g.Moves {
		moves = append(moves, m.UCI(g.Start.Chess960()))
	}
	return strings.Join(moves, " ")
}

func TestCases(t *testing.T) {
	for _, path := range caseFiles(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			var want expected
			if err := json.Unmarshal(must(os.ReadFile(strings.TrimSuffix(path, "pgn")+"json")), &want); err != nil {
				t.Fatal(err)
			}
			games, faults := collect(t, File(path))
			want.check(t, games, faults)
		})
	}
}

func (want *expected) check(t *testing.T, games []*Game, faults []*Fault) {
	t.Helper()
	if len(games) != len(want.Games) || len(faults) != want.Rejected {
		t.Fatalf("got %d games and the faults %v, want %d and %d", len(games), faults, len(want.Games), want.Rejected)
	}
	for i, g := range games {
		w := want.Games[i]
		same := func(what string, got, want any) {
			t.Helper()
			if !reflect.DeepEqual(got, want) {
				t.Fatalf("game on line %d: %s = %v, want %v", g.Line, what, got, want)
			}
		}
		same("White", g.Tag("White"), w.White)
		same("result", g.Result.String(), w.Result)
		same("moves", uci(g), strings.Join(w.Moves, " "))
		start, parse := board.Start(), board.ParseFEN
		if g.Start.Chess960() {
			parse = board.ParseFEN960
		}
		if w.StartFEN != "" {
			start = must(parse(w.StartFEN))
		}
		same("start", g.Start.FEN(), start.FEN())
		for ply, eval := range w.Evals {
			var got any
			if score := g.EvalAt(ply + 1); score != board.NoScore {
				got = float64(score)
				if _, mate := score.MateMoves(); mate {
					got = score.String()
				}
			}
			same("eval", got, eval)
		}
		for ply, clock := range w.Clocks {
			if clock == nil {
				clock = new(float32(NoClock))
			}
			same("clock", g.ClockAt(ply+2), *clock)
		}
	}
}
