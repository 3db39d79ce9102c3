package cli

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/internal/engine/match"
)

func newSelfplayCommand(a *app) *cobra.Command {
	var (
		flags         matchFlags
		model, engine string
	)
	cmd := &cobra.Command{
		Use:   "selfplay",
		Short: "Have an engine play itself, and write scored games to train on",
		Long: `Have an engine play itself, and write the games with a %eval after each move.

With --nodes or --depth, a seed gives the same file for any number of workers.
An interrupted run goes on when the same command is typed again.`,
		Example: `  chessmill selfplay --model runs/001/best.safetensors --games 10000 --nodes 5000
  chessmill build-dataset --flip selfplay.pgn`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			player, err := flags.player(cmp.Or(engine, "piece-square"), nil, nil)
			if err == nil && model != "" {
				err = useNetwork(&player, model)
			}
			if err == nil {
				player.Limits, err = flags.limits(0, "")
			}
			if err != nil {
				return err
			}
			return flags.play(a, cmd, []match.Player{player}, a.printSelfplay)
		},
	}
	cmd.Flags().StringVar(&model, "model", "", "checkpoint `file` of the network that plays")
	cmd.Flags().StringVar(&engine, "engine", "", "UCI `program` that plays, in place of the built-in engine")
	cmd.MarkFlagsMutuallyExclusive("model", "engine")
	flags.add(cmd, "selfplay.pgn")
	return cmd
}

func (a *app) printSelfplay(s match.Summary, out string) error {
	result := map[string]any{
		"games": s.Games, "plies": s.Plies, "openings": s.Openings, "endings": s.Endings,
		"white_wins": s.Wins, "draws": s.Draws, "black_wins": s.Losses, "out": out,
	}
	return a.result(result, func(w io.Writer) {
		fmt.Fprintf(w, "%s half-moves from %s openings: White won %s, Black won %s, %s drawn\n",
			thousands(s.Plies), thousands(s.Openings), thousands(s.Wins), thousands(s.Losses), thousands(s.Draws))
		printMatchEndings(w, s, out)
	})
}
