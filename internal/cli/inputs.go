package cli

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/pgn"
)

// What the commands that read games and positions have in common.

// needInputs is the Args check of a command that takes INPUT....
func needInputs(_ *cobra.Command, args []string) error {
	if len(args) == 0 {
		return usagef(`name a file, a folder, a URL, or "-" for standard input`)
	}
	return nil
}

// listInputs finds the sources that the arguments name, and says what it passes over.
func (a *app) listInputs(args []string, opts formats.Options) ([]input.Source, error) {
	if err := feed.Validate(opts); err != nil {
		return nil, usageError{err}
	}
	return feed.NewFinder(opts, a.stdin, func(name string) {
		a.notef("passing over %s: not a file of games or positions that chessmill can read", name)
	}).WithContext(a.ctx).List(args)
}

// faultWarner returns a function that warns of the first few faults that it is given.
func (a *app) faultWarner() func(*pgn.Fault) error {
	const shown = 10
	seen := 0
	return func(fault *pgn.Fault) error {
		seen++
		if seen <= shown {
			a.warnf("skipped %v", fault)
		} else if seen == shown+1 {
			a.warnf("further faults are counted but not shown")
		}
		return nil
	}
}

// reasonCounts writes counts by reason as "900 min_elo, 2 illegal_move", largest first.
func reasonCounts(counts map[string]int64) string {
	reasons := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
	for i, reason := range reasons {
		reasons[i] = fmt.Sprintf("%s %s", thousands(counts[reason]), reason)
	}
	return strings.Join(reasons, ", ")
}

// withoutCredentials words an error that may quote a URL given in the wrong place.
func withoutCredentials(err error, args []string) string {
	message := err.Error()
	for _, arg := range args {
		if strings.HasPrefix(arg, "-") {
			_, arg, _ = strings.Cut(arg, "=")
		}
		if input.IsURL(arg) {
			shown := input.Redact(arg)
			message = strings.NewReplacer(arg, shown, filepath.Clean(arg), shown).Replace(message)
		}
	}
	return message
}
