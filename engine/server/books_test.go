package server

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/book"
	"github.com/chessmill/chessmill/internal/dev/testenv"
)

// writeBook writes a Polyglot book for the start position, with weights 30, 20 and so on.
func writeBook(t *testing.T, moves ...string) string {
	t.Helper()
	start := board.Start()
	var data []byte
	for i, text := range moves {
		m, err := start.ParseUCI(text)
		if err != nil {
			t.Fatal(err)
		}
		data = binary.BigEndian.AppendUint64(data, book.PolyglotKey(&start))
		data = append(binary.BigEndian.AppendUint16(data, uint16(m.From())<<6|uint16(m.To())), 0, byte(30-10*i), 0, 0, 0, 0)
	}
	path := filepath.Join(t.TempDir(), "my  book.bin")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func setBook(slot int, value string) string {
	return fmt.Sprintf("setoption name CTG/BIN Book %d File value %s", slot, value)
}

func TestBookOptions(t *testing.T) {
	mustMatch(t, transcript(t, "uci"), regexp.QuoteMeta(`option name (CTG) Book 1 Only Green type check default true
option name CTG/BIN Book 2 File type string default <empty>
option name Book 2 Width type spin default 1 min 1 max 20
option name Book 2 Depth type spin default 255 min 1 max 255
`))
	path, program := writeBook(t, "a2a3"), filepath.Dir(engineProgram(t))
	lone := filepath.Join(t.TempDir(), "lone")
	if err := os.WriteFile(lone+".ctg", make([]byte, 8192), 0o600); err != nil {
		t.Fatal(err)
	}
	for value, want := range map[string]string{
		path: "BIN Book [" + path + "] opened successfully",
		`"` + strings.ReplaceAll(path, "/", `\`) + `"`: "BIN Book [" + path + "] opened successfully",
		"none.bin":     "Could not open book file: " + filepath.Join(program, "none.bin"),
		path + ".ctb":  "Could not open CTG file: " + path + ".ctg",
		lone + ".ctg":  "Could not open CTO file: " + lone + ".cto",
		"'a/book.pgn'": "Unknown book type: 'a/book.pgn'",
	} {
		if got := transcript(t, setBook(1, value)); got != "info string "+want+"\n" {
			t.Errorf("%s: %q, want %q", value, got, want)
		}
	}
	for _, value := range []string{"", "<EMPTY>", "none.bin"} {
		mustMatch(t, transcript(t, setBook(1, path), setBook(1, value), "book"), `^Book 1: No book loaded$`)
	}
}

func TestPlayingFromBooks(t *testing.T) {
	const searched = `^info depth 1 `
	first, second := setBook(1, writeBook(t, "a2a3", "b2b3", "c2c3")), setBook(2, writeBook(t, "h2h3"))
	for commands, want := range map[string]string{
		"go wtime 1000 btime 1000":            `successfully\nbestmove a2a3\n\z`,
		"go":                                  `successfully\nbestmove a2a3\n\z`,
		"go movetime 1 searchmoves e2e4 a2a3": `successfully\nbestmove a2a3\n\z`,
		"go movetime 1 searchmoves h2h3":      searched,
		"go depth 1":                          searched,
		"go nodes 9":                          searched,
		"go mate 1 movetime 1":                searched,
		"go infinite":                         `^info depth`,
		"go ponder":                           `^info depth`,
		"position startpos moves e2e4;go movetime 1":                                         searched,
		"setoption name Book 1 Depth value 1;go":                                             `^bestmove a2a3$`,
		"setoption name Book 1 Depth value 1;position startpos moves g1f3 g8f6 f3g1 f6g8;go": `^bestmove h2h3$`,
	} {
		mustMatch(t, transcript(t, append([]string{first, second}, strings.Split(commands, ";")...)...), want)
	}
	got := transcript(t, append([]string{first, "setoption name Book 1 Width value 2"}, slices.Repeat([]string{"go"}, 60)...)...)
	if a, b := strings.Count(got, "bestmove a2a3"), strings.Count(got, "bestmove b2b3"); a == 0 || b == 0 || a+b != 60 {
		t.Errorf("at width 2:\n%s", got)
	}
}

func TestBookCommand(t *testing.T) {
	path := writeBook(t, "a2a3", "g1f3")
	got := transcript(t, setBook(2, path), "book", "position fen 7k/8/8/8/8/8/8/K6R b", "book")
	mustMatch(t, got, `\n\n \+---.*\n \| r \| n \| b \| q \| k \| b \| n \| r \| 8\n(.*\n){15}   a   b .*h\n\nFen: rnbq.*\nKey: [0-9A-F]{16}\nCheckers: \n\n`+
		regexp.QuoteMeta("Book 1: No book loaded\nBook 2 (BIN): "+path+"\n1 : a2a3 , count: 30  \n2 : g1f3 , count: 20  \n\n"))
	mustMatch(t, got, `^Checkers: h1 \n\n.*\n.*\nNo moves found for this position\n\n\z`)
}

func TestRealBooks(t *testing.T) {
	for _, name := range []string{"Perfect2021.ctg", "PowerPlay17-Sicilienne.cto", "simple.ctb", "gm2001.bin", "lasker-trap.bin"} {
		answers, err := os.ReadFile(testenv.Shared(t, "cases", "books", name[:len(name)-3]+"jsonl"))
		if err != nil {
			t.Fatal(err)
		}
		open := setBook(1, testenv.Shared(t, "data", "books", name))
		for line := range strings.Lines(string(answers)) {
			var c bookCase
			if err := json.Unmarshal([]byte(line), &c); err != nil {
				t.Fatal(err)
			}
			got := transcript(t, open, "setoption name Hash value 1", "position fen "+c.FEN, "book", "go movetime 1",
				"setoption name (CTG) Book 1 Only Green value false", "go movetime 1")
			if c.Found == nil {
				c.PickAny = c.Pick
			}
			mustMatch(t, got, `^Book 1 .*\n`+c.listing()+`\nBook 2: No book loaded\n`+answerPattern(c.Pick)+answerPattern(c.PickAny)+`\z`)
		}
	}
}

type bookCase struct {
	FEN, Pick string
	PickAny   string `json:"pick_any"`
	Found     *bool  // nil for Polyglot
	Moves     []struct {
		UCI                     string
		Weight, Win, Draw, Loss int
	}
}

func (c *bookCase) listing() (pattern string) {
	for i, m := range c.Moves {
		if c.Found == nil {
			pattern += fmt.Sprintf(`%d ?: %s ?, count: %d *\n`, i+1, m.UCI, m.Weight)
		} else {
			pattern += fmt.Sprintf(`%s +%d +%d +%d +%d +\n`, m.UCI, m.Win, m.Draw, m.Loss, m.Weight)
		}
	}
	switch {
	case c.Found != nil && !*c.Found:
		return `Position not found in book\n`
	case pattern == "":
		return `No moves found for this position\n`
	case c.Found != nil:
		return `MOVE +WIN +DRAW +LOSS +WEIGHT\n` + pattern
	}
	return pattern
}

func answerPattern(bookMove string) string {
	if bookMove == "" {
		return `(info depth .*\n)+bestmove .*\n`
	}
	return `bestmove ` + bookMove + `\n`
}
