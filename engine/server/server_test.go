package server

import (
	"bufio"
	"context"
	"errors"
	"io"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

// transcript returns the answers to commands that are all sent at once.
func transcript(t *testing.T, commands ...string) string {
	t.Helper()
	var out strings.Builder
	if err := Serve(t.Context(), strings.NewReader(strings.Join(commands, "\n")), &out, Options{}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func mustMatch(t *testing.T, text, pattern string) {
	t.Helper()
	if !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
		t.Errorf("no match for %q in:\n%.2000s", pattern, text)
	}
}

const (
	castlingMates = "position fen 4rkr1/4p1p1/8/8/8/8/8/4K2R w K - 0 1"
	mateInTwo     = "position fen r2qkb1r/pp2nppp/3p4/2pNN1B1/2BnP3/3P4/PPP2PPP/R2bK2R w KQkq - 1 1"
)

func TestAnswers(t *testing.T) {
	for _, c := range []struct{ commands, want string }{
		{"uci", `\Aid name chessmill\nid author .*\n(option name .*\n)+uciok\n\z`},
		{"\ufeffisready\r", `\Areadyok\n\z`},
		{"joho \t isready", `\Areadyok\n\z`},
		{"debug on;register later;stop;ponderhit;;quit;isready", `\A\z`},
		{"go depth 3", `^info depth 3 seldepth \d+ multipv 1 score cp -?\d+ nodes \d+ nps \d+ .*time \d+ pv \w+.*\nbestmove \w{4} ponder \w{4}\n\z`},
		{"go nodes 777", ` nodes 777 .*\nbestmove`},
		{"go depth 0", `\Ainfo depth 1 .*\nbestmove`},
		{"go movetime 3", `^bestmove \w{4}`},
		{"go wtime -20 btime 9999999999999999999999 winc 1.5 binc 0 movestogo 1", `\Ainfo depth 1 (.*\n)+bestmove \w{4}`},
		{"position startpos moves e2e4;go wtime 99999999 btime 1", `^bestmove \w[78]`},
		{mateInTwo + ";go mate 2", `score mate 2 .* pv d5f6 g7f6( c4f7)?\nbestmove d5f6 ponder g7f6\n`},
		{mateInTwo + " moves d5f6;go depth 4", `score mate -1 .*\nbestmove g7f6`},
		{mateInTwo + " moves d5f6 g7f6 c4f7;go depth 4", `\Ainfo depth 0 score mate 0\nbestmove \(none\)\n\z`},
		{"position fen 7k/5Q2/8/8/8/8/8/K7 b;go infinite", `\Ainfo depth 0 score cp 0\nbestmove \(none\)\n\z`},
		{"go mate 1", `^bestmove \w{4}`},
		{"go searchmoves a2a3 h2h3 depth 4", `^bestmove [ah]2[ah]3`},
		{"setoption name multipv value 3;go depth 2", `^info depth 2 .* multipv 3 .*\nbestmove`},
		{castlingMates + ";go depth 2 searchmoves e1g1", `^bestmove e1g1$`},
		{"setoption name UCI_Chess960 value true;" + castlingMates + ";go depth 2 searchmoves e1h1", `^bestmove e1h1$`},
		{"position startpos moves 0000;go depth 1", `^bestmove \w[78]`},
		{"bench 2;quit", `\A[1-9]\d* nodes [1-9]\d* nps\n\z`},
		{"bench deep", `\Ainfo string .*not a depth\n\z`},
		{"position fen 4k3/pppp4/8/8/8/8/PPPP4/Q3K3 b;eval", `\AEvaluation: -\d{3,} centipawns for the side to move\n\z`},
		{"go perft 3", `^e2e4: 600\n(.*\n)*\nNodes searched: 8902\n`},
		{"go perft 30;stop", `\Ainfo string go: perft was stopped\n\z`},
		{"setoption name Threads value 3;setoption name Hash value 1;go depth 6", `^bestmove \w{4}`},
		{"go infinite;go ponder wtime 5;go;go depth 1", `\A((info .*\n)+bestmove .*\n){4}\z`},
		{"go depth 99;go depth 99;stop", `\A((info .*\n)+bestmove .*\n){2}\z`},
	} {
		t.Run(c.commands, func(t *testing.T) { mustMatch(t, transcript(t, strings.Split(c.commands, ";")...), c.want) })
	}
}

func TestFaultyCommandsEndNothing(t *testing.T) {
	for command, want := range map[string]string{
		"hello":                                       `Unknown command: "hello"`,
		"\x00\xff":                                    `Unknown command`,
		strings.Repeat("x", 2*maxLine):                `more than 1 MiB`,
		"position":                                    `expected "startpos"`,
		"position startpos e2e4":                      `expected "startpos"`,
		"position fen rubbish":                        `bad FEN.*unchanged`,
		"position fen 8/8/8/8/8/8/8/8 w":              `impossible position`,
		"position startpos moves e2e5 e7e5":           `"e2e5": illegal move`,
		"setoption":                                   `expected "name`,
		"setoption name Colour value red":             `no option "Colour"`,
		"setoption name Hash value 99999999":          `Hash is unchanged: "99999999" is not a whole number from 1 to 4096`,
		"setoption name Threads":                      `Threads is unchanged`,
		"setoption name Ponder value perhaps":         `neither true nor false`,
		"setoption name EvalFile value no  such file": `EvalFile is unchanged: .*no  such file`,
		"go depth x searchmoves e2e5 nodes 1":         `ignored "x e2e5"`,
		"go perft 1000000":                            `no deeper than 32`,
	} {
		got := transcript(t, command, "go depth 1")
		mustMatch(t, got, `\Ainfo string .*`+want)
		mustMatch(t, got, `^bestmove \w[12].*\n\z`)
	}
}

func TestNewGameMakesSearchesRepeatable(t *testing.T) {
	timing := regexp.MustCompile(` (nps|time|hashfull) \d+`)
	got := transcript(t, "go nodes 5000", "ucinewgame", "go nodes 5000", "setoption name Clear Hash", "go nodes 5000", "go nodes 5000")
	searches := regexp.MustCompile(`(?s).*?bestmove.*?\n`).FindAllString(timing.ReplaceAllString(got, ""), -1)
	if len(searches) != 4 || searches[1] != searches[0] || searches[2] != searches[0] || searches[3] == searches[0] {
		t.Errorf("want three equal searches and one that remembers them, got:\n%s", got)
	}
}

// A dialogue is a server that gets its commands one by one.
type dialogue struct {
	t       *testing.T
	in      *io.PipeWriter
	answers *bufio.Scanner
}

func converse(t *testing.T) *dialogue {
	commands, in := io.Pipe()
	answers, out := io.Pipe()
	go func() { out.CloseWithError(Serve(t.Context(), commands, out, Options{})) }()
	t.Cleanup(func() { in.Close(); answers.Close() })
	return &dialogue{t, in, bufio.NewScanner(answers)}
}

// ask sends a command and reads up to a line that starts with want, with no best move before it.
func (d *dialogue) ask(command, want string) {
	d.t.Helper()
	go io.WriteString(d.in, command+"\n") //nolint:errcheck // a failure shows as a missing answer
	for d.answers.Scan() {
		if line := d.answers.Text(); strings.HasPrefix(line, want) {
			return
		} else if strings.HasPrefix(line, "bestmove") {
			d.t.Fatalf("after %q: %q came before %q", command, line, want)
		}
	}
	d.t.Fatalf("after %q: no %q", command, want)
}

func TestCommandsDuringASearch(t *testing.T) {
	d := converse(t)
	d.ask("go depth 99", "info depth 5")
	d.ask("setoption name Hash value 2\nucinewgame\nposition startpos moves e2e4\nisready", "readyok")
	d.ask("stop", "bestmove")

	// These searches run out of depth at once, and must wait all the same.
	d.ask(castlingMates+"\ngo infinite", "info depth 100")
	d.ask("ponderhit\nisready", "readyok")
	d.ask("stop", "bestmove")
	d.ask("go ponder depth 2", "info depth 2")
	d.ask("isready", "readyok")
	d.ask("ponderhit", "bestmove")

	// A pondering search outlasts its clock, which counts only after the hit.
	d.ask("position startpos\ngo ponder wtime 1 btime 1", "info depth 12")
	d.ask("ponderhit", "bestmove")
	d.ask("go ponder wtime 1 btime 1", "info")
	d.ask("stop", "bestmove")
}

type brokenWriter struct{}

func (brokenWriter) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

func TestServeEndsWithItsStreamsOrContext(t *testing.T) {
	silent, keepOpen := io.Pipe()
	defer keepOpen.Close()
	searching := func(rest io.Reader) io.Reader { return io.MultiReader(strings.NewReader("go depth 99\n"), rest) }
	if err := Serve(t.Context(), searching(silent), brokenWriter{}, Options{}); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("with a broken output: %v", err)
	}
	if err := Serve(t.Context(), searching(iotest.ErrReader(io.ErrNoProgress)), io.Discard, Options{}); !errors.Is(err, io.ErrNoProgress) {
		t.Errorf("with a broken input: %v", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if err := Serve(ctx, searching(silent), io.Discard, Options{}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("with an ended context: %v", err)
	}
}

func FuzzServe(f *testing.F) {
	f.Add("position startpos moves e2e4 0000\ngo wtime 5 btime 5 winc -1 movestogo 0 searchmoves d2d4")
	f.Add(castlingMates + " moves e1h1\ngo ponder mate 3\nponderhit\ngo perft 2\nbook\nd")
	f.Add("setoption name MultiPV value 9\nsetoption name UCI_Chess960 value true\ngo nodes 50")
	f.Fuzz(func(t *testing.T, commands string) {
		if regexp.MustCompile(`(?i)hash|threads|file|quit`).MatchString(commands) {
			t.Skip("it would take memory, open files or leave early")
		}
		mustMatch(t, transcript(t, "setoption name Hash value 1", commands, "stop", "position startpos", "go depth 1"), `^bestmove \w[12].*\n\z`)
	})
}
