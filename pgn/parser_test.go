package pgn

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/pgn/pgntext"
)

const (
	header = "[Event \"A\"]\n[Result \"1-0\"]\n\n"
	sound  = header + "1. d4 1-0\n\n"
)

// outline gives each game as its moves and result, and each fault as its reason.
func outline(r io.Reader) string {
	var parts []string
	for g, err := range Games(r) {
		if fault, ok := errors.AsType[*Fault](err); ok {
			parts = append(parts, fault.Reason)
		} else if err != nil {
			parts = append(parts, err.Error())
		} else {
			parts = append(parts, strings.TrimSpace(uci(g)+" "+g.Result.String()))
		}
	}
	return strings.Join(parts, ", ")
}

var notations = []struct{ name, text, want string }{
	{"glyphs and marks", header + "1.e4+- e5± 2Nf3! N Nc6=/+ ∞ D 1-0", "e2e4 e7e5 g1f3 b8c6 1-0"},
	{"result glued to mate", "1. f3 e5 2. g4 Qh4#0-1", "f2f3 e7e5 g2g4 d8h4 0-1"},
	{"other draws", "1. e4 1/2\n1. d4 0.5-0.5\n1. c4 \xbd-\xbd", "e2e4 1/2-1/2, d2d4 1/2-1/2, c2c4 1/2-1/2"},
	{"Windows-1252 punctuation", header + "1.\xa0e4 1\x85d5 2. e\xd7d5 1\x960", "e2e4 d7d5 e4d5 1-0"},
	{"spaced result", "[Result \"1 - 0\"]\n1. e4 1 - 0\n", "e2e4 1-0"},
	{"promotion in brackets", `[FEN "8/P5k1/8/8/8/2K5/8/8 w"] 1. a8(Q) (1. a8=R) *`, "a7a8q *"},
	{"promotion to nothing", `[FEN "8/P5k1/8/8/8/2K5/8/8 w"] 1. a8 *`, "illegal_move"},
	{"German letters", header + "1. Sf3 1-0", "unreadable"},
	{"Cyrillic letters", header + "1. Кf3 1-0", "unreadable"},
	{"lower-case piece", header + "1. nf3 1-0", "unreadable"},
	{"bare command", header + "1. e4 [%clk 0:01:00] e5 1-0", "e2e4 e7e5 1-0"},
	{"impossible start", `[FEN "8/8/8/8/8/8/8/8 w - - 0 1"] *`, "bad_position"},
	{"960 by file letters", `[FEN "1r2k3/8/8/8/8/8/8/1R2K3 w Bb - 0 1"] 1. O-O-O *`, "e1b1 *"},
	{"curly quotes", "[Result “0-1”]\n[FEN “k7/8/8/8/8/8/8/K7 b”]\n\n1... Kb8\n", "a8b8 0-1"},
	{"all on one line", strings.ReplaceAll(sound+sound, "\n", " "), "d2d4 1-0, d2d4 1-0"},
	{"blank line among tags", "[FEN \"k7/8/8/8/8/8/8/K7 b\"]\n\n" + header + "1... Kb8 1-0", "a8b8 1-0"},
	{"header without moves", "[Event \"B\"]\n[FEN \"k7/8/8/8/8/8/8/K7 b\"]\n\n" + sound, "*, d2d4 1-0"},
	{"open variation", header + "1. e4 (1. d4 1-0\n\n" + sound, "cut_off, d2d4 1-0"},
	{"open comment in a variation", header + "1. e4 (1. d4 {x) 1-0\n\n" + header + "1. d4 {y} 1-0", "cut_off, d2d4 1-0"},
	{"open comment, no blank lines", strings.ReplaceAll(header+"1. e4 { 1-0\n"+header+"1. d4 {y} 1-0", "\n\n", "\n"), "cut_off, d2d4 1-0"},
	{"cut file joined to another", header + "1. e4 e5" + sound, "cut_off, d2d4 1-0"},
	{"cut in the tags", sound + `[Event "B`, "d2d4 1-0, cut_off"},
	{"cut at the front", "20. e4 e5 1-0\n\n" + sound, "cut_off, d2d4 1-0"},
	{"no tags, no results", "1. e4 e5\n1. d4 d5\n", "e2e4 e7e5 *, cut_off"},
	{"prose with moves", "1. e4 openings (part 1\n{draft\n[2021]\n" + sound, "d2d4 1-0"},
	{"numbered prose", "1. Introduction\n2. Games {1-0\n\n" + sound, "d2d4 1-0"},
	{"remarks between games", header + "1. e4 1-0 {won\n1. c4 was safer}\n-----\n" + sound, "e2e4 1-0, d2d4 1-0"},
	{"mixed line ends", strings.ReplaceAll(header+"1. e4 ; x\ne5 1-0\n", "\n", "\r") + sound, "e2e4 e7e5 1-0, d2d4 1-0"},
	{"lines", "2021 A@H[Event \"@$\"]@M1. e4 ; x@Me5 1-0\r\n\r\n2021 A@H[Event \"A\"]@M1. e4 {@M1-0\n2021 B", "e2e4 e7e5 1-0, cut_off, cut_off"},
	{"lines, cut off", "2021 A@H[Result \"1-0\"]@M1. e4\n2021 A@H[Result \"1-0\"]@M1. e4", "e2e4 1-0, cut_off"},
}

func TestNotations(t *testing.T) {
	for _, c := range notations {
		if got := outline(strings.NewReader(c.text)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestTags(t *testing.T) {
	for text, want := range map[string]string{
		`[ White  "a" ]`:             "a",
		"[White\u00a0\"a\"]":         "a",
		`[White"a"]`:                 "a",
		`[White "C:\games\"]`:        `C:\games\`,
		`[White "a \"b\"] c"]`:       `a "b"] c`,
		`[White "a ["b"] c"]`:        `a ["b"] c`,
		`[White "a"] ; remark`:       "a",
		`[White "a`:                  "a",
		`[White a]`:                  "a",
		`[White "a"][WHITE "b"]`:     "b",
		`[White "a"][White Elo "1"]`: "a",
		"[White \"\xe9 é\"]":         "é é",
	} {
		games, _ := collect(t, Games(strings.NewReader("[Event \"A\"]\n"+text+"\n\n1. e4 *")))
		if len(games) != 1 || games[0].Tag("White") != want || len(games[0].Moves) != 1 {
			t.Errorf("%s: got %v, want White %q", text, games, want)
		}
	}
}

func TestScoresInComments(t *testing.T) {
	for _, c := range []struct{ white, black, want string }{
		{"+M5/9 1s", "-M4/9 1s", "#2 #2"},
		{"(e2-e4 e7-e5) +0.44/10\n5", "(e7e5)\n-M2/9 3", "0.44 #2"},
		{"(f8b8) +M0/28 0", "(a8a7) -M0/28 0", "#0 #1"},
		{"d=35, pv=e4 e5, wv=0.47, R50=50", " d=3, wv=-M9, ", "0.47 #-4"},
		{"(e5) [%eval 12,19] [%emt 00:00:51]", "[%eval -#8,13]", "0.12 #-8"},
		{"[%eval 120,19]", "[%eval 110,20]", "1.20 1.10"},
		{"[%eval 2,19]", "[%eval 1.5,20]", "2.00 1.50"},
		{"[%eval 2]", "[%eval\n-.125]", "2.00 -0.13"},
		{"[%eval 99999999999999999999.0]", "[%eval #0]", "300.00 #-0"},
		{"[%eval 0.1] +0.50/9", "[%eval none] book", "0.10 none"},
		{"+0.30 14/21 60 9000", "-M4 9/12 3 80", "0.30 #2"},
		{"30/12", "-25/12 41ms", "0.30 0.25"},
		{"M3/12 4ms", "-M2/12", "#2 #2"},
		{"+M5/9", "-M4/9", "#2 #2"},
		{"1/2", "a draw", "none none"},
		{"[%evp 0,2,20,32767,-45]", "", "none -0.45"},
		{"[%evp 1,9,20,30,40] [%eval 1.00]", "", "1.00 0.30"},
		{"1.5/2 in the match", "1/2 was offered; rwv=3", "none none"},
	} {
		games, _ := collect(t, Games(strings.NewReader(fmt.Sprintf("1. e4 {%s} (1. d4 {[%%eval 9.0]}) e5 {%s} *", c.white, c.black))))
		if got := fmt.Sprint(games[0].EvalAt(1), games[0].EvalAt(2)); got != c.want {
			t.Errorf("{%s} {%s}: got %s, want %s", c.white, c.black, got, c.want)
		}
	}
}

func TestFaultsNameThePlace(t *testing.T) {
	_, faults := collect(t, Games(strings.NewReader(sound+header+"1. e4 Ke7 1-0")))
	if want := "input:6: illegal move 1... Ke7"; len(faults) != 1 || faults[0].Error() != want {
		t.Errorf("got %v, want %s", faults, want)
	}
}

// repeated yields size bytes of a text said over and over.
func repeated(text string, size int) io.Reader {
	block := strings.Repeat(text, 1<<16/len(text))
	parts := make([]io.Reader, size/len(block))
	for i := range parts {
		parts[i] = strings.NewReader(block)
	}
	return io.MultiReader(parts...)
}

func TestInputPastALimitCostsOneGame(t *testing.T) {
	const beyond = input.MaxRecord + 1<<20
	for _, c := range []struct {
		name, before, text string
		size               int
		want               string
	}{
		{"long word", header, "x", beyond, "too_long"},
		{"long comment", header + "1. e4 {", "x\n", beyond, "too_long"},
		{"long tag", `[Event "`, "x", beyond, "too_long"},
		{"comment within the limit", header + "1. e4 {", "x", input.MaxRecord - 1<<20, "e2e4 1-0"},
		{"blank lines in a comment", header + "1. e4 {", "\n", input.MaxRecord / 2, "e2e4 1-0"},
		{"many moves", header, "Nf3 Nf6 Ng1 Ng8 ", 1 << 17, "too_long"},
		{"many tags", "", "[A \"\"]\n", 1 << 16, "too_long"},
		{"round brackets", header, "(", 1 << 20, "cut_off"},
		{"square brackets", header + "1. e4 ", "[", 1 << 20, "e2e4 1-0"},
		{"padding", header + "1. e4 1-0", "\x00", 2 * beyond, "e2e4 1-0"},
	} {
		text := io.MultiReader(strings.NewReader(sound+c.before), repeated(c.text, c.size), strings.NewReader("} 1-0\n\n"+sound))
		if got, want := outline(text), "d2d4 1-0, "+c.want+", d2d4 1-0"; got != want {
			t.Errorf("%s: got %.200q, want %q", c.name, got, want)
		}
	}
}

// readInChunks describes all that is read, places included.
func readInChunks(text []byte, size int) (all []string) {
	p := Parser{Scores: &Scores{Head: func() []byte { return text }}}
	var chunk input.Chunk
	cutter := input.Cutter{R: bytes.NewReader(text), Syntax: pgntext.Syntax(pgntext.PGN), Size: size}
	for cutter.Next(&chunk) == nil {
		for g, fault := range p.Games(chunk.Data, chunk.Line, chunk.Offset, chunk.More) {
			if fault != nil {
				all = append(all, fault.Error())
			} else {
				all = append(all, fmt.Sprint(g.Line, g.Offset, g.Tags, g.Start.FEN(), g.Moves, g.Evals, g.Clocks, g.Result, g.Doubt))
			}
		}
	}
	return all
}

func checkCuts(t interface{ Fatalf(string, ...any) }, text []byte, size int) {
	if got, want := readInChunks(text, size), readInChunks(text, len(text)+1); !slices.Equal(got, want) {
		t.Fatalf("%q in chunks of %d:\n%q\nas a whole:\n%q", text, size, got, want)
	}
}

func TestCutsChangeNothing(t *testing.T) {
	var all []byte
	for _, path := range caseFiles(t) {
		all = append(all, must(os.ReadFile(path))...)
	}
	for size := 1; size < 2000; size += 37 {
		checkCuts(t, all, size)
	}
	scraps := []string{
		sound, header, "[Event \"A\"]\n", "[Site \"B\"]\n", "[Site \"B\"]", "[Site \"", "[Site ", "\n", "\n", "\n\n", "\r", "\r\n", " ",
		"1. e4 ", "e5 ", "Nf3", "1-0", "1-0\n", "*", "{", "}", "(", ")", ";", "%", "\"", "[", "]", "prose", "\ufeff", "\x00",
	}
	rapid.Check(t, func(t *rapid.T) {
		text := []byte(strings.Join(rapid.SliceOfN(rapid.SampledFrom(scraps), 10, 60).Draw(t, "text"), ""))
		for _, size := range []int{1, 7, 30, 100} {
			checkCuts(t, text, size)
		}
	})
}

func FuzzParser(f *testing.F) {
	for _, path := range caseFiles(f) {
		f.Add(must(os.ReadFile(path)), uint8(40))
	}
	for _, c := range notations {
		f.Add([]byte(c.text), uint8(3))
	}
	f.Fuzz(func(t *testing.T, text []byte, size uint8) {
		checkCuts(t, text, int(size)+1)
		for g := range Games(bytes.NewReader(text)) {
			if g != nil {
				checkRoundTrip(t, g)
			}
		}
	})
}

func TestKeepComesBeforeTheMoves(t *testing.T) {
	p := Parser{Keep: func(g *Game, _ [][]byte) bool {
		return len(g.Moves) == 0 && g.Tag("Event") == "A" && g.Result == board.WhiteWins
	}}
	var lines []int64
	for g, fault := range p.Games([]byte("[Event \"B\"]\n1. Ke2 1-0\n"+sound), 1, 0, false) {
		if fault != nil {
			t.Fatalf("a game that was turned down was played: %v", fault)
		}
		lines = append(lines, g.Line)
	}
	if !slices.Equal(lines, []int64{3}) {
		t.Errorf("got games on lines %v, want 3", lines)
	}
}

func TestScreenSeesTheEndingAndChangesNoGame(t *testing.T) {
	const moves = "1. e4 { [%clk 0:03:00] } 1... e5 { [%clk 0:02:59] } 2. Nf3 { [%clk 0:02:58] } 2... Nc6 { [%clk 0:02:57] } "
	var text []byte
	for _, ending := range []string{"0-1", "{ White left the game. } 0-1", "1-0", "3. Ke3 0-1", "{ 1-0\n\n[a] } 0-1"} {
		text = append(text, "[Event \"A\"]\n\n"+moves+ending+"\n\n"...)
	}
	read := func(p Parser) (all []any) {
		for g, fault := range p.Games(text, 1, 0, false) {
			if fault != nil {
				all = append(all, *fault)
			} else {
				all = append(all, *g.Clone())
			}
		}
		return all
	}
	blackWins := func(g *Game) bool { return g.PlayedResult() == board.BlackWins }
	got, want := read(Parser{Screen: blackWins}), read(Parser{Keep: func(g *Game, _ [][]byte) bool { return blackWins(g) }})
	if len(got) != 3 || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestParserDoesNotAllocate(t *testing.T) {
	game := "[White \"\xe9 \\\"\"]\n[Result \"1-0\"]\n\n1. e4 {[%eval 0.2] [%clk 0:01:00]} (1. d4) e5! 2. Nf3 Nf6 3. Bc4 Be7 4. O-O 1-0\n\n"
	text, games := []byte(strings.Repeat(game, 100)), 0
	p := Parser{Scores: &Scores{Head: func() []byte { return text }}}
	allocations := testing.AllocsPerRun(1, func() {
		for g := range p.Games(text, 1, 0, false) {
			games += len(g.Moves) / 7
		}
	})
	if allocations > 5 || games != 200 {
		t.Errorf("%v allocations for 100 games; %d games read in two runs", allocations, games)
	}
}

func TestTextWithoutGamesIsAnError(t *testing.T) {
	for text, want := range map[string]string{"": "", "<html>Not found</html>\n": "input holds no games; expected PGN or .lpgn"} {
		if got := outline(strings.NewReader(text)); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
