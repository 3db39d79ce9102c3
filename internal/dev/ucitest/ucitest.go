// Package ucitest is a scripted stand-in for a UCI engine, for tests.
//
// A script is a list of rules. A rule is a heading and the lines to print when
// a command starts with the heading's word; the first rule that fits is used.
//
//	on uci             for "uci"
//	on go TEXT         for "go", if the position's FEN contains TEXT
//	once go TEXT       the same, but one time only, even across restarts
//
// In a printed line, $1 and $2 are the first two legal moves in text order.
// These lines are not printed but done:
//
//	!exit              end with status 3, saying "out of cheese" on standard error
//	!hang              stop reading and writing
//	!flood TEXT        print TEXT without end; \n is a line break
//	!chatter TEXT      print the line TEXT every 10 ms without end
//	!await COMMAND     wait for that command
//
// The rules in [Defaults] follow every script.
package ucitest

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chessmill/chessmill/internal/formats/uciposition"
)

// ScriptVariable is the environment variable that names the script's file.
const ScriptVariable = "UCI_SCRIPT"

// Defaults make a sound engine that finds one move far better than the other.
const Defaults = `
on uci
id name Scripted 1.0
option name Hash type spin default 16 min 2 max 1024
option name Threads type spin default 1 min 1 max 8
option name MultiPV type spin default 1 min 1 max 8
option name UCI_AnalyseMode type check default false
option name Clear Hash type button
option name Book File type string default <empty>
uciok
on isready
readyok
on go
info depth 9 multipv 1 score cp 600 nodes 100 time 7 pv $1
info depth 9 multipv 2 score cp 0 nodes 100 time 7 pv $2
bestmove $1
`

// Program returns the path of a program that plays the script: the test binary
// itself, whose TestMain must call [MainIfAsked].
func Program(t *testing.T, script string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "script")
	if err := os.WriteFile(path, []byte(script), 0o666); err != nil {
		t.Fatal(err)
	}
	t.Setenv(ScriptVariable, path)
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return program
}

// MainIfAsked becomes the engine, and exits, in a process started as a [Program].
func MainIfAsked() {
	if os.Getenv(ScriptVariable) != "" && len(os.Args) == 1 {
		Main()
		os.Exit(0)
	}
}

// Main plays the script on standard input and output.
func Main() {
	path := os.Getenv(ScriptVariable)
	script, err := os.ReadFile(path)
	if err != nil {
		panic(err)
	}
	e := engine{path: path, rules: parseRules(string(script) + Defaults), in: bufio.NewScanner(os.Stdin)}
	for e.in.Scan() && e.in.Text() != "quit" {
		command, rest, _ := strings.Cut(e.in.Text(), " ")
		if command == "position" {
			e.setPosition(rest)
		}
		for _, line := range e.answer(command) {
			e.perform(line)
		}
	}
}

type rule struct {
	once         bool
	command, fen string
	lines        []string
}

func parseRules(script string) (rules []rule) {
	for line := range strings.Lines(script) {
		line = strings.TrimSpace(line)
		if word, rest, _ := strings.Cut(line, " "); word == "on" || word == "once" {
			command, fen, _ := strings.Cut(rest, " ")
			rules = append(rules, rule{once: word == "once", command: command, fen: fen})
		} else if line != "" {
			last := &rules[len(rules)-1]
			last.lines = append(last.lines, line)
		}
	}
	return rules
}

type engine struct {
	path  string
	rules []rule
	in    *bufio.Scanner
	fen   string
	moves []string
}

func (e *engine) setPosition(text string) {
	line, err := uciposition.Parse(strings.Fields(text), false)
	if err != nil {
		panic(err)
	}
	position := line.End
	e.fen, e.moves = position.FEN(), nil
	for _, move := range position.LegalMoves(nil) {
		e.moves = append(e.moves, move.UCI(position.Chess960()))
	}
	slices.Sort(e.moves)
}

func (e *engine) answer(command string) []string {
	for i, r := range e.rules {
		if r.command != command || !strings.Contains(e.fen, r.fen) {
			continue
		}
		if !r.once || os.Mkdir(fmt.Sprintf("%s.%d.used", e.path, i), 0o777) == nil {
			return r.lines
		}
	}
	return nil
}

func (e *engine) perform(line string) {
	switch word, rest, _ := strings.Cut(line, " "); word {
	case "!exit":
		fmt.Fprintln(os.Stderr, "out of cheese")
		os.Exit(3)
	case "!hang":
		time.Sleep(time.Hour)
	case "!flood":
		for text := strings.Repeat(strings.ReplaceAll(rest, `\n`, "\n"), 1000); ; {
			fmt.Print(text)
		}
	case "!chatter":
		for range time.Tick(10 * time.Millisecond) {
			fmt.Println(rest)
		}
	case "!await":
		for e.in.Scan() && e.in.Text() != rest {
		}
	default:
		moves := append(slices.Clone(e.moves), "0000", "0000")
		fmt.Println(strings.NewReplacer("$1", moves[0], "$2", moves[1]).Replace(line))
	}
}
