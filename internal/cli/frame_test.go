package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
)

// applyConfig returns the flags of a small command after a config file and arguments.
func applyConfig(t testing.TB, text string, args ...string) string {
	var (
		cmd    = &cobra.Command{Use: "train"}
		rows   = cmd.Flags().Int("val-rows", 1, "")
		layers = cmd.Flags().IntSlice("layers", []int{8}, "")
		loss   = "mse"
		memory int64
	)
	choiceFlag(cmd, &loss, "loss", "", "mse", "bce")
	memoryFlag(cmd, &memory)
	config := configFile{path: filepath.Join(t.TempDir(), "c.toml"), commands: []*cobra.Command{cmd, {Use: "mine"}}}
	if os.WriteFile(config.path, []byte(text), 0o644) != nil || cmd.ParseFlags(args) != nil {
		t.Fatal("cannot set the test up")
	}
	if err := config.apply("train", cmd.Flags()); err != nil {
		return err.Error()
	}
	return fmt.Sprint(*rows, *layers, " ", loss, " ", memory)
}

func TestConfig(t *testing.T) {
	for text, want := range map[string]string{
		"[train]\nval-rows = 1e6\nlayers = [4, 2]\nloss = 'BCE'\nmemory = '1.5 KiB'": "1000000 [4 2] bce 1536",
		"\ufeff[Train]\r\nVal_Rows = 5\r\nlayers = '4,2'\r\n[mine]\r\nother = 1\r\n": "5 [4 2] mse",
		"\xff\xfe[\x00t\x00r\x00a\x00i\x00n\x00]\x00":                                "1 [8] mse",
		"[train]\nvalrow = 5":             `c.toml: [train]: unknown key "valrow"; did you mean "val-rows"?`,
		"[train]\nval-rows\u00a0=\u00a07": "7 [8] mse",
		"[trian]":                         "unknown table [trian]; did you mean [train]?",
		"loss = 'mse'":                    `"loss" must stand in a table`,
		"[train]\nloss = 'l1'":            "choose one of mse, bce",
		"[train]\nmemory = 'lots'":        "give a size such as",
		"[train]\nlayers = [[1]]":         "takes a value or a plain list",
		"[train]\n\nloss = mse":           "c.toml: line 3, column 8",
	} {
		if got := applyConfig(t, text); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
	if got := applyConfig(t, "[train]\nval-rows = 5\nlayers = [4]", "--layers", "3"); !strings.HasPrefix(got, "5 [3] ") {
		t.Errorf("a typed flag should win: %s", got)
	}
}

func TestProgressWithoutATerminalIsAnOccasionalLine(t *testing.T) {
	var out strings.Builder
	clock := time.Unix(0, 0)
	p := &progress{out: &out, now: func() time.Time { return clock }}
	for second := range int64(15) {
		p.report("reading (bytes)", (50+second)*2e6, 400e6) // resumed at a quarter
		clock = clock.Add(time.Second)
	}
	if want := "reading: 30%, 120.0 MB, 2.0 MB/s, 2m20s left\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestAMessageTakesThePlaceOfTheBar(t *testing.T) {
	var out strings.Builder
	clock := time.Unix(0, 0)
	p := &progress{out: &out, terminal: true, now: func() time.Time { return clock }}
	p.report("writing (rows)", 0, 10000)
	clock = clock.Add(time.Second)
	p.report("writing (rows)", 2000, 10000)
	fmt.Fprintln(p, "a message")
	if got := out.String(); !strings.Contains(got, "writing: 2,000 rows, 2,000 rows/s, 4s left") || !strings.HasSuffix(got, "\ra message\n") {
		t.Errorf("got %q", got)
	}
}
