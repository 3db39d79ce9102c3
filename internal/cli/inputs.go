package cli

import (
	"cmp"
	"fmt"
	"maps"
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
		return usagef(`name a file, a folder, or "-" for standard input`)
	}
	return nil
}

// listInputs finds the sources that the arguments name, and says what it passes over.
func (a *app) listInputs(args []string) ([]input.Source, error) {
	return feed.List(args, a.stdin, func(name string) {
		a.notef("passing over %s: not a file of games or positions that chessmill can read", name)
	})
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

// addScoreFlags adds the flags that say how to read the labels in lists of positions.
func addScoreFlags(cmd *cobra.Command, opts *formats.Options) {
	choiceFlag(cmd, &opts.ScoreView, "score-view",
		"whose side the scores of position lists take (default: mover in EPD, else white)", formats.White, formats.Mover)
	choiceFlag(cmd, &opts.ScoreUnit, "score-unit",
		"unit of those scores (default: centipawns)", formats.Centipawns, formats.Pawns)
	choiceFlag(cmd, &opts.ResultView, "result-view",
		"whose side results written as numbers take (default: white)", formats.White, formats.Mover)
	choiceFlag(cmd, &opts.ResultScale, "result-scale",
		"such results are 1, 0.5, 0 or 1, 0, -1 (default: signed if -1 occurs early)", formats.Points, formats.Signed)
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
