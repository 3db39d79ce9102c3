package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/engine/builtin"
	"github.com/chessmill/chessmill/engine/puzzle"
	"github.com/chessmill/chessmill/engine/puzzler"
	"github.com/chessmill/chessmill/engine/searchjob"
	"github.com/chessmill/chessmill/internal/pages/solve"
	"github.com/chessmill/chessmill/internal/sys/output"
)

const puzzlesTitle = "Chess puzzles"

type puzzlesCommand struct {
	*app
	options        puzzler.Options
	engine         engineFlags
	out, pgn, html string
	tag, model     string
	force          bool
}

func newPuzzlesCommand(a *app) *cobra.Command {
	c := &puzzlesCommand{app: a}
	cmd := &cobra.Command{
		Use:   "puzzles INPUT...",
		Short: "Turn games into puzzles, with themes and a page to solve them on",
		Long: `Finds the moves that gave a game away, and the lines that punish them, in which
each of the solver's moves is the only good one. A game gives one puzzle at most.
They are written as Lichess's CSV. An interrupted run goes on when the same
command is typed again.`,
		Example: `  chessmill puzzles club.pgn --html puzzles.html
  chessmill puzzles games.pgn --player Carlsen --engine stockfish --pgn puzzles.pgn
  chessmill puzzles --tag lichess_db_puzzle.csv.zst --out tagged.csv`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := c.loadRater(); err != nil {
				return err
			}
			if cmd.Flags().Changed("tag") {
				return c.runTag(cmd, args)
			}
			return c.run(cmd.Context(), args)
		},
	}
	cmd.Flags().StringVar(&c.tag, "tag", "", "work out the themes of the puzzles in this CSV `file`, with no engine")
	cmd.Flags().StringVar(&c.model, "model", "", "rate the puzzles with this `checkpoint`, which has a move head")
	cmd.Flags().StringVar(&c.html, "html", "", "also write a self-contained page for solving them to this `file`")
	c.addFlags(cmd)
	return cmd
}

func (c *puzzlesCommand) loadRater() (err error) {
	if c.model == "" {
		return nil
	}
	if c.options.Rater, err = builtin.Load(c.model); err == nil && c.options.Rater.Move == nil {
		return fmt.Errorf("%s has no move head to rate puzzles with: train a network with --arch human", c.model)
	}
	return err
}

func newPuzzlesPlanner(a *app, work string) *cobra.Command {
	c, cmd := &puzzlesCommand{app: a}, &cobra.Command{Use: "puzzles INPUT..."}
	c.addFlags(cmd)
	var taskSize int
	cmd.Flags().Var((*positive)(&taskSize), "task-size", "games in a task (default: about half a minute's worth)")
	cmd.Flags().StringVar(&c.html, "html", "", "")
	cmd.Flags().Lookup("html").Hidden = true
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if c.html != "" {
			return usagef("tasks write no page: make it afterwards, with puzzles --tag %s --html %s", c.out, c.html)
		}
		options, err := c.resolve(args)
		if err != nil {
			return err
		}
		return searchjob.PlanTasks(cmd.Context(), work, int64(taskSize), options)
	}
	return cmd
}

func (c *puzzlesCommand) addFlags(cmd *cobra.Command) {
	o, flags := &c.options, cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&c.out, "out", "o", "puzzles.csv", "CSV `file` for the puzzles")
	flags.StringVar(&c.pgn, "pgn", "", "also write them to this PGN `file`")
	flags.StringVar(&o.Dataset, "dataset", "", "also append the positions of their lines to the dataset in this `folder`")
	flags.BoolVar(&c.force, "force", false, "replace the files of --out, --pgn and --html")
	o.MinMoves = 1
	flags.Var((*positive)(&o.MinMoves), "min-moves", "keep puzzles in which the solver has at least N moves to find; 2 leaves out mates in one")
	c.engine.add(cmd)
	flags.Lookup("nodes").Usage = fmt.Sprintf("nodes for each of the solver's moves (default %d)", puzzler.DefaultNodes)
	flags.Float64Var(&o.Scale, "engine-scale", 0, "`factor` from the engine's centipawns to those of Lichess's bounds (default: measured)")
	addFilterFlags(cmd, &o.Filters)
	flags.Lookup("player").Usage = "keep the puzzles that this player had to solve, by whole `name` or surname; may be repeated"
	flags.Lookup("per-game").Hidden = true
	addReadingFlags(cmd, &o.Reading)
}

// resolve completes the options from the flags.
func (c *puzzlesCommand) resolve(inputs []string) (o puzzler.Options, err error) {
	if len(inputs) == 0 {
		return o, usagef("name the games: a file, a folder, or - for standard input")
	}
	if c.out == "" {
		return o, usagef("--out needs the name of a file")
	}
	if c.engine.nodes == 0 && c.engine.engines.Limits.Depth == 0 {
		c.engine.nodes = puzzler.DefaultNodes
	}
	o = c.options
	engines, err := c.engine.resolve(c.app, 0)
	if err != nil {
		return o, err
	}
	o.Engines = engines
	target := func(path, format string) output.Target {
		return c.target(path, format, c.force, append([]string{o.Dataset, c.model}, inputs...)...)
	}
	o.CSV, o.PGN, o.HTML = target(c.out, ".csv"), target(c.pgn, ".pgn"), target(c.html, ".html")
	o.Inputs, o.Stdin, o.Page = inputs, c.stdin, writePuzzlePage
	o.Fault, o.Warn, o.Progress = c.faultWarner(), o.Engines.Warn, c.progress.report
	if err := o.Validate(); err != nil {
		return o, usageError{err}
	}
	return o, nil
}

func writePuzzlePage(w io.Writer, puzzles puzzler.Puzzles) error {
	page := solve.Page{Title: puzzlesTitle}
	err := puzzles(func(p *puzzle.Puzzle) error {
		page.AddPuzzle(p)
		return nil
	})
	if err != nil {
		return err
	}
	return page.Write(w)
}

func (c *puzzlesCommand) run(ctx context.Context, args []string) error {
	options, err := c.resolve(args)
	if err != nil {
		return err
	}
	summary, err := puzzler.Find(ctx, options)
	if err != nil {
		c.noteResumable(ctx)
		return err
	}
	return c.showPuzzles(summary)
}

func (a *app) showPuzzles(s puzzler.Summary) error {
	if n := s.Games.Skipped[puzzler.EngineFault]; n > 0 {
		a.warnf("the engine failed twice in %s games, which were skipped", thousands(n))
	}
	if n := s.Games.Skipped[puzzler.NoChess960]; n > 0 {
		a.warnf("the engine does not play Chess960, so %s games were skipped", thousands(n))
	}
	return a.result(s, func(w io.Writer) {
		fmt.Fprintf(w, "games:      %s read, %s searched\n", thousands(s.Games.Read), thousands(s.Games.Kept))
		if len(s.Games.Skipped) > 0 {
			fmt.Fprintf(w, "  skipped:  %s\n", reasonCounts(s.Games.Skipped))
		}
		if s.Resumed > 0 {
			fmt.Fprintf(w, "  resumed:  after %s\n", thousands(s.Resumed))
		}
		fmt.Fprintf(w, "puzzles:    %s of %s candidates\n", thousands(s.Puzzles), thousands(s.Candidates))
		if s.Puzzles > 0 {
			fmt.Fprintf(w, "  in play:  %s found, %s missed, %s never played\n",
				thousands(s.Attempts[puzzle.Found]), thousands(s.Attempts[puzzle.Missed]), thousands(s.Attempts[puzzle.Unplayed]))
		}
		printEngineUse(w, s.Engine)
		fmt.Fprintf(w, "  scale:    centipawns × %g\n", s.Scale)
		fmt.Fprintf(w, "written:    %s\n", strings.Join(s.Files, ", "))
		if s.Dataset != "" {
			fmt.Fprintf(w, "dataset:    %s new rows in %s\n", thousands(s.Rows), s.Dataset)
		}
	})
}
