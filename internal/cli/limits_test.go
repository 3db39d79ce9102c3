package cli

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestEveryCommandBoundsItsThreadsAndWorkers(t *testing.T) {
	var visit func(cmd *cobra.Command)
	visit = func(cmd *cobra.Command) {
		for _, name := range []string{"threads", "workers"} {
			if flag := cmd.Flags().Lookup(name); flag != nil && (flag.Value.Set("1025") == nil || flag.Value.Set("1024") != nil) {
				t.Errorf("%s --%s should end at 1024", cmd.CommandPath(), name)
			}
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit((&app{stdout: io.Discard, stderr: io.Discard}).newRoot(""))
}

func TestAHugeConfigIsRefused(t *testing.T) {
	if got := applyConfig(t, strings.Repeat("#", 1<<20+1)); !strings.Contains(got, "c.toml is over 1 MiB") {
		t.Errorf("got %s", got)
	}
}

func TestEscapeControls(t *testing.T) {
	for text, want := range map[string]string{
		"Réti\t×\r\n\xe9\n":  "Réti\t×\r\n\xe9\n",
		"\x1b]0;a\a\rb\x9b":  `\x1b]0;a\x07\x0db\x9b`,
		"\u009b2J\x7f\u202e": `\u009b2J\u007f\u202e`,
	} {
		if got := string(escapeControls([]byte(text))); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	const name = "\x1b\u009b\x7f\u202e"
	var decoded string
	encoded, _ := json.Marshal(name)
	if err := json.Unmarshal(escapeControls(encoded), &decoded); err != nil || decoded != name {
		t.Errorf("JSON reads back as %q, %v", decoded, err)
	}
}

func TestEscapesReachOnlyData(t *testing.T) {
	const line = "red \x1b[31m\n"
	path := filepath.Join(t.TempDir(), "a\x1b[2J")
	if err := os.WriteFile(path, []byte(line), 0o666); err != nil {
		t.Skip("this system has no such names")
	}
	if found, err := exec.Command("chessmill", "wordsearch", "red", path).Output(); err != nil || string(found) != line {
		t.Errorf("got %q, %v", found, err)
	}
	for _, args := range [][]string{{"games", path + "missing"}, {"render", "--out", path + ".svg"}} {
		said, _ := exec.Command("chessmill", args...).CombinedOutput()
		if !strings.Contains(string(said), `a\x1b[2J`) || strings.Contains(string(said), "\x1b") {
			t.Errorf("%s said %q", args[0], said)
		}
	}
}
