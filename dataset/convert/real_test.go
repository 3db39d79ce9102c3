package convert_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/internal/formats"
)

// The files of these tests were written, and their answers read, by each format's own code.
func realFile(t *testing.T, name string) []byte {
	data, err := os.ReadFile(testenv.Shared(t, "data", "trainers", name))
	fixture.Check(t, err)
	return data
}

func TestRealFilesGiveTheirAnswers(t *testing.T) {
	for name, records := range map[string]int{
		"stockfish.binpack": 20002, "ep1.binpack": 3, "bullet.bf": 4000, "chess960.vf": 889, "chess960.marlin": 889,
		"games.binpack": 1994, "games.plain": 1994, "games.vf": 1994, "games.marlin": 1994, "games.bf": 1994,
		"edge.binpack": 564, "edge.plain": 564, "edge.vf": 564, "edge.marlin": 564, "edge.bf": 564,
	} {
		got := strings.Split(string(mustConvert(t, realFile(t, name), "csv")), "\n")
		var answers []formats.Record
		for line := range bytes.Lines(realFile(t, name+".jsonl")) {
			answers = append(answers, answer(t, name, line))
		}
		if len(got)-2 != records || len(answers) != min(records, 2000) {
			t.Fatalf("%s: %d records and %d answers", name, len(got)-2, len(answers))
		}
		for i, want := range strings.Split(strings.TrimSpace(string(write(t, "csv", answers))), "\n") {
			if got[i] != want {
				t.Errorf("%s, record %d:\n got %s\nwant %s", name, i, got[i], want)
				break
			}
		}
	}
}

func answer(t *testing.T, name string, line []byte) formats.Record {
	var a struct {
		FEN, Move     string
		Score, Result int
	}
	fixture.Check(t, json.Unmarshal(line, &a))
	p, err := board.ParseFEN(a.FEN)
	fixture.Check(t, err)
	r := formats.Record{Position: p}
	if a.Move != "" {
		r.Move, err = p.ParseUCI(a.Move)
		fixture.Check(t, err)
	}
	// Nothing in a file says that a game is Chess960 if it castles as standard chess does.
	setup := p.Setup()
	setup.Chess960 = false
	if standard, _ := setup.Position(); standard.CastlingRooks() == p.CastlingRooks() && name != "chess960.vf" {
		r.Position = standard
	}
	if ending := filepath.Ext(name); ending == ".binpack" || ending == ".plain" {
		if p.Turn() == board.Black {
			a.Score, a.Result = -a.Score, -a.Result
		}
		a.Result++
	}
	r.Value, r.Eval = float32(a.Result)/2, board.Centipawns(a.Score)
	switch plies := 32000 - max(a.Score, -a.Score); {
	case plies == -2:
		r.Eval = board.NoScore
	case plies >= 0 && plies <= 246:
		r.Eval = board.Score((32000 - (plies+1)/2) * (a.Score / max(a.Score, -a.Score)))
	}
	return r
}

func TestConvertedFilesEqualTheOriginalTools(t *testing.T) {
	same := func(from, to, want string) {
		if !bytes.Equal(mustConvert(t, realFile(t, from), to), realFile(t, want)) {
			t.Errorf("%s as %s is not %s", from, to, want)
		}
	}
	for _, from := range []string{"games.binpack", "games.plain", "games.vf"} {
		for to, want := range map[string]string{"binpack": "games.binpack", "plain": "games.plain", "viri": "games.vf", "bullet": "games.bf"} {
			same(from, to, want)
		}
	}
	same("games.marlin", "bullet", "games.bf")
	same("stockfish.binpack", "binpack", "stockfish.binpack")
	same("ep1.binpack", "binpack", "ep1.binpack")
	same("chess960.vf", "viri", "chess960.vf")
}
