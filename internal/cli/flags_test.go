package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/chessmill/chessmill/internal/dev/testenv"
)

func TestCommandsAndFlagsAreAsPromised(t *testing.T) {
	a := new(app)
	lines := listCommand("chessmill", a.newRoot(""))
	for name, staged := range stagedCommands {
		lines = append(lines, listCommand("chessmill stage plan "+name, staged.plan(a, "work"))...)
	}
	byKind := map[bool][]string{}
	for _, line := range lines {
		isDefault := strings.Contains(line, " defaults to ")
		byKind[isDefault] = append(byKind[isDefault], line)
	}
	testenv.Promised(t, testenv.Root("testdata", "promises", "commands.txt"), byKind[false])
	// These stand apart because a wrong default may be corrected, by deleting its line.
	testenv.Promised(t, testenv.Root("testdata", "defaults.txt"), byKind[true])
}

// listCommand gives a shorthand and each choice a line, so that adding one takes none away.
func listCommand(path string, cmd *cobra.Command) []string {
	lines := []string{path}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		name := path + " --" + flag.Name
		for value := range strings.SplitSeq(flag.Value.Type(), "|") {
			lines = append(lines, name+" "+value)
		}
		if flag.Name != "threads" && flag.Name != "workers" { // these follow the machine
			lines = append(lines, fmt.Sprintf("%s defaults to %q", name, flag.DefValue))
		}
		if flag.Shorthand != "" {
			lines = append(lines, name+" is -"+flag.Shorthand)
		}
	})
	for _, sub := range cmd.Commands() {
		for _, name := range append([]string{sub.Name()}, sub.Aliases...) {
			lines = append(lines, listCommand(path+" "+name, sub)...)
		}
	}
	return lines
}
