package pgn

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/corentings/chess/v2"

	"github.com/chessmill/chessmill/board"
)

func checkRoundTrip(t *testing.T, g *Game) {
	t.Helper()
	games, faults := collect(t, Games(strings.NewReader(g.String())))
	if len(games) != 1 || len(faults) > 0 {
		t.Fatalf("%s reads as %v, %v", g, games, faults)
	}
	if back := games[0]; back.Start.FEN() != g.Start.FEN() || back.Result != g.Result ||
		!slices.Equal(back.Moves, g.Moves) || !slices.Equal(back.Evals, g.Evals) || len(back.Clocks) != len(g.Clocks) {
		t.Fatalf("%s reads as %s", g, back)
	}
}

func TestWrittenGamesReadBack(t *testing.T) {
	for _, path := range caseFiles(t) {
		games, _ := collect(t, File(path))
		for _, g := range games {
			checkRoundTrip(t, g)
		}
	}
}

func TestAppendPGN(t *testing.T) {
	g := &Game{
		Tags:   []Tag{{"My Tag]", "x"}, {"FEN", "stale"}, {"white", "Player \"A\"\n\\"}, {"Result", "1-0"}, {"Event", "Test"}},
		Start:  must(board.ParseFEN960("1r2k3/8/8/8/8/8/8/1R2K3 b Qq - 0 9")),
		Evals:  []board.Score{-5, board.NoScore, board.NoScore, board.MateIn(-2)},
		Clocks: []float32{3599.25, NoClock, NoClock, 60},
		Result: board.Draw,
	}
	position := g.Start
	for _, san := range []string{"O-O-O", "Rb2", "Rd7", "Rb8+"} {
		g.Moves = append(g.Moves, must(position.ParseSAN([]byte(san))))
		position.Play(g.Moves[len(g.Moves)-1])
	}
	const want = `[Event "Test"]
[White "Player \"A\" \\"]
[Result "1/2-1/2"]
[My_Tag_ "x"]
[Variant "Chess960"]
[SetUp "1"]
[FEN "1r2k3/8/8/8/8/8/8/1R2K3 b Bb - 0 9"]

9... O-O-O {[%eval -0.05] [%clk 0:59:59.25]} 10. Rb2 {a) 1-0 b} 10... Rd7
11. Rb8+ {[%eval #-2] [%clk 0:01:00]} 1/2-1/2

`
	remarks := []string{"", "a} 1-0\nb", "", ""}
	if got := string(g.AppendPGN(nil, func(i int) string { return remarks[i] })); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestFromChess(t *testing.T) {
	const text = "[Event \"Test\"]\n[White \"Player A\"]\n[Result \"1-0\"]\n\n" +
		"1. e4 {[%eval 0.3] [%clk 0:01:00]} e5 (1... c5) 2. Nf3 Nc6 3. Bc4 Bc5 4. O-O 1-0\n"
	want, _ := collect(t, Games(strings.NewReader(text)))
	want[0].Line = 0
	if got := must(FromChess(chess.NewGame(must(chess.PGN(strings.NewReader(text)))))); !reflect.DeepEqual(got, want[0]) {
		t.Errorf("got %s, want %s", got, want[0])
	}

	const fen = "k7/8/8/8/8/8/p7/7K b - - 3 40"
	played := chess.NewGame(must(chess.FEN(fen)))
	if err := played.PushNotationMove("a2a1n", chess.UCINotation{}, nil); err != nil {
		t.Fatal(err)
	}
	if got := must(FromChess(played)); got.Start.FEN() != fen || uci(got) != "a2a1n" || got.Result != board.Draw {
		t.Errorf("got %s", got)
	}
	if got := must(FromChess(chess.NewGame())); got.Start != board.Start() || len(got.Moves) > 0 {
		t.Errorf("got %s", got)
	}
}
