package server

import (
	"context"
	"os"
	"os/exec"
	"testing"

	"github.com/corentings/chess/v2"
	"github.com/corentings/chess/v2/uci"

	"github.com/chessmill/chessmill/internal/dev/testenv"
)

const beEngine = "CHESSMILL_TEST_BE_ENGINE"

func TestMain(m *testing.M) {
	if os.Getenv(beEngine) == "" {
		m.Run()
	} else if err := Serve(context.Background(), os.Stdin, os.Stdout, Options{}); err != nil {
		os.Exit(1)
	}
}

// engineProgram returns the test binary, which from now on starts as an engine.
func engineProgram(t *testing.T) string {
	t.Setenv(beEngine, "1")
	path, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestWithPythonChess(t *testing.T) {
	python := testenv.Python(t, "chess")
	if out, err := exec.CommandContext(t.Context(), python, "testdata/drive.py", engineProgram(t)).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestWithCorentings(t *testing.T) {
	engine, err := uci.New(engineProgram(t))
	if err != nil {
		t.Fatal(err)
	}
	defer engine.Close()
	if err := engine.Run(uci.CmdUCI, uci.CmdSetOption{Name: "Hash", Value: "2"}, uci.CmdIsReady, uci.CmdUCINewGame); err != nil {
		t.Fatal(err)
	}
	if name, hash := engine.ID()["name"], engine.Options()["Hash"]; name != "chessmill" || hash.Max != "4096" {
		t.Errorf("name %q, option %+v", name, hash)
	}
	// White sees far more, and the library judges every move.
	game := chess.NewGame()
	for ply := 0; game.Outcome() == chess.NoOutcome; ply++ {
		if err := engine.Run(uci.CmdUCINewGame, uci.CmdPosition{Position: game.Position()}, uci.CmdGo{Depth: []int{7, 1}[ply%2]}); err != nil {
			t.Fatal(err)
		}
		if err := game.PushNotationMove(engine.SearchResults().BestMove.String(), chess.UCINotation{}, nil); err != nil {
			t.Fatal(err)
		}
	}
	if game.Outcome() != chess.WhiteWon || engine.SearchResults().Info.Score.Mate != 1 {
		t.Errorf("%s after the report %+v", game, engine.SearchResults().Info)
	}
}
