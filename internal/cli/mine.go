package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/chessmill/chessmill/engine/searchjob"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/engine/mine"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/pages/report"
	"github.com/chessmill/chessmill/internal/sys/logfile"
)

type mineCommand struct {
	*app
	cmd      *cobra.Command
	options  mine.Options
	engine   engineFlags
	maxTime  time.Duration
	screen   int
	screenBy string
	keep     string
	level    string
	page     pageFlags
}

func newMineCommand(a *app) *mineCommand {
	c := &mineCommand{app: a}
	cmd := &cobra.Command{
		Use:   "mine INPUT [INPUT...]",
		Short: "Have an engine find the positions where only one move is good",
		Long: `Walks each game backwards, has an engine find the two best moves, and keeps the
positions where only one is good. They are appended to interesting.epd and
interesting.pgn, and near misses to dull.epd, unless those have them already.
Scores are centipawns for the side to move. An interrupted run goes on when the
same command is typed again.`,
		Example: `  chessmill mine --inpgn games.pgn --engine stockfish --dataset shards
  chessmill mine -i games.pgn.zst -e stockfish --nodes 50000 --screen 3000 --html finds.html
  chessmill mine -i games.pgn --nodes 5000 --model runs/001/best.safetensors --disagree 0.25 --dataset shards`,
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) },
	}
	c.addFlags(cmd)
	c.cmd = cmd
	return c
}

func newMinePlanner(a *app, work string) *cobra.Command {
	c, cmd := &mineCommand{app: a}, &cobra.Command{Use: "mine INPUT [INPUT...]"}
	c.addFlags(cmd)
	taskSize := addTaskSizeFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if c.page.path != "" || c.level != "critical" {
			return usagef("tasks write no log files and no page: leave out --log and --html")
		}
		options, err := c.resolve(args)
		if err != nil {
			return err
		}
		return searchjob.PlanTasks(cmd.Context(), work, int64(*taskSize), options)
	}
	return cmd
}

func (c *mineCommand) addFlags(cmd *cobra.Command) {
	o, flags := &c.options, cmd.Flags()
	c.setOptions(mine.Defaults())
	o.Files = mine.Files{EPD: "interesting.epd", Puzzles: "interesting.pgn", Dull: "dull.epd"}
	c.maxTime, c.level = 15*time.Second, "critical"
	flags.SortFlags = false
	flags.StringArrayVarP(&o.Inputs, "inpgn", "i", nil, "`file` or folder of games, or - for standard input; may be repeated")
	flags.StringVarP(&o.Files.EPD, "outepd", "o", o.Files.EPD, "`file` that the kept positions are appended to")
	flags.BoolVar(&o.LeadIn, "save-last-move", false, "start each puzzle in interesting.pgn one half-move earlier")
	flags.StringVar(&o.Dataset, "dataset", "", "also append the kept positions to the dataset in this `folder`")
	choiceFlag(cmd, &c.keep, "keep", "which searched positions the dataset gets", "interesting", "all")
	c.page.add(cmd)
	choiceFlag(cmd, &c.level, "log", "lowest level of the messages in all.log", "debug", "info", "warning", "error", "critical")

	c.engine.add(cmd)
	c.engine.addTuning(cmd)
	flags.VarP((*engineSeconds)(&o.MinTime), "mintime", "n", "time before a hopeless search may be stopped")
	flags.VarP((*engineSeconds)(&c.maxTime), "maxtime", "x", "time for a position")
	flags.Var((*positive)(&c.screen), "screen", "first search N nodes, and go on only with positions near the bounds")
	choiceFlag(cmd, &c.screenBy, "screen-by", "which engine does the search of --screen", "engine", "builtin")
	flags.IntVar(&o.Screen.Margin, "screen-margin", o.Screen.Margin, "`centipawns` by which --screen lets a position miss a bound")
	flags.StringVar(&o.Model, "model", "", "checkpoint `file` of the network for --disagree")
	flags.StringVar(&o.ModelEngine, "model-engine", "", "UCI `program` whose score at depth 1 stands in for --model")
	flags.Var((*fraction)(&o.Disagree), "disagree", "also keep positions where the expected scores of network and engine are this far apart")

	addMineRuleFlags(cmd, &o.Rules)
	flags.BoolVar(&o.SkipDraws, "skipdraw", false, "skip drawn games")
	flags.BoolVar(&o.SkipDraws, "skip-draws", false, "the same as --skipdraw")
	addFilterFlags(cmd, &o.Filters)
	addReadingFlags(cmd, (*formats.Options)(&o.Reading))
	flags.Uint64Var(&o.Seed, "seed", o.Seed, "seed of --per-game")
}

// setOptions gives every flag but the engine's its value in o.
func (c *mineCommand) setOptions(o mine.Options) {
	c.options, c.screen, c.screenBy, c.keep = o, int(o.Screen.Nodes), "engine", "interesting"
	if o.Screen.BuiltIn {
		c.screenBy = "builtin"
	}
	if o.KeepAll {
		c.keep = "all"
	}
}

func addMineRuleFlags(cmd *cobra.Command, r *mine.Rules) {
	flags := cmd.Flags()
	for i := range r.Tiers {
		tier := &r.Tiers[i]
		flags.IntVar(&tier.MinBest, fmt.Sprint("minbs1th", i+1), tier.MinBest, fmt.Sprint("lowest `score` of the best move in tier ", i+1))
		flags.IntVar(&tier.MaxSecond, fmt.Sprint("maxbs2th", i+1), tier.MaxSecond, fmt.Sprint("highest `score` of the second best in tier ", i+1))
	}
	flags.BoolVar(&r.Positional, "positional", false, "look for quiet moves with a small edge, instead of by the tiers")
	flags.BoolVar(&r.KeepObviousCaptures, "disable-complexity", false, "keep captures even if the engine saw them at once")
	flags.IntVar(&r.MinPieceValue, "minpiecevalue", r.MinPieceValue, "lowest `sum` of both sides' pieces: knight and bishop 3, rook 5, queen 9")
	flags.IntVar(&r.MaxPieceValue, "maxpiecevalue", r.MaxPieceValue, "highest such `sum`")
	flags.BoolVar(&r.Pin, "pin", false, "require that a piece of the side not to move is pinned to its king")
	flags.IntVar(&r.StartMove, "analysis-start-move", r.StartMove, "`move` at which the backward walk ends")
}

// resolve completes the options from the flags.
func (c *mineCommand) resolve(args []string) (o mine.Options, err error) {
	if len(c.options.Inputs)+len(args) == 0 {
		return o, usagef("name the games with --inpgn: a file, a folder, or - for standard input")
	}
	o, err = c.searchOptions()
	if err != nil {
		return o, err
	}
	o.Inputs = append(o.Inputs, args...)
	if err := o.Validate(); err != nil {
		return o, usageError{err}
	}
	return o, nil
}

// searchOptions is the part of resolve that needs no input or output.
func (c *mineCommand) searchOptions() (o mine.Options, err error) {
	o = c.options
	if _, err := newFilter(o.Filters, o.Seed); err != nil {
		return o, err
	}
	if o.Engines, err = c.engine.resolve(c.app, c.maxTime); err != nil {
		return o, err
	}
	o.Screen.Nodes, o.Screen.BuiltIn, o.KeepAll = int64(c.screen), c.screenBy == "builtin", c.keep == "all"
	o.Stdin, o.Fault, o.Progress = c.stdin, c.faultWarner(), c.progress.report
	return o, nil
}

func (c *mineCommand) run(ctx context.Context, args []string) error {
	options, err := c.resolve(args)
	if err != nil {
		return err
	}
	used := []string{options.Files.EPD, options.Files.Puzzles, options.Files.Dull, options.Model, options.ModelEngine, options.Engines.Weights}
	if err := c.page.check(c.app, append(used, options.Inputs...)...); err != nil {
		return err
	}
	var finds report.Finds
	options.Kept = finds.Add
	log, closeLogs := c.openLogs()
	defer closeLogs()
	options.Log = log
	summary, err := mine.Mine(ctx, options)
	if err != nil {
		c.noteResumable(ctx)
		return err
	}
	if c.page.path != "" {
		if err := c.page.target.Write(finds.Page(summary).Write); err != nil {
			return err
		}
	}
	if summary.Engine.Restarts > 0 || summary.Skipped["engine_fault"] > 0 {
		c.warnf("the engine misbehaved; error.log says how and where")
	}
	return c.showMined(summary)
}

func (c *mineCommand) openLogs() (log *slog.Logger, closeLogs func()) {
	const maxBytes, backups = 5_000_000, 5
	all := &logfile.File{Path: "all.log", MaxBytes: maxBytes, Backups: backups}
	failures := &logfile.File{Path: "error.log", MaxBytes: maxBytes, Backups: backups}
	level := logfile.Levels[c.level]
	log = slog.New(slog.NewMultiHandler(
		logfile.Handler(all, level),
		logfile.Handler(failures, slog.LevelError),
		logfile.Handler(c.stderr, max(level, slog.LevelInfo))))
	return log, func() {
		if err := errors.Join(all.Close(), failures.Close()); err != nil {
			c.warnf("a log is not whole: %v", err)
		}
	}
}

func (a *app) showMined(s mine.Summary) error {
	if n := s.Skipped["engine_fault"]; n > 0 {
		a.warnf("the engine failed twice at %s positions, which were skipped", thousands(n))
	}
	if n := s.Skipped["no_chess960"]; n > 0 {
		a.warnf("the engine does not play Chess960, so %s positions were skipped", thousands(n))
	}
	if n := s.Skipped["no_second_line"]; n > 0 && n >= s.Engine.Searches/2 {
		a.warnf("the engine gave no second line at %s positions: it needs the option MultiPV, and a limit that allows two lines", thousands(n))
	}
	return a.result(s, func(w io.Writer) { printMined(w, s) })
}

func printMined(w io.Writer, s mine.Summary) {
	fmt.Fprintf(w, "games:      %s read, %s mined\n", thousands(s.Games.Read), thousands(s.Games.Kept))
	if len(s.Games.Skipped) > 0 {
		fmt.Fprintf(w, "  skipped:  %s\n", reasonCounts(s.Games.Skipped))
	}
	fmt.Fprintf(w, "positions:  %s examined, %s kept, %s dull\n", thousands(s.Positions), thousands(s.Kept), thousands(s.Dull))
	if s.Resumed > 0 {
		fmt.Fprintf(w, "  resumed:  after %s\n", thousands(s.Resumed))
	}
	if s.Disagreements > 0 {
		fmt.Fprintf(w, "  network:  %s kept for its error alone\n", thousands(s.Disagreements))
	}
	if len(s.Skipped) > 0 {
		fmt.Fprintf(w, "  skipped:  %s\n", reasonCounts(s.Skipped))
	}
	printEngineUse(w, s.Engine)
	if s.Kept > 0 {
		fmt.Fprintf(w, "kept in:    %s, %s\n", s.Files.EPD, s.Files.Puzzles)
	}
	if s.Dull > 0 && s.Files.Dull != "" {
		fmt.Fprintf(w, "dull in:    %s\n", s.Files.Dull)
	}
	if s.Known > 0 {
		fmt.Fprintf(w, "  known:    %s were there already\n", thousands(s.Known))
	}
	if s.Dataset != "" {
		fmt.Fprintf(w, "dataset:    %s new rows in %s\n", thousands(s.Rows), s.Dataset)
	}
}
