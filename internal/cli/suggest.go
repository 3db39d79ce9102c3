package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// suggestFlag adds the nearest known flag to the error about an unknown one.
func suggestFlag(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && len(unknown.GetSpecifiedName()) > 1 {
		return fmt.Errorf("%w; did you mean --%s?", err, nearest(unknown.GetSpecifiedName(), flagNames(cmd.Flags())))
	}
	return err
}

func flagNames(flags *pflag.FlagSet) []string {
	var names []string
	flags.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	return names
}

// nearest returns the first of the candidates that are fewest edits from word.
func nearest(word string, candidates []string) string {
	best, fewest := "", 0
	for _, candidate := range candidates {
		if edits := editDistance(word, candidate); best == "" || edits < fewest {
			best, fewest = candidate, edits
		}
	}
	return best
}

// editDistance counts insertions and deletions, which keeps a word close to
// a longer one that it abbreviates.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			edits := min(row[j], row[j+1]) + 1
			if a[i] == b[j] {
				edits = diagonal
			}
			diagonal, row[j+1] = row[j+1], edits
		}
	}
	return row[len(b)]
}
