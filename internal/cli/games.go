package cli

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/pgn"
)

type gamesCommand struct {
	*app
	to      string
	filters filter.Options
	reading feed.Options
	names   []string // of the sources, as they are written
}

func newGamesCommand(a *app) *cobra.Command {
	c := &gamesCommand{app: a, to: "count"}
	cmd := &cobra.Command{
		Use:   "games INPUT...",
		Short: "Count, filter and convert games",
		Long: `Reads games in any format from files, folders or "-", compressed or not, and plays every
move. Faulty and filtered games are skipped; duplicates and games without moves
or result stay. With position filters, a game stays if any position passes.`,
		Example: `  chessmill games lichess.pgn.zst
  chessmill games --min-elo 2200 --time-control rapid,classical --to pgn archive/ > strong.pgn
  chessmill games --to jsonl --max-games 1 games.pgn`,
		Args: needInputs,
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) },
	}
	choiceFlag(cmd, &c.to, "to", "what to print: counts, a JSON object a game, or the main lines as PGN", "count", "jsonl", "pgn")
	cmd.Flags().BoolVar(&c.reading.Strict, "strict", false, "fail at the first faulty game")
	threadsFlag(cmd, &c.reading.Threads)
	addFilterFlags(cmd, &c.filters)
	addReadingFlags(cmd, &c.reading.Scores)
	return cmd
}

// gamesCounts is the command's result.
type gamesCounts struct {
	Games     feed.Summary    `json:"games"`
	Plies     int64           `json:"plies"`
	Positions *gamesPositions `json:"positions,omitempty"`
}

// gamesPositions tells what the position filters do to the games that reach them.
type gamesPositions struct {
	Kept    int64            `json:"kept"`
	Skipped map[string]int64 `json:"skipped"`
}

func (c *gamesCommand) run(ctx context.Context, args []string) (err error) {
	if c.json && c.to == "pgn" {
		return usagef("--json does not go with --to pgn; for games as JSON give --to jsonl")
	}
	if c.reading.Filter, err = newFilter(c.filters, 0); err != nil {
		return err
	}
	sources, err := c.listInputs(args, c.reading.Scores)
	if err != nil {
		return err
	}
	for _, source := range sources {
		c.names = append(c.names, source.StoredName())
	}
	c.reading.Progress, c.reading.Fault = c.progress.report, c.faultWarner()
	c.reading.Warn = func(text string) { c.warnf("%s", text) }

	var workers []*gamesWorker
	summary, err := feed.Run(ctx, feed.Whole(sources), c.reading, func() feed.Worker {
		w := &gamesWorker{gamesCommand: c, positions: gamesPositions{Skipped: map[string]int64{}}}
		workers = append(workers, w)
		if c.to == "count" {
			return feed.Worker{Game: w.take, Chain: w.takeChain}
		}
		return feed.Worker{Game: w.take, Chain: w.takeChain, InOrder: w.print}
	})
	if err != nil {
		return err
	}
	counts := c.addUp(summary, workers)
	if c.to != "count" {
		counts.print(c.stderr)
		return nil
	}
	return c.result(counts, counts.print)
}

func (c *gamesCommand) addUp(summary feed.Summary, workers []*gamesWorker) *gamesCounts {
	counts := &gamesCounts{Games: summary}
	positions := gamesPositions{Skipped: map[string]int64{}}
	for _, w := range workers {
		counts.Plies += w.plies
		positions.Kept += w.positions.Kept
		for reason, n := range w.positions.Skipped {
			positions.Skipped[reason] += n
		}
		if w.emptied > 0 {
			counts.Games.Kept -= w.emptied
			counts.Games.Skipped["no_position_passes"] += w.emptied
		}
	}
	if c.reading.Filter.ChecksPositions() {
		counts.Positions = &positions
	}
	return counts
}

func (n *gamesCounts) print(w io.Writer) {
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

// A gamesWorker is one thread's share of the counts and of the output.
type gamesWorker struct {
	*gamesCommand
	plies, emptied int64
	positions      gamesPositions
	keep           []bool
	out            []byte
}

// take gives every game the same id: which positions --per-game picks does not show in counts.
func (w *gamesWorker) take(piece int, g *pgn.Game) error {
	if f := w.reading.Filter; f.ChecksPositions() {
		w.keep = f.Select(g, 0, w.keep, w.positions.Skipped)
	}
	return w.add(piece, g)
}

func (w *gamesWorker) takeChain(piece int, c *formats.Chain) error {
	if f := w.reading.Filter; f.ChecksPositions() {
		w.keep = feed.SelectChain(f, c, w.keep, w.positions.Skipped)
	}
	return w.add(piece, &c.Game)
}

func (w *gamesWorker) add(piece int, g *pgn.Game) (err error) {
	if w.reading.Filter.ChecksPositions() && !w.countPositions() {
		w.emptied++
		return nil
	}
	w.plies += int64(len(g.Moves))
	switch w.to {
	case "pgn":
		w.out = g.AppendPGN(w.out, nil)
	case "jsonl":
		w.out, err = appendGameJSON(w.out, w.names[piece], g)
	}
	return err
}

// countPositions reports whether any position passes.
func (w *gamesWorker) countPositions() bool {
	for _, kept := range w.keep {
		if kept {
			w.positions.Kept++
		}
	}
	return slices.Contains(w.keep, true)
}

func (w *gamesWorker) print() error {
	_, err := w.dataOutput().Write(w.out)
	w.out = w.out[:0]
	return err
}
