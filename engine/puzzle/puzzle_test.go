package puzzle

import (
	"bytes"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/pgn"
)

func readGame(t *testing.T, text string) *pgn.Game {
	t.Helper()
	for game, err := range pgn.Games(strings.NewReader(text)) {
		fixture.Check(t, err)
		return game
	}
	t.Fatal("no game in ", text)
	return nil
}

func TestAttempts(t *testing.T) {
	const start = "[FEN \"2r3k1/5ppp/8/7Q/8/8/4R3/4R1K1 b - - 0 1\"]\n\n1... Ra8 "
	line := readGame(t, start+"2. Re8+ Rxe8 3. Rxe8# 1-0")
	for moves, want := range map[string]string{
		"*":                         "unplayed",
		"2. Re8+ *":                 "found",
		"2. Re8+ Rxe8 3. Rxe8# 1-0": "found",
		"2. Qh4 h6 *":               "missed 2. Qh4",
		"2. Re8+ Rxe8 3. Rf1 *":     "missed 3. Rf1",
	} {
		p := Puzzle{Before: line.Start, Moves: line.Moves, Game: readGame(t, start+moves), Played: 1}
		written := readGame(t, string(p.AppendPGN(nil)))
		if got := written.Tag("InGame"); got != want || written.Start != p.Start() || written.Result != board.WhiteWins {
			t.Errorf("%s: want %s, got\n%s", moves, want, written)
		}
	}
}

func TestAddressesAndOpenings(t *testing.T) {
	for tag, want := range map[string]string{
		`Site "https://lichess.org/abcdEFGH"`:            "https://lichess.org/abcdEFGH/black#2,",
		`Site "https://lichess.org/abcdEFGH/white#9"`:    "https://lichess.org/abcdEFGH/black#2,",
		`Link "https://me:secret@example.org/game?id=1"`: "https://example.org/game?id=1#2,",
		`Site "javascript:alert(1)"`:                     ",",
		`Opening "King's Gambit: Falkbeer, Modern"`:      ",Kings_Gambit Kings_Gambit_Falkbeer",
		`Opening "=SUM(A1) Caro-Kann"`:                   ",SUM_A1_Caro-Kann",
	} {
		game := readGame(t, "["+tag+"]\n\n1. e4 e5 2. Nf3 *")
		p := Puzzle{Before: game.Start, Game: game}
		p.Before.Play(game.Moves[0])
		p.Moves = game.Moves[1:]
		start := p.Start()
		p.URL = GameURL(game, &start)
		if got := strings.Join(p.Row()[8:], ","); got != want {
			t.Errorf("%s: got %q, want %q", tag, got, want)
		}
	}
}

const (
	header = "PuzzleId,FEN,Moves,Rating,RatingDeviation,Popularity,NbPlays,Themes,GameUrl,OpeningTags\n"
	stale  = "abcde,6k1/p4ppp/8/8/8/8/8/R3R1K1 b - - 0 1,a7a6 e1e8,1500,80,90,12,fork,https://example.org/1,\n"
	fresh  = "abcde,6k1/p4ppp/8/8/8/8/8/R3R1K1 b - - 0 1,a7a6 e1e8,1500,80,90,12,backRankMate endgame mate mateIn1 oneMove rookEndgame,https://example.org/1,\n"
)

func tag(t *testing.T, input string) (output, faults string, err error) {
	var out bytes.Buffer
	_, err = Tagger{Name: "in.csv", Each: func(*Puzzle) {}, Fault: func(f *pgn.Fault) error {
		faults += f.Error()
		return nil
	}}.Tag(t.Context(), strings.NewReader(input), &out)
	return out.String(), faults, err
}

func TestTaggingKeepsTheThemesThatItHasNoRuleFor(t *testing.T) {
	input := strings.Replace(stale, "fork", "zugzwang crushing fork mateIn3 long lesson7 opening crushing", 1)
	want := strings.Replace(fresh, "endgame mate mateIn1 oneMove rookEndgame", "crushing endgame lesson7 mate mateIn1 oneMove rookEndgame zugzwang", 1)
	if got, _, err := tag(t, input); got != header+want || err != nil {
		t.Errorf("%v\n%s", err, got)
	}
}

func TestTaggingFilesAsPeopleSaveThem(t *testing.T) {
	for name, input := range map[string]string{
		"clean":      header + stale,
		"no header":  stale,
		"old":        strings.TrimSuffix(stale, ",\n"),
		"Windows":    "\ufeff" + strings.ReplaceAll(header+stale, "\n", "\r\n"),
		"Mac":        strings.ReplaceAll(header+stale, "\n", "\r"),
		"semicolons": "sep=;\n" + strings.ReplaceAll(header+stale, ",", ";"),
		"tabs":       strings.ReplaceAll(header+stale, ",", "\t"),
		"title":      "My \"best\" puzzles\n,,,\n" + header + ",,,\n\n" + stale,
		"joined":     header + "\ufeff" + header + stale,
	} {
		if got, faults, err := tag(t, input); got != header+fresh || faults != "" || err != nil {
			t.Errorf("%s: %v %s\n%s", name, err, faults, got)
		}
	}
	const want = "moves,fen,Themes\ne2e4 e7e5,rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w,defensiveMove oneMove opening\n"
	if got, _, _ := tag(t, "moves,fen\ne2e4 e7e5,"+board.StartFEN[:45]); got != want {
		t.Errorf("other columns: %s", got)
	}
}

func TestTaggingKeepsAFaultyRow(t *testing.T) {
	for moves, want := range map[string]string{"a7a6 e1f8": "illegal move", "a7a6": "1 half-moves", "": "0 half-moves"} {
		row := strings.Replace(stale, "a7a6 e1e8", moves, 1)
		got, faults, err := tag(t, "title\n"+header+stale+row)
		if got != header+fresh+row || err != nil || !strings.Contains(faults, want) || !strings.Contains(faults, "in.csv:4") {
			t.Errorf("%q: %v %s\n%s", moves, err, faults, got)
		}
	}
	if _, faults, _ := tag(t, strings.Replace(stale, "/", "", 1)+stale); !strings.Contains(faults, "in.csv:1") {
		t.Errorf("a broken first row gives %q", faults)
	}
	for _, input := range []string{"", "1. e4 e5 *\n", header + "a,b,c\n", header + stale + "a,\"b\n"} {
		if _, _, err := tag(t, input); err == nil {
			t.Errorf("%q is taken", input)
		}
	}
}

// Tagging what was tagged changes nothing.
func FuzzTag(f *testing.F) {
	f.Add(header + stale)
	f.Add("title\n" + strings.ReplaceAll(stale+stale, ",", ";"))
	f.Fuzz(func(t *testing.T, input string) {
		once, _, err := tag(t, input)
		if err != nil || strings.ContainsAny(once, "\"\r\ufeff") {
			return
		}
		if twice, _, err := tag(t, once); twice != once || err != nil {
			t.Errorf("%q became %q: %v", once, twice, err)
		}
	})
}
