package uci

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/dev/ucitest"
)

func TestMain(m *testing.M) {
	ucitest.MainIfAsked()
	os.Exit(m.Run())
}

func start(t *testing.T, config Config) *Engine {
	t.Helper()
	e, err := Start(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(e.Close)
	return e
}

var opening = Request{Start: board.Start(), Limits: Limits{Nodes: 100}}

func TestFaultKillsAndNextSearchRestarts(t *testing.T) {
	for name, c := range map[string]struct{ answer, reason string }{
		"crash":            {"!exit", `ended unexpectedly (exit status 3) after saying "out of cheese"`},
		"last words":       {"info string no network\ninfo depth 1\nError: giving up\n!exit", `it last said "no network | Error: giving up"`},
		"hang":             {"!hang", "gave no answer"},
		"idle talk":        {"!chatter info depth 1 nodes 5", "gave no answer"},
		"endless line":     {"!flood x", "flooded its output with a line"},
		"endless lines":    {`!flood info string hello\n`, "flooded its output with over"},
		"blank lines":      {`!flood \n`, "flooded its output with over"},
		"illegal move":     {"bestmove e2e5", `illegal move "e2e5"`},
		"no move":          {"bestmove (none)", `illegal move "(none)"`},
		"bare bestmove":    {"bestmove", `illegal move ""`},
		"illegal line":     {"info depth 1 score cp 0 pv e7e5\nbestmove e2e4", `illegal move "e7e5"`},
		"deaf to \"stop\"": {"info depth 2 nodes 9999 score cp 0 pv e2e4\n!hang", "gave no answer"},
	} {
		t.Run(name, func(t *testing.T) {
			e := start(t, Config{Program: ucitest.Program(t, "once go\n"+c.answer)})
			if c.reason == "gave no answer" {
				e.config.Timeout = 100 * time.Millisecond
			}
			first := e.link
			_, err := e.Search(t.Context(), opening)
			if _, ok := errors.AsType[*Fault](err); !ok || !strings.Contains(err.Error(), c.reason) {
				t.Fatalf("got %v, want a fault with %q", err, c.reason)
			}
			if !first.waitExit(time.Second) {
				t.Error("the faulty engine still runs")
			}
			e.config.Timeout = DefaultTimeout
			result, err := e.Search(t.Context(), opening)
			if err != nil || result.Best.UCI(false) != "a2a3" || result.Score != 600 || e.Stats().Restarts != 1 {
				t.Errorf("after the fault: %+v, %v, %+v", result, err, e.Stats())
			}
		})
	}
}

func TestStrayAnswerIsNotTakenForTheNext(t *testing.T) {
	const script = `on go
		info depth 1 score cp 5 pv $1
		bestmove $1
		info depth 1 score cp 777 pv $2
		bestmove $2`
	e := start(t, Config{Program: ucitest.Program(t, script)})
	for _, limits := range []Limits{{Depth: 1}, {MoveTime: time.Second}} {
		for _, newGame := range []bool{false, true, false} {
			result, err := e.Search(t.Context(), Request{Start: board.Start(), Limits: limits, NewGame: newGame})
			if err != nil || result.Score != 5 || result.Best.UCI(false) != "a2a3" {
				t.Errorf("%v, new game %t: %+v, %v", limits, newGame, result, err)
			}
		}
	}
}

func TestRetryTriesTwice(t *testing.T) {
	for script, wantFault := range map[string]bool{"once go\n!exit": false, "on go\n!exit": true} {
		e := start(t, Config{Program: ucitest.Program(t, script)})
		err := Retry(func() error {
			_, err := e.Search(t.Context(), opening)
			return err
		})
		if (err != nil) != wantFault || e.Stats().Searches != 2 {
			t.Errorf("%q: %v after %d searches", script, err, e.Stats().Searches)
		}
	}
}

func TestCancelEndsSearch(t *testing.T) {
	e := start(t, Config{Program: ucitest.Program(t, "on go\ninfo score cp 1\n!hang")})
	ctx, cancel := context.WithCancel(t.Context())
	request := opening
	request.Watch = func(Line) bool { cancel(); return false }
	if _, err := e.Search(ctx, request); !errors.Is(err, context.Canceled) || e.link != nil {
		t.Errorf("got %v, engine running: %t", err, e.link != nil)
	}
}

func TestCloseKillsEngineThatStays(t *testing.T) {
	e := start(t, Config{Program: ucitest.Program(t, "on go\nbestmove e2e4\n!hang")})
	if _, err := e.Search(t.Context(), opening); err != nil {
		t.Fatal(err)
	}
	running := e.link
	e.Close()
	if !running.waitExit(time.Second) {
		t.Error("the engine still runs")
	}
}

func TestStartErrors(t *testing.T) {
	text := filepath.Join(t.TempDir(), "notes.txt")
	if err := os.WriteFile(text, []byte("hello"), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		program, script string
		option          Option
		want            string
	}{
		{program: "no-such-engine", want: "not found on the PATH or in /usr/games"},
		{program: text, want: "cannot be run"},
		{script: "on uci\n!exit", want: "does not speak UCI"},
		{script: "on uci\n!flood y\\n", want: "does not speak UCI"},
		{script: "on uci\n!hang", want: "does not speak UCI"},
		{script: "on isready\n!exit", want: "while its options were set"},
		{option: Option{"Hush", "1"}, want: `no option "Hush"; its options are: Hash, Threads`},
		{option: Option{"hash", "1"}, want: "Hash takes a whole number from 2 to 1024"},
		{option: Option{"UCI_AnalyseMode", "yes"}, want: "takes true or false"},
		{option: Option{"Book File", "a\nquit"}, want: "one line of plain text"},
	} {
		config := Config{Program: c.program, Timeout: time.Second}
		if c.program == "" {
			config.Program = ucitest.Program(t, c.script)
		}
		if c.option.Name != "" {
			config.Options = []Option{c.option}
		}
		_, err := Start(t.Context(), config)
		if _, faulty := errors.AsType[*Fault](err); err == nil || faulty || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
