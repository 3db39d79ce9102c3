package cli

import (
	"fmt"
	"io"
	"log/slog"
	"strings"
	"time"

	"github.com/chessmill/chessmill/engine/label"
	"github.com/chessmill/chessmill/engine/searchjob"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/internal/sys/logfile"
)

type labelCommand struct {
	*app
	cmd      *cobra.Command
	options  label.Options
	engine   engineFlags
	moveTime time.Duration
}

func newLabelCommand(a *app) *labelCommand {
	c := &labelCommand{app: a}
	c.cmd = &cobra.Command{
		Use:   "label DATASET --out DIR",
		Short: "Copy a dataset with an engine's score and move in each row",
		Long: `Writes a dataset again, in the same order, with eval and best filled in by an
engine wherever eval is missing. Say how hard to search with --nodes, --depth,
--movetime or --static. An interrupted run goes on when the same command is typed
again.`,
		Example: `  chessmill label shards --out labelled --engine stockfish --nodes 5000
  chessmill label shards --out labelled --engine stockfish --depth 2 --keep-hash --all
  chessmill label shards --out labelled --engine stockfish --depth 6 --multipv all --wdl --all
  chessmill label shards --out labelled --static`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			options, err := c.resolve(args[0])
			if err != nil {
				return err
			}
			summary, err := label.Run(cmd.Context(), options)
			if err != nil {
				a.noteResumable(cmd.Context())
				return err
			}
			return a.showLabelled(summary)
		},
	}
	c.addFlags(c.cmd)
	return c
}

func newLabelPlanner(a *app, work string) *cobra.Command {
	c, cmd := &labelCommand{app: a}, &cobra.Command{Use: "label DATASET --out DIR", Args: cobra.ExactArgs(1)}
	c.addFlags(cmd)
	taskSize := addTaskSizeFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options, err := c.resolve(args[0])
		if err != nil {
			return err
		}
		return searchjob.PlanTasks(cmd.Context(), work, int64(*taskSize), options)
	}
	return cmd
}

func (c *labelCommand) addFlags(cmd *cobra.Command) {
	o, flags := &c.options, cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.Out, "out", "", "`folder` of the labelled copy")
	flags.BoolVar(&o.Force, "force", false, "replace a dataset in that folder")
	flags.BoolVar(&o.All, "all", false, "label the rows that have an eval too")
	flags.Var((*lineCount)(&o.MultiPV), "multipv", "also store so many of the best moves, with their scores")
	flags.BoolVar(&o.WDL, "wdl", false, "also store the engine's chances of a win, a draw and a loss")
	c.engine.add(cmd)
	flags.Var((*engineSeconds)(&c.moveTime), "movetime", "search for this long a position")
	flags.BoolVar(&o.KeepHash, "keep-hash", false, "clear the hash every 64 rows, not every row: far faster at the lowest depths")
	flags.BoolVar(&c.engine.engines.Static, "static", false, "store the network's own score, with no search and no best move")
	c.engine.addTuning(cmd)
}

// lineCount is a number of lines, or all of them.
type lineCount int

func (n *lineCount) String() string { return fmt.Sprint(int(*n)) }
func (n *lineCount) Type() string   { return "N|all" }

func (n *lineCount) Set(text string) error {
	if strings.EqualFold(text, "all") {
		*n = dataset.AllLines
	} else if (*positive)(n).Set(text) != nil || *n > dataset.AllLines {
		return fmt.Errorf("give a number from 1 to %d, or all", dataset.AllLines)
	}
	return nil
}

// limits counts the kinds of limit that are given: by time, and by nodes or depth.
func (c *labelCommand) limits() (n int) {
	if c.moveTime > 0 {
		n++
	}
	if c.engine.nodes > 0 || c.engine.engines.Limits.Depth > 0 {
		n++
	}
	return n
}

func (c *labelCommand) resolve(source string) (o label.Options, err error) {
	o = c.options
	if c.limits() != 1 && !c.engine.engines.Static {
		return o, usagef("say how hard to search with one of --nodes, --depth, --movetime and --static, such as --nodes 5000")
	}
	if o.Engines, err = c.engine.resolve(c.app, c.moveTime); err != nil {
		return o, err
	}
	o.Dataset, o.Progress, o.Log = source, c.progress.report, slog.New(logfile.Handler(c.stderr, slog.LevelError))
	if err := o.Validate(); err != nil {
		return o, usageError{err}
	}
	return o, nil
}

func (a *app) showLabelled(s label.Summary) error {
	return a.result(s, func(w io.Writer) {
		fmt.Fprintf(w, "rows:       %s, of which %s labelled and %s mate or stalemate\n",
			thousands(s.Rows), thousands(s.Labelled), thousands(s.Settled))
		if s.Resumed > 0 {
			fmt.Fprintf(w, "  resumed:  after %s\n", thousands(s.Resumed))
		}
		if len(s.Skipped) > 0 {
			fmt.Fprintf(w, "  skipped:  %s\n", reasonCounts(s.Skipped))
		}
		printEngineUse(w, s.Engine)
		fmt.Fprintf(w, "dataset:    %s\n", s.Out)
	})
}
