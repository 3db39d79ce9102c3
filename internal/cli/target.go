package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/chessmill/chessmill/internal/sys/output"
)

// target describes a file that one of the command's flags names for writing.
// format is its usual ending, such as ".pgn". The files that other flags name
// are protected from it; inputs adds the arguments and folders that are read.
func (a *app) target(path, format string, force bool, inputs ...string) output.Target {
	used := a.used(inputs)
	if own := slices.Index(a.named, path); own >= 0 {
		used = slices.Delete(used, own, own+1)
	}
	return output.Target{Path: path, Format: format, Force: force, Inputs: used}
}

// used returns the named files, followed by inputs, of which "-" is the file on standard input.
func (a *app) used(inputs []string) []string {
	used := slices.Concat(a.named, inputs)
	if slices.Contains(inputs, "-") {
		used = append(used, os.Stdin.Name())
	}
	return used
}

// namedFiles returns the values of the flags whose help calls for a `file` or a
// `program`, and of UCI options, which may be files. So no command has to list them.
func namedFiles(flags *pflag.FlagSet) (paths []string) {
	flags.VisitAll(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if slice, ok := flag.Value.(pflag.SliceValue); ok {
			values = slices.Compact(slices.Sorted(slices.Values(slice.GetSlice())))
		}
		switch kind, _ := pflag.UnquoteUsage(flag); strings.ToLower(kind) {
		case "file", "program", "engine":
			paths = append(paths, values...)
		case "name=value":
			for _, option := range values {
				_, value, _ := strings.Cut(option, "=")
				paths = append(paths, strings.TrimSpace(value))
			}
		}
	})
	return paths
}
