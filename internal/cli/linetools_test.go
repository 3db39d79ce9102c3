package cli

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/internal/dev/testenv"
)

// TestLineToolsMatchTheOriginals runs the commands of testdata/lines/cases.tsv.
func TestLineToolsMatchTheOriginals(t *testing.T) {
	dir := testenv.Root("testdata", "lines")
	read := func(path string) []byte {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	rows := strings.Split(strings.TrimSpace(string(read(filepath.Join(dir, "cases.tsv")))), "\n")
	for _, row := range rows[1:] {
		columns := strings.Split(row, "\t")
		name, command, expected := columns[0], columns[1], filepath.Join(dir, columns[2])
		out := filepath.Join(t.TempDir(), name)
		args := strings.Fields(command)
		args[len(args)-1] = out
		cmd := exec.Command("chessmill", args...)
		cmd.Dir = dir
		if messages, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", command, err, messages)
		}
		suffixes := []string{""}
		if strings.Contains(command, " -p ") {
			suffixes = append(suffixes, ".pgn")
		}
		for _, suffix := range suffixes {
			if got, want := read(out+suffix), read(expected+suffix); !bytes.Equal(got, want) {
				t.Errorf("%s: OUT%s is\n%s\nwant\n%s", command, suffix, got, want)
			}
		}
	}
}

func TestInterruptedPGN2LineLeavesNothing(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("one process cannot send another Ctrl-C")
	}
	dir := t.TempDir()
	cmd := exec.Command("chessmill", "pgn2line", "--memory", "1MiB", "-", filepath.Join(dir, "out.lpgn"))
	games, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	for spilled := []string(nil); err == nil && spilled == nil; spilled, _ = filepath.Glob(filepath.Join(dir, "*", "*.run")) {
		_, err = games.Write(bytes.Repeat([]byte("[Event \"Cup\"]\n\n1. e4 *\n\n"), 10_000))
	}
	if err == nil {
		err = cmd.Process.Signal(os.Interrupt)
	}
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != exitInterrupted {
		t.Errorf("got %v", err)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
