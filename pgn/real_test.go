package pgn

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/dev/testenv"
)

func TestDialectsAgainstPythonChess(t *testing.T) {
	python := testenv.Python(t, "chess")
	paths := must(filepath.Glob(filepath.Join(testenv.Shared(t, "data", "dialects"), "*.pgn")))
	if len(paths) == 0 {
		t.Fatal("no files found")
	}
	decoder := json.NewDecoder(bytes.NewReader(must(exec.Command(python, append([]string{"testdata/judge.py"}, paths...)...).Output())))
	for _, path := range paths {
		var want expected
		if err := decoder.Decode(&want); err != nil {
			t.Fatal(err)
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			games, faults := collect(t, File(path))
			for _, g := range games {
				g.SetTag("White", cmp.Or(g.Tag("White"), "?")) // as python-chess fills it in
			}
			want.check(t, games, faults)
		})
	}
}

// A wrong unit or point of view shows at the end of decisive games, where both
// engines' scores must favour the winner.
func TestEngineScoresFavourTheWinner(t *testing.T) {
	for _, name := range []string{
		"games/engines.pgn.zst", "games/chess960.pgn.zst", "dialects/arena.pgn",
		"dialects/chessgui-eval-centipawns.pgn", "dialects/cutechess-fischerrandom.pgn",
	} {
		var right, all [2]int // by the mover
		games, _ := collect(t, File(testenv.Shared(t, "data", name)))
		for _, g := range games {
			winner := board.White
			if g.Result == board.BlackWins {
				winner = board.Black
			} else if g.Result != board.WhiteWins {
				continue
			}
			for i := max(len(g.Evals)-8, 0); i < len(g.Evals); i++ {
				all[g.mover(i)]++
				if g.Evals[i].For(winner) > 0 {
					right[g.mover(i)]++
				}
			}
		}
		for side := range all {
			if all[side] == 0 || right[side] < all[side]*9/10 {
				t.Errorf("%s: %d of %s's %d last scores favour the winner", name, right[side], board.Color(side), all[side])
			}
		}
	}
}
