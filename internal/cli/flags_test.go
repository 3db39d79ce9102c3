package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/dev/testenv"
)

// Scripts rely on the flags and their defaults, so none may change unnoticed.
// CHESSMILL_RECORD=1 writes the list again, for review as a diff.
func TestFlagsKeepTheirDefaults(t *testing.T) {
	a := new(app)
	lines := listDefaults("chessmill", a.newRoot(""))
	for name, staged := range stagedCommands {
		lines = append(lines, listDefaults("chessmill stage plan "+name, staged.plan(a, "work"))...)
	}
	slices.Sort(lines)
	path := testenv.Root("testdata", "defaults.txt")
	if os.Getenv("CHESSMILL_RECORD") != "" {
		fixture.Check(t, os.WriteFile(path, []byte(strings.Join(lines, "")), 0o666))
	}
	text, err := os.ReadFile(path)
	fixture.Check(t, err)
	recorded := slices.Collect(strings.Lines(string(text)))
	for _, line := range recorded {
		if !slices.Contains(lines, line) {
			t.Errorf("no longer true: %s", line)
		}
	}
	for _, line := range lines {
		if !slices.Contains(recorded, line) {
			t.Errorf("not in %s: %s", path, line)
		}
	}
}

func listDefaults(path string, cmd *cobra.Command) (lines []string) {
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Name != "threads" && flag.Name != "workers" { // these follow the machine
			lines = append(lines, fmt.Sprintf("%s --%s defaults to %q\n", path, flag.Name, flag.DefValue))
		}
	})
	for _, sub := range cmd.Commands() {
		for _, name := range append([]string{sub.Name()}, sub.Aliases...) {
			lines = append(lines, listDefaults(path+" "+name, sub)...)
		}
	}
	return lines
}

func TestWildcardsThatMatchAreExpanded(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"a.pgn", "b.pgn"} {
		if err := os.WriteFile(name, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got := strings.Join(expandWildcards([]string{"games", "*.pgn", "[a].pgn", "--player", "Carl*"}), " "); got != "games a.pgn b.pgn [a].pgn --player Carl*" {
		t.Errorf("got %s", got)
	}
}
