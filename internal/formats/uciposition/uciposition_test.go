package uciposition

import (
	"strings"
	"testing"
)

var cases = []struct {
	text, end, fault string
	moves            int
}{
	{"startpos moves e2e4 c7c5", "rnbqkbnr/pp1ppppp/8/2p5/4P3/8/PPPP1PPP/RNBQKBNR w KQkq - 0 2", "", 2},
	{"fen 4k3/8/8/8/8/8/8/R3K3 w Q - 0 1 moves e1c1", "4k3/8/8/8/8/8/8/2KR4 b - - 1 1", "", 1},
	{"4k3/8/8/8/8/8/8/R3K3 b", "4k3/8/8/8/8/8/8/R3K3 b", "", 0},
	{"4k3/8/8/8/8/8/8/R3K3 w moves a1a2 0000 a2a3", "4k3/8/8/8/8/R7/8/4K3 b", "", 1},
	{"4k3/8/8/8/8/8/8/R3K3 w moves a1a8 0000", "R3k3/8/8/8/8/8/8/4K3 b", `move "0000"`, 1},
	{"startpos e2e4", "", `expected "startpos"`, 0},
	{"moves e2e4", "", `expected "startpos"`, 0},
	{"fen rubbish", "", "bad FEN", 0},
}

func TestParse(t *testing.T) {
	for _, c := range cases {
		line, err := Parse(strings.Fields(c.text), false)
		if (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), c.fault) {
			t.Errorf("%s: error %v, want %q", c.text, err, c.fault)
		}
		if (line == nil) != (c.end == "") || line != nil && (!strings.HasPrefix(line.End.FEN(), c.end) || len(line.Moves) != c.moves) {
			t.Errorf("%s: got %v, want %d moves to %q", c.text, line, c.moves, c.end)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range cases {
		f.Add(c.text, false)
	}
	f.Fuzz(func(t *testing.T, text string, chess960 bool) {
		line, _ := Parse(strings.Fields(text), chess960)
		if line != nil && line.Positions()[len(line.Moves)] != line.End {
			t.Errorf("the moves do not lead to %s", line.End.FEN())
		}
	})
}
