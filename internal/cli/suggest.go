package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/agext/levenshtein"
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

// A substitution counts as two edits, which keeps a word close to a longer one
// that it abbreviates.
var editCosts = levenshtein.NewParams().SubCost(2)

// nearest returns the first of the candidates that are fewest edits from word.
func nearest(word string, candidates []string) string {
	return slices.MinFunc(candidates, func(a, b string) int {
		return levenshtein.Distance(word, a, editCosts) - levenshtein.Distance(word, b, editCosts)
	})
}
