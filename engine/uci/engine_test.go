package uci

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/internal/option"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/internal/dev/ucitest"
)

func position(t testing.TB, fen string) board.Position {
	t.Helper()
	p, err := board.ParseFEN(fen)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestDialogue(t *testing.T) {
	var sent []string
	e := start(t, Config{
		Program: ucitest.Program(t, ""),
		Defaults: func(string) []Option {
			return []Option{{"Hash", "1"}, {"WeightsFile", "x"}, {"Threads", "1"}}
		},
		Options: []Option{{"threads", "2"}, {"Book File", "my book.bin"}, {Name: "Clear Hash"}},
		Log: func(isSent bool, line string) {
			if isSent {
				sent = append(sent, line)
			}
		},
	})
	initial := board.Start()
	clock := Limits{WhiteTime: time.Minute, BlackTime: time.Microsecond, BlackIncrement: time.Second, MovesToGo: 7}
	for _, request := range []Request{
		{Start: initial, Moves: parsePV(initial, []string{"e2e4", "c7c5"}), Limits: clock},
		{Start: position(t, "4k3/8/8/8/8/8/8/4K2R w K - 3 9"), Limits: Limits{Depth: 4}, NewGame: true},
	} {
		if _, err := e.Search(t.Context(), request); err != nil {
			t.Fatal(err)
		}
	}
	e.Close()
	want := []string{
		"uci",
		"setoption name Hash value 2",
		"setoption name Threads value 2",
		"setoption name Book File value my book.bin",
		"setoption name Clear Hash",
		"ucinewgame", "isready",
		"isready", "position startpos moves e2e4 c7c5", "go wtime 60000 btime 1 binc 1000 movestogo 7",
		"ucinewgame", "isready", "position fen 4k3/8/8/8/8/8/8/4K2R w K - 3 9", "go depth 4",
		"quit",
	}
	if !slices.Equal(sent, want) || e.Name() != "Scripted 1.0" {
		t.Errorf("%s was sent\n%s", e.Name(), strings.Join(sent, "\n"))
	}
}

func TestANewGameIsNotOnTheClock(t *testing.T) {
	const clearing = 300 * time.Millisecond
	e := start(t, Config{Serve: func(_ context.Context, in io.Reader, out io.Writer) error {
		answers := map[string]string{"uci": "uciok\n", "isready": "readyok\n", "go": "bestmove e2e4\n"}
		for lines := bufio.NewScanner(in); lines.Scan(); {
			command, _, _ := strings.Cut(lines.Text(), " ")
			if command == "ucinewgame" {
				time.Sleep(clearing)
			}
			fmt.Fprint(out, answers[command])
		}
		return nil
	}})
	began := time.Now()
	result, err := e.Search(t.Context(), Request{Start: board.Start(), Limits: Limits{WhiteTime: time.Minute}, NewGame: true})
	if uncounted := time.Since(began) - result.Elapsed; err != nil || uncounted < clearing {
		t.Errorf("%v of the wait is off the clock, want %v; error %v", uncounted, clearing, err)
	}
}

func TestWatchStopsAndIgnoresTheRest(t *testing.T) {
	e := start(t, Config{Program: ucitest.Program(t, `once go
		info depth 1 score cp 10 pv d2d4
		!await stop
		info depth 2 score cp 99 pv e2e4
		bestmove e2e4`)})
	request := opening
	request.Watch = func(Line) bool { return true }
	result, err := e.Search(t.Context(), request)
	if err != nil || result.Score != 10 || result.Best.UCI(false) != "d2d4" {
		t.Fatalf("got %+v, %v", result, err)
	}
	result, err = e.Search(t.Context(), opening)
	if err != nil || result.Score != 600 {
		t.Errorf("the next search got %+v, %v", result, err)
	}
}

func TestCancelledAsARestartEnds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	restarting := false
	e := start(t, Config{Program: ucitest.Program(t, ""), Log: func(_ bool, line string) {
		if restarting && line == "readyok" {
			cancel()
		}
	}})
	e.kill()
	restarting = true
	if _, err := e.Search(ctx, opening); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestEngineInThisProcess(t *testing.T) {
	answers := map[string]string{"uci": "id name Inside\r\nuciok\r\n", "isready": "readyok\n", "go nodes 100": "bestmove g1f3\n"}
	e := start(t, Config{Serve: func(_ context.Context, in io.Reader, out io.Writer) error {
		for lines := bufio.NewScanner(in); lines.Scan(); {
			fmt.Fprint(out, answers[lines.Text()])
		}
		return nil
	}})
	result, err := e.Search(t.Context(), opening)
	if err != nil || e.Name() != "Inside" || result.Best.UCI(false) != "g1f3" || result.Score != board.NoScore {
		t.Errorf("%s gave %+v, %v", e.Name(), result, err)
	}
	_, err = e.Search(t.Context(), Request{Start: position(t, castlingMates960), Limits: Limits{Depth: 1}})
	if !errors.Is(err, ErrNoChess960) {
		t.Errorf("a Chess960 position gave %v", err)
	}
}

func TestParseInfo(t *testing.T) {
	initial := board.Start()
	e4e5 := parsePV(initial, []string{"e2e4", "e7e5"})
	for text, want := range map[string]Line{
		"depth 7 seldepth 9 multipv 2 score cp -56 upperbound wdl 100 200 700 nodes 30 time 7 pv e2e4 e7e5": {
			MultiPV: 2, Depth: 7, Score: -56, Bound: true, Nodes: 30, Time: 7 * time.Millisecond, PV: e4e5, Complete: true,
			WDL: [3]int16{100, 200, 700},
		},
		"wdl 333 333 333": {Score: board.NoScore, WDL: [3]int16{333, 334, 333}},
		"wdl 500 500":     {Score: board.NoScore},
		"wdl -5 5 1000":   {Score: board.NoScore},
		"pv e2e4 e7e5 time 0 multipv 1 depth 0 score mate 3": {MultiPV: 1, Score: 31997, PV: e4e5, Complete: true},
		"multipv 1 depth 3 score mate -2 pv e2e4 e7e5 a1a8":  {MultiPV: 1, Depth: 3, Score: -31998, PV: e4e5, Complete: true},
		"depth 0 score mate 0":                               {Score: -32000},
		"score cp 123456":                                    {Score: 30000},
		"depth 4 string depth 9 score cp 1 pv a1a8":          {Depth: 4, Score: board.NoScore},
		"depth x score cp":                                   {Score: board.NoScore},
	} {
		if got, err := parseInfo(&initial, strings.Fields(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
}

func FuzzEngineLine(f *testing.F) {
	f.Add("depth 7 multipv 2 score cp -56 upperbound wdl 1 2 997 nodes 30 time 7 pv e2e4 e7e5")
	f.Add("name Move Overhead type spin default 10 min 0 max 5000")
	f.Fuzz(func(t *testing.T, text string) {
		if d, ok := option.Parse(strings.Fields(text)); ok && d.Name == "" {
			t.Error("an option without a name")
		}
		p := board.Start()
		line, _ := parseInfo(&p, strings.Fields(text))
		if line.Score != board.NoScore && (line.Score < -board.Mate || line.Score > board.Mate) {
			t.Errorf("score %d", line.Score)
		}
		if w := line.WDL; w != [3]int16{} && (w[0]+w[1]+w[2] != 1000 || slices.Min(w[:]) < 0) {
			t.Errorf("wdl %v", w)
		}
		for _, move := range line.PV {
			if !slices.Contains(p.LegalMoves(nil), move) {
				t.Fatalf("illegal move %s", move.UCI(false))
			}
			p.Play(move)
		}
	})
}

// White mates by castling, with the king on f1.
const castlingMates960 = "4rkr1/4p1p1/8/8/8/8/8/5K1R w H - 0 1"

func TestRealEngines(t *testing.T) {
	legal := position(t, "rn1qkbnr/ppp2p1p/3p2p1/4N3/2B1P3/2N5/PPPP1PPP/R1BbK2R w KQkq - 0 6")
	for _, name := range []string{"stockfish", "toga2"} {
		t.Run(name, func(t *testing.T) {
			testenv.Program(t, name)
			e := start(t, Config{Program: name})
			search := func(p board.Position, limits Limits) Result {
				result, err := e.Search(t.Context(), Request{Start: p, Limits: limits, NewGame: true})
				if err != nil {
					t.Fatal(err)
				}
				result.Time, result.Elapsed = 0, 0
				return result
			}
			for _, limits := range []Limits{{Depth: 6}, {Nodes: 20000}} {
				if r := search(legal, limits); legal.SAN(r.Best) != "Bxf7+" || r.Score < 29000 {
					t.Errorf("%v: %s, %v", limits, legal.SAN(r.Best), r.Score)
				}
			}
			// Toga ignores node limits, so this also tests the client's own stop.
			if a, b := search(board.Start(), Limits{Nodes: 3000}), search(board.Start(), Limits{Nodes: 3000}); !reflect.DeepEqual(a, b) {
				t.Errorf("the same search gave %+v and %+v", a, b)
			}
			if r := search(board.Start(), Limits{MoveTime: 20 * time.Millisecond}); r.Best == board.NoMove {
				t.Error("no move from a timed search")
			}
			if e.Stats().Restarts != 0 {
				t.Errorf("%+v", e.Stats())
			}
		})
	}
}

func TestChess960WithStockfish(t *testing.T) {
	e := start(t, Config{Program: testenv.Program(t, "stockfish")})
	result, err := e.Search(t.Context(), Request{Start: position(t, castlingMates960), Limits: Limits{Depth: 4}})
	if err != nil || !result.Best.IsCastling() || result.Score != board.MateIn(1) {
		t.Errorf("Chess960: %+v, %v", result, err)
	}
	// An engine left in Chess960 mode would not read e1g1, and answer for White.
	standard := position(t, "3k4/8/8/8/8/8/8/4K2R w K - 0 1")
	result, err = e.Search(t.Context(), Request{Start: standard, Moves: parsePV(standard, []string{"e1g1"}), Limits: Limits{Depth: 4}})
	if err != nil || result.Score >= 0 {
		t.Errorf("standard chess afterwards: %+v, %v", result, err)
	}
}

func TestSearchAllQueuesOnlyWhereThatIsKnownToWork(t *testing.T) {
	e := start(t, Config{Program: ucitest.Program(t, "")})
	_, err := e.SearchAll(t.Context(), []Request{{Start: board.Start(), Limits: Limits{Depth: 1}}})
	if !errors.Is(err, errors.ErrUnsupported) || e.Stats().Searches != 0 {
		t.Errorf("got %v after %+v", err, e.Stats())
	}
}
