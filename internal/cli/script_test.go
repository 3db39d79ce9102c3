package cli

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/chessmill/chessmill/internal/dev/testenv"
)

var update = flag.Bool("update", false, "rewrite the expected output in the scripts")

// scriptPrograms are the programs that scripts can exec.
var scriptPrograms = map[string]func(){
	"chessmill":     func() { os.Exit(Main("")) },
	"build-dataset": func() { os.Exit(Main("build-dataset")) },
	"chessmill-uci": func() { os.Exit(Main("uci")) },
	"train":         func() { os.Exit(Main("train")) },
}

func TestMain(m *testing.M) { testscript.Main(m, scriptPrograms) }

// TestScript runs testdata/script. In a script, $ROOT is the repository, and:
//
//	status N PROGRAM ARG...   runs a program and demands exit code N
//	need PROGRAM | shared     skips without it; sets $SHARED for the latter
//	serve                     serves $WORK as $URL, and as $PRIVATE with a password
func TestScript(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		UpdateScripts:       *update,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("ROOT", testenv.Root())
			env.Values[testKey{}] = env.T()
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status, "need": need, "serve": serve},
	})
}

type testKey struct{}

func status(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: status N PROGRAM ARG...")
	}
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

func need(ts *testscript.TestScript, _ bool, names []string) {
	t := ts.Value(testKey{}).(testing.TB)
	for _, name := range names {
		if name == "shared" {
			ts.Setenv("SHARED", testenv.Shared(t))
		} else {
			testenv.Program(t, name)
		}
	}
}
