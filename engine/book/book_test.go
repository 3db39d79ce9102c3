package book

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/dev/testenv"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// after returns the position that UCI moves lead to from a FEN.
func after(fen, moves string) *board.Position {
	p := must(board.ParseFEN(fen))
	for move := range strings.FieldsSeq(moves) {
		p.Play(must(p.ParseUCI(move)))
	}
	return &p
}

func writeFile(t testing.TB, path string, data []byte) string {
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func open(t testing.TB, path string) *Book {
	b := must(Open(path))
	t.Cleanup(func() { b.Close() })
	return b
}

// weights writes moves as "e2e4:10 d2d4:5".
func weights(moves []Move) string {
	var words []string
	for _, m := range moves {
		words = append(words, fmt.Sprintf("%s:%d", m.Move.UCI(false), m.Weight))
	}
	return strings.Join(words, " ")
}

func checkLegal(t *testing.T, p *board.Position, moves []Move) {
	for _, m := range moves {
		if !slices.Contains(p.LegalMoves(nil), m.Move) {
			t.Fatalf("%s is illegal in %s", m.Move.UCI(false), p.FEN())
		}
	}
}

func TestRealBooks(t *testing.T) {
	type listed struct {
		UCI                     string
		Weight, Win, Draw, Loss int
		Green, Red              bool
	}
	for _, name := range []string{"gm2001.bin", "lasker-trap.bin", "Perfect2021.ctg", "PowerPlay17-Sicilienne.cto", "simple.ctb"} {
		b := open(t, testenv.Shared(t, "data", "books", name))
		answers := must(os.ReadFile(testenv.Shared(t, "cases", "books", name[:len(name)-4]+".jsonl")))
		for line := range strings.Lines(string(answers)) {
			var want struct {
				FEN, Pick string
				PickAny   string `json:"pick_any"`
				Moves     []listed
				Found     bool
			}
			if err := json.Unmarshal([]byte(line), &want); err != nil {
				t.Fatal(err)
			}
			if b.Format() == Polyglot {
				want.Found, want.PickAny = len(want.Moves) > 0, want.Pick
			}
			p := after(want.FEN, "")
			moves, found := b.Moves(p)
			var got []listed
			for _, m := range moves {
				got = append(got, listed{m.Move.UCI(false), m.Weight, m.WhiteWins, m.Draws, m.BlackWins, m.Green, m.Red})
			}
			if !slices.Equal(got, want.Moves) || found != want.Found {
				t.Errorf("%s, %s:\n got %v, %v\nwant %v, %v", name, want.FEN, got, found, want.Moves, want.Found)
			}
			for onlyGreen, pick := range map[bool]string{true: want.Pick, false: want.PickAny} {
				if first, _, _ := strings.Cut(weights(b.Candidates(p, onlyGreen)), ":"); first != pick {
					t.Errorf("%s, %s, onlyGreen %v: picks %q, want %q", name, want.FEN, onlyGreen, first, pick)
				}
			}
		}
	}
}

func TestOpenNamesTheFileAtFault(t *testing.T) {
	dir := t.TempDir()
	fails := func(name, culprit string) {
		t.Helper()
		_, err := Open(filepath.Join(dir, name))
		if pathErr, ok := errors.AsType[*fs.PathError](err); !ok || filepath.Base(pathErr.Path) != culprit {
			t.Errorf("Open(%s) = %v, want an error about %s", name, err, culprit)
		}
	}
	for _, name := range []string{"a.bin", "a.ctg", "a.cto", "a.ctb"} {
		opened := strings.NewReplacer("ctg", "ctb", "cto", "ctg").Replace(name)
		fails(opened, name)
		writeFile(t, filepath.Join(dir, name), nil)
		fails(opened, name)
		writeFile(t, filepath.Join(dir, name), []byte{0})
	}
	fails("a.ctg", "a.ctb")
	if _, err := Open("a.pgn"); !errors.Is(err, ErrUnknownFormat) {
		t.Errorf("Open(a.pgn) = %v", err)
	}
}
