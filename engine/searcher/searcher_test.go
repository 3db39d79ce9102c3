package searcher

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/server"
	"github.com/chessmill/chessmill/engine/uci"
)

// piped returns the same engine behind the UCI implementation, which is the direct one's judge.
func piped(config Config) Config {
	config.Serve = func(ctx context.Context, in io.Reader, out io.Writer) error {
		return server.Serve(ctx, in, out, config.BuiltIn)
	}
	return config
}

func withOptions(options ...uci.Option) Config { return Config{Config: uci.Config{Options: options}} }

func start(t testing.TB, config Config) Searcher {
	t.Helper()
	s, err := Start(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

// An answer is all that a search tells, less its times.
type answer struct {
	uci.Result
	watched []uci.Line
}

// ask searches, and stops at the report of the given number unless that is 0.
func ask(t *testing.T, s Searcher, request uci.Request, stopAt int) (a answer) {
	t.Helper()
	request.Watch = func(line uci.Line) bool {
		line.Time = 0
		a.watched = append(a.watched, line)
		return len(a.watched) == stopAt
	}
	result, err := s.Search(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	result.Time, result.Elapsed = 0, 0
	a.Result = result
	return a
}

func TestDirectAnswersAsThePipedEngine(t *testing.T) {
	starts := []string{
		board.StartFEN,
		"r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1",
		"bqnb1rkr/pp3ppp/3ppn2/2p5/5P2/P2P4/NPP1P1PP/BQ1BNRKR w HFhf - 2 9",
		"8/8/4k3/8/8/3RK3/8/8 b - - 80 90",
		"7k/5Q2/8/8/8/8/8/K7 b - - 0 1",
		"6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, multiPV := range []string{"1", "3"} {
		config := withOptions(uci.Option{Name: "multipv", Value: multiPV})
		config.Defaults = func(string) []uci.Option {
			return []uci.Option{{Name: "hash", Value: "0"}, {Name: "MultiPV", Value: "9"}, {Name: "Absent", Value: "1"}}
		}
		direct, judge := start(t, config), start(t, piped(config))
		if direct.Name() != judge.Name() || !reflect.DeepEqual(direct.Settings(), judge.Settings()) || !direct.HasOption("hash") || direct.HasOption("Absent") {
			t.Fatalf("%s has %v, want %s with %v", direct.Name(), direct.Settings(), judge.Name(), judge.Settings())
		}
		for _, fen := range starts {
			position, err := board.ParseFEN(fen)
			if err != nil {
				t.Fatal(err)
			}
			request, stopAt := uci.Request{Start: position}, 0
			for range 60 {
				// A piped search runs on for a while after it is stopped, so its hash must then be cleared.
				request.NewGame = len(request.Moves) == 0 || stopAt > 0 || random.IntN(8) == 0
				request.Limits = []uci.Limits{{Nodes: 1 + random.Int64N(2000)}, {Depth: 1 + random.IntN(4)}, {Nodes: 500, Depth: 3}}[random.IntN(3)]
				stopAt = max(random.IntN(30)-24, 0)
				got, want := ask(t, direct, request, stopAt), ask(t, judge, request, stopAt)
				if !reflect.DeepEqual(got, want) {
					t.Fatalf("%s, moves %v, %v:\n got %+v\nwant %+v", fen, request.Moves, request.Limits, got, want)
				}
				if got.Best == board.NoMove {
					break
				}
				request.Moves = append(request.Moves, got.Best)
			}
		}
		if got, want := direct.Stats(), judge.Stats(); got.Searches != want.Searches || got.Nodes != want.Nodes {
			t.Errorf("counted %+v, want %+v", got, want)
		}
	}
}

func TestDirectRefusesOptionsAsThePipedEngine(t *testing.T) {
	for _, o := range []uci.Option{{Name: "Absent"}, {Name: "Hash", Value: "0"}, {Name: "Ponder", Value: "1"}, {Name: "EvalFile", Value: "a\nquit"}} {
		_, got := Start(t.Context(), withOptions(o))
		_, want := Start(t.Context(), piped(withOptions(o)))
		if got == nil || want == nil || got.Error() != want.Error() {
			t.Errorf("%v: got %v, want %v", o, got, want)
		}
	}
}

func TestDirectRefusesAMissingFile(t *testing.T) {
	for _, name := range []string{"EvalFile", "CTG/BIN Book 1 File"} {
		_, err := StartPool(t.Context(), withOptions(uci.Option{Name: name, Value: "absent.bin"}), 2)
		if err == nil || !strings.Contains(err.Error(), "absent.bin") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestDirectPlaysFromABookOnlyByTime(t *testing.T) {
	config := withOptions(uci.Option{Name: "CTG/BIN Book 1 File", Value: "../book/testdata/openings.bin"})
	direct, judge := start(t, config), start(t, piped(config))
	for limits, fromBook := range map[uci.Limits]bool{{MoveTime: time.Second}: true, {Depth: 2}: false} {
		request := uci.Request{Start: board.Start(), Limits: limits}
		got, want := ask(t, direct, request, 0), ask(t, judge, request, 0)
		if !reflect.DeepEqual(got, want) || (got.Score == board.NoScore) != fromBook {
			t.Errorf("%v: got %+v, want %+v", limits, got, want)
		}
	}
}

func TestDirectUsesTheMoversClock(t *testing.T) {
	position := board.Start()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	result, err := start(t, Config{}).Search(ctx, uci.Request{
		Start: position, Moves: position.LegalMoves(nil)[:1],
		Limits: uci.Limits{WhiteTime: 100 * time.Hour, BlackTime: 100 * time.Millisecond},
	})
	if err != nil || result.Best == board.NoMove {
		t.Errorf("%+v, %v", result, err)
	}
}

func TestDirectEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := start(t, Config{}).Search(ctx, uci.Request{
		Start: board.Start(), Limits: uci.Limits{Depth: 99}, Watch: func(uci.Line) bool { cancel(); return false },
	})
	if !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func BenchmarkDepthOne(b *testing.B) {
	for name, config := range map[string]Config{"direct": {}, "piped": piped(Config{})} {
		b.Run(name, func(b *testing.B) {
			s, request := start(b, config), uci.Request{Start: board.Start(), Limits: uci.Limits{Depth: 1}, NewGame: true}
			for b.Loop() {
				if _, err := s.Search(b.Context(), request); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
