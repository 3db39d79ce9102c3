package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/dataset/games"
)

type gamesCommand struct {
	*app
	games.Options
	filters filter.Options
}

func newGamesCommand(a *app) *cobra.Command {
	c := &gamesCommand{app: a, Options: games.Options{To: "count"}}
	cmd := &cobra.Command{
		Use:   "games INPUT...",
		Short: "Count, filter and convert games",
		Long: `Reads games in any format from files, folders, datasets or "-", compressed or not, and
plays every move. Faulty and filtered games are skipped; duplicates and games without moves
or result stay. With position filters, a game stays if any position passes.`,
		Example: `  chessmill games lichess.pgn.zst
  chessmill games --min-elo 2200 --time-control rapid,classical --to pgn archive/ > strong.pgn
  chessmill games --to jsonl --max-games 1 games.pgn`,
		Args: needInputs,
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) },
	}
	choiceFlag(cmd, &c.To, "to", "what to print: counts, a JSON object a game, or the main lines as PGN", "count", "jsonl", "pgn")
	cmd.Flags().BoolVar(&c.Reading.Strict, "strict", false, "fail at the first faulty game")
	threadsFlag(cmd, &c.Reading.Threads)
	addFilterFlags(cmd, &c.filters)
	addReadingFlags(cmd, &c.Reading.Scores)
	return cmd
}

func (c *gamesCommand) run(ctx context.Context, args []string) (err error) {
	if c.json && c.To == "pgn" {
		return usagef("--json does not go with --to pgn; for games as JSON give --to jsonl")
	}
	if c.Filter, err = newFilter(c.filters, 0); err != nil {
		return err
	}
	sources, err := c.listInputs(args, c.Reading.Scores)
	if err != nil {
		return err
	}
	c.Reading.Progress, c.Reading.Fault = c.progress.report, c.faultWarner()
	c.Reading.Warn = func(text string) { c.warnf("%s", text) }
	summary, err := games.Run(ctx, sources, c.dataOutput(), c.Options)
	if err != nil {
		return err
	}
	if c.To != "count" {
		printGames(c.stderr, summary)
		return nil
	}
	return c.result(summary, func(w io.Writer) { printGames(w, summary) })
}

func printGames(w io.Writer, n *games.Summary) {
	fmt.Fprintf(w, "games:      %s read, %s kept\n", thousands(n.Games.Read), thousands(n.Games.Kept))
	if len(n.Games.Skipped) > 0 {
		fmt.Fprintf(w, "  skipped:  %s\n", reasonCounts(n.Games.Skipped))
	}
	fmt.Fprintf(w, "half-moves: %s\n", thousands(n.Plies))
	if p := n.Positions; p != nil {
		fmt.Fprintf(w, "positions:  %s kept\n", thousands(p.Kept))
		if len(p.Skipped) > 0 {
			fmt.Fprintf(w, "  skipped:  %s\n", reasonCounts(p.Skipped))
		}
	}
}
