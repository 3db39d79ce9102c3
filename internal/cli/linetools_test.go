package cli

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/internal/testenv"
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
