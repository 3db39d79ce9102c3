package cli

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/internal/engine/match"
)

func newMatchCommand(a *app) *cobra.Command {
	var (
		flags     matchFlags
		options   [2][]string
		arguments [2][]string
	)
	cmd := &cobra.Command{
		Use:   "match FIRST SECOND",
		Short: "Play two engines against each other and measure the Elo between them",
		Long: `Play two engines against each other and measure the Elo between them.

An engine is a checkpoint (*.safetensors), "piece-square" or "material" for the
built-in search with that evaluation, or any UCI program. Each opening is played
twice, with colours swapped. An interrupted match goes on when the same command
is typed again.`,
		Example: `  chessmill match runs/001/best.safetensors material --games 400 --tc 1+0.01
  chessmill match runs/002/best.safetensors runs/001/best.safetensors --nodes 20000 --book gm2001.bin
  chessmill match piece-square stockfish --option2 UCI_LimitStrength=true --option2 UCI_Elo=2000 --tc 10+0.1`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, engines []string) error {
			if flags.options.Games%2 != 0 {
				return usagef("--games must be even, as each opening is played with both colours")
			}
			var players [2]match.Player
			for i, engine := range engines {
				var err error
				players[i], err = flags.player(engine, arguments[i], options[i])
				if err != nil {
					return err
				}
			}
			return flags.play(a, cmd, players[:], a.printMatch)
		},
	}
	flags.add(cmd, "match.pgn")
	for i, which := range []string{"first", "second"} {
		cmd.Flags().StringArrayVar(&options[i], fmt.Sprint("option", i+1), nil, "UCI option of the "+which+" engine, as `Name=Value`")
		cmd.Flags().StringArrayVar(&arguments[i], fmt.Sprint("arg", i+1), nil, "command-line `argument` of the "+which+" program")
	}
	return cmd
}

func (a *app) printMatch(s match.Summary, out string) error {
	if s.Openings < s.Games/2 {
		a.warnf("%d pairs of games began from only %d positions; if games repeat, the interval is too narrow", s.Games/2, s.Openings)
	}
	elo, lowest, highest := s.Elo()
	finite := func(x float64) *float64 {
		if math.IsInf(x, 0) {
			return nil
		}
		return &x
	}
	result := struct {
		match.Summary
		Score   float64  `json:"score"`
		Elo     *float64 `json:"elo"`
		Lowest  *float64 `json:"elo_low"`
		Highest *float64 `json:"elo_high"`
		Out     string   `json:"out"`
	}{s, s.Score(), finite(elo), finite(lowest), finite(highest), out}
	return a.result(result, func(w io.Writer) {
		fmt.Fprintf(w, "%s against %s: %d won, %d drawn, %d lost (%.1f%%)\n", s.Players[0], s.Players[1], s.Wins, s.Draws, s.Losses, 100*s.Score())
		fmt.Fprintf(w, "Elo %+.0f", elo)
		if margin := finite((highest - lowest) / 2); margin != nil {
			fmt.Fprintf(w, " ± %.0f", *margin)
		}
		fmt.Fprintf(w, " (95%% interval: %+.0f to %+.0f)\n", lowest, highest)
		printMatchEndings(w, s, out)
		for i, name := range s.Players {
			if s.Faults[i]+s.TimeForfeits[i] > 0 {
				fmt.Fprintf(w, "%s: %d out of time, %d faults\n", name, s.TimeForfeits[i], s.Faults[i])
			}
		}
	})
}

func printMatchEndings(w io.Writer, s match.Summary, out string) {
	var counts []string
	for _, ending := range slices.Sorted(maps.Keys(s.Endings)) {
		counts = append(counts, fmt.Sprintf("%s %s", ending, thousands(s.Endings[ending])))
	}
	fmt.Fprintf(w, "%s games in %s; endings: %s\n", thousands(s.Games), out, strings.Join(counts, ", "))
}
