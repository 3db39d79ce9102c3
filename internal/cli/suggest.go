package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/agext/levenshtein"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// suggestFlag adds the nearest known flag to the error about an unknown one.
func suggestFlag(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && len(unknown.GetSpecifiedName()) > 1 {
		return fmt.Errorf("%w%s", err, suggestion("--%s", unknown.GetSpecifiedName(), flagNames(cmd.Flags())))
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

// suggestion returns "; did you mean X?" for the first of the candidates that are
// fewest edits from word, written in the given format, or "" if none is close.
func suggestion(format, word string, candidates []string) string {
	nearest, fewest := "", 0
	for _, candidate := range candidates {
		edits := levenshtein.Distance(word, candidate, editCosts)
		isClose := 3*edits <= len(word)+len(candidate) || len(word) >= 3 && strings.Contains(candidate, word)
		if isClose && (nearest == "" || edits < fewest) {
			nearest, fewest = candidate, edits
		}
	}
	if nearest == "" {
		return ""
	}
	return "; did you mean " + fmt.Sprintf(format, nearest) + "?"
}
