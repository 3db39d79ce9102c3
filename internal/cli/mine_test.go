package cli

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/internal/dev/ucitest"
	"github.com/chessmill/chessmill/internal/formats/sample"
	"github.com/chessmill/chessmill/pgn"
)

func init() { scriptPrograms["scripted-engine"] = ucitest.Main }

func TestMiningPagesInABrowser(t *testing.T) {
	testenv.Program(t, "chromium")
	network := testenv.Root("testdata", "checkpoints", "format1.safetensors")
	t.Chdir(t.TempDir())
	const file = "games.pgn"
	var games []byte
	for game, err := range pgn.Games(bytes.NewReader(sample.PGN)) {
		if err != nil {
			t.Fatal(err)
		}
		game.SetTag("White", testenv.Markup)
		if len(games) > 200_000 {
			break
		}
		games = game.AppendPGN(games, nil)
	}
	if err := os.WriteFile(file, games, 0o666); err != nil {
		t.Fatal(err)
	}
	for page, args := range map[string][]string{
		"finds.html":      {"mine", "-i", file, "--max-games", "5", "--nodes", "500", "--model", network, "--disagree", "0.2", "--html", "finds.html"},
		"run/report.html": {"run", file, "--out", "run", "--epochs", "4", "--games", "20", "--nodes", "200"},
	} {
		t.Run(args[0], func(t *testing.T) {
			var out strings.Builder
			a := &app{stdout: &out, stderr: &out, progress: newProgress(os.Stderr)}
			if a.execute(t.Context(), a.newRoot(""), args) != exitDone {
				t.Fatal(out.String())
			}
			document, wants := "", []string{testenv.Markup + " - ", " to move", "second best", "Played: "}
			if args[0] == "run" {
				document = testenv.Browse(t, page)
			} else {
				tab := testenv.OpenTab(t, page)
				if text := tab.Text("body"); strings.Contains(text, "Played: ") || strings.Contains(text, "?") {
					t.Errorf("the page gives its answer away, or shows an unknown tag:\n%s", text)
				}
				tab.Click("#reveal")
				document = tab.Text("body")
			}
			for _, want := range wants {
				if !strings.Contains(document, want) {
					t.Errorf("%s lacks %q", page, want)
				}
			}
		})
	}
}
