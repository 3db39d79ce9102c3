package cli

import (
	"bytes"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

// shellCommand is a line of sh in dir, with its output and its notes gathered.
func shellCommand(dir, line string) (cmd *exec.Cmd, stdout, stderr *bytes.Buffer) {
	cmd, stdout, stderr = exec.Command("sh", "-c", line), new(bytes.Buffer), new(bytes.Buffer)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, stdout, stderr
	return cmd, stdout, stderr
}

// awaitLines waits until a file that matches the pattern has n lines.
func awaitLines(t *testing.T, pattern string, n int) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			if content, _ := os.ReadFile(path); bytes.Count(content, []byte("\n")) >= n {
				return
			}
		}
	}
	t.Fatalf("no %s", pattern)
}

func TestGamesOutlastTheProcess(t *testing.T) {
	const play = "exec chessmill selfplay --games 10 --nodes 300 --workers 1"
	// Under nohup, children would inherit an ignored signal. A handled one is reset for them.
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, syscall.SIGHUP)
	defer signal.Stop(caught)
	whole := t.TempDir()
	cmd, want, _ := shellCommand(whole, play)
	fixture.Check(t, cmd.Run())

	for name, c := range map[string]struct {
		before string
		signal syscall.Signal
		code   int
		saves  bool
	}{
		"Ctrl-C":    {"", syscall.SIGINT, exitInterrupted, true},
		"hangup":    {"", syscall.SIGHUP, exitInterrupted, true},
		"nohup":     {"trap '' HUP; ", syscall.SIGHUP, exitDone, true},
		"kill":      {"", syscall.SIGKILL, -1, false},
		"full disk": {"ulimit -f 30; ", 0, exitFailed, false},
	} {
		dir := filepath.Join(t.TempDir(), "caf\xe9")
		fixture.Check(t, os.Mkdir(dir, 0o777))
		cmd, stdout, stderr := shellCommand(dir, c.before+play)
		fixture.Check(t, cmd.Start())
		if c.signal != 0 {
			awaitLines(t, filepath.Join(dir, "selfplay.pgn.selfplay-*.resume/play/*.journal"), 1)
			fixture.Check(t, cmd.Process.Signal(c.signal))
		}
		_ = cmd.Wait()
		saved := stage.Digest(filepath.Join(dir, "selfplay.pgn")) != 0 && strings.Contains(stdout.String(), "games in selfplay.pgn")
		told := strings.Contains(stderr.String(), "are kept in selfplay.pgn.selfplay-")
		if code := cmd.ProcessState.ExitCode(); code != c.code || saved != c.saves || told != (code > 0) {
			t.Fatalf("%s: exit code %d\n%s%s", name, code, stdout, stderr)
		}
		if c.code != exitDone {
			cmd, stdout, stderr = shellCommand(dir, play)
			if err := cmd.Run(); err != nil || !strings.Contains(stderr.String(), "resuming after") {
				t.Fatalf("%s: typed again: %v\n%s", name, err, stderr)
			}
		}
		left, _ := os.ReadDir(dir)
		same := stage.Digest(filepath.Join(dir, "selfplay.pgn")) == stage.Digest(filepath.Join(whole, "selfplay.pgn"))
		if !same || stdout.String() != want.String() || len(left) != 1 {
			t.Errorf("%s: the same games: %t, in %v\n%s", name, same, left, stdout)
		}
	}
}

func TestPathsNeedNotBeUTF8(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "caf\xe9")
	fixture.Check(t, os.Mkdir(dir, 0o777))
	cmd, _, stderr := shellCommand(dir, `set -e
		finish() {
			while pending=$(chessmill stage status "$1" | grep ': 0 of 1 '); do chessmill stage run "$1" "${pending%%:*}" 0; done
			chessmill stage commit "$1"
		}
		chessmill selfplay --games 2 --nodes 100 --out "$PWD/a.pgn"
		chessmill stage plan build build-dataset --val 0 --test 0 --buckets 1 --threads 1 "$PWD/a.pgn"
		chessmill stage plan build build-dataset --val 0 --test 0 --buckets 1 --threads 1 "$PWD/a.pgn"
		chessmill stage run build read 0
		chessmill stage plan mine mine --nodes 10 --task-size 9999 "$PWD/a.pgn" --dataset shards
		finish mine
		chessmill build-dataset --force --val 0 --test 0 a.pgn
		chessmill stage plan label label shards --nodes 10 --task-size 9999 --out labelled
		finish label
		chessmill train labelled --layers 8 --epochs 1
		chessmill train labelled --init runs/001/best.safetensors --epochs 1
		chessmill train --resume runs/002 --epochs 2`)
	if err := cmd.Run(); err != nil {
		t.Errorf("%v\n%s", err, stderr)
	}
}
