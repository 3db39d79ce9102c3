package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/engine/builtin"
	"github.com/chessmill/chessmill/engine/searcher"
	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/internal/pages/report"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/sys/pathname"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train"
	"github.com/chessmill/chessmill/train/evaluate"
	"github.com/chessmill/chessmill/train/source"
)

type evaluateCommand struct {
	*app
	model   string
	engine  engineFlags
	page    pageFlags
	options evaluate.Options

	engineName string // once it has started
}

func newEvaluateCommand(a *app) *cobra.Command {
	c := &evaluateCommand{app: a}
	cmd := &cobra.Command{
		Use:   "evaluate --model FILE | --engine PROGRAM [DATASET | PUZZLES.csv]",
		Short: "Measure a network or an engine on a dataset or on puzzles",
		Long: `On a dataset (default "shards"): the mean squared error against results and evals,
beside a constant and a logistic fit on material, by game phase, with the worst
positions. For a move head or an engine, also how many of the moves it foresees.
Games that the network was trained on are left out. A run that was trained on a
file is measured on that, and any binpack or the like can be named.

On a Lichess puzzle CSV: the share that is solved by always playing
the move after which the network scores best, by rating and by theme.

--engine measures a UCI program instead, or "builtin", by its scores and moves at
depth 1 unless --nodes or --depth is given.`,
		Example: `  chessmill evaluate --model runs/001/best.safetensors shards --html errors.html
  chessmill evaluate --model runs/001/best.safetensors lichess_db_puzzle.csv.zst
  chessmill evaluate --engine builtin --nodes 1000 puzzles.csv`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if (c.model == "") == (c.engine.engines.Program == "") {
				return usagef("name what to measure, with one of --model and --engine")
			}
			if c.model != "" && slices.ContainsFunc([]string{"nodes", "depth", "option"}, cmd.Flags().Changed) {
				return usagef("--nodes, --depth and --option are for --engine; a --model does not search")
			}
			if weight, known := train.EvalWeightOf(c.model); known && !cmd.Flags().Changed("eval-weight") {
				c.options.EvalWeight = weight
			}
			if len(args) == 0 {
				args = []string{source.ToJudgeOn(cmd.Context(), train.DatasetsOf(c.model), "shards")}
			}
			return c.run(cmd.Context(), args[0])
		},
	}
	f, o := cmd.Flags(), &c.options
	f.StringVar(&c.model, "model", "", "the network's checkpoint `file`")
	c.engine.addSearch(cmd)
	f.Lookup("engine").Usage = "a UCI `program`, or builtin, in place of --model"
	choiceFlag(cmd, &o.Split, "split", "the rows to score (default: the first of these that has any)", "test", "val", "train")
	f.IntVar(&o.Rows, "rows", 0, "score only the first `N` rows (default all)")
	f.BoolVar(&o.Mined, "mined", false, "score mined rows too")
	f.IntVar(&o.Worst, "worst", 8, "show the `N` worst positions")
	f.Float64Var(&o.EvalWeight, "eval-weight", 0.75, "`share` of the eval in the target; for a --model, the one that it was trained with")
	f.Lookup("eval-weight").Usage += "; a checkpoint in a run's folder takes the run's"
	threadsFlag(cmd, &o.Threads)
	c.page.add(cmd)
	return cmd
}

func (c *evaluateCommand) run(ctx context.Context, path string) error {
	if o := c.options; o.Rows < 0 || o.Worst < 0 || !(o.EvalWeight >= 0 && o.EvalWeight <= 1) {
		return usagef("--rows and --worst cannot be negative, and --eval-weight is from 0 to 1")
	}
	if err := c.page.check(c.app, path); err != nil {
		return err
	}
	subject, err := c.open(ctx)
	if err != nil {
		return err
	}
	defer subject.close()
	if filepath.Base(path) == dataset.ManifestName {
		path = filepath.Dir(path)
	}
	title := fmt.Sprintf("%s on %s", pathname.Stored(c.name()), pathname.Stored(input.Redact(path)))
	if namesFile(ctx, path) && !source.Find(ctx, train.DatasetsOf(c.model), path).NeedsNoBuild(ctx) {
		return c.puzzles(subject, path, title)
	}

	c.options.Progress = c.progress.report
	e, err := subject.evaluate(path, c.options)
	if err != nil {
		return err
	}
	if c.options.Split == "" && e.Split != dataset.Test {
		c.warnf("%s has no test rows to score, so these are its %s rows", input.Redact(path), e.Split)
	}
	if err := c.page.save(func() *report.Page { return report.Evaluation(title, c.noun(), c.model, e) }); err != nil {
		return err
	}
	named := struct {
		*evaluate.Evaluation
		Model      string  `json:"model"`
		EvalWeight float64 `json:"eval_weight"`
	}{e, c.name(), c.options.EvalWeight}
	return c.result(named, func(w io.Writer) { c.printEvaluation(w, e) })
}

// namesFile tells a file from what is, or should be, a dataset.
func namesFile(ctx context.Context, path string) bool {
	if input.IsURL(path) {
		_, err := dataset.OpenContext(ctx, path)
		return err != nil && filepath.Ext(input.Redact(path)) != ""
	}
	info, err := os.Stat(path)
	return path == "-" || err == nil && !info.IsDir()
}

// name calls a program what it calls itself, as match does.
func (c *evaluateCommand) name() string {
	return cmp.Or(c.model, c.engineName, c.engine.engines.Program)
}

func (c *evaluateCommand) noun() string {
	if c.model == "" {
		return "the engine"
	}
	return "the network"
}

// A subject is the network or engine that is measured.
type subject struct {
	evaluate func(dir string, o evaluate.Options) (*evaluate.Evaluation, error)
	solve    func(path string, o evaluate.PuzzleOptions) (*evaluate.PuzzleResult, error)
	close    func()
}

func (c *evaluateCommand) open(ctx context.Context) (s subject, err error) {
	if c.model != "" {
		net, err := builtin.Load(c.model)
		s.evaluate = func(dir string, o evaluate.Options) (*evaluate.Evaluation, error) {
			o.TrainedOn = train.DatasetsOf(c.model)
			return evaluate.Network(ctx, net, dir, o)
		}
		s.solve = func(path string, o evaluate.PuzzleOptions) (*evaluate.PuzzleResult, error) {
			return evaluate.SolvePuzzles(ctx, net, path, o)
		}
		s.close = func() {}
		return s, err
	}
	e, err := c.engine.resolve(c.app, 0)
	if err != nil {
		return s, err
	}
	config := uci.Config{Program: e.Program, Options: e.Options, Timeout: e.Timeout}
	engines, err := searcher.StartShared(ctx, searcher.Config{Config: config}, c.options.Threads, e.Limits)
	if err != nil {
		return s, err
	}
	s.evaluate = func(dir string, o evaluate.Options) (*evaluate.Evaluation, error) {
		var nets []*model.Network
		for _, option := range e.Options { // such as the built-in engine's EvalFile
			if net, err := model.Load(option.Value); err == nil {
				nets, o.TrainedOn = append(nets, net), append(o.TrainedOn, train.DatasetsOf(option.Value)...)
			}
		}
		test, err := evaluate.Open(ctx, dir, o, nets...)
		if err != nil {
			return nil, err
		}
		defer test.Close()
		return test.Engine(ctx, engines.Ask)
	}
	s.solve = func(path string, o evaluate.PuzzleOptions) (*evaluate.PuzzleResult, error) {
		return evaluate.SolvePuzzlesWith(ctx, engines.Ask, path, o)
	}
	s.close = engines.Close
	if e.Program != "" {
		c.engineName = engines.Pool[0].Name()
	}
	return s, nil
}

func (c *evaluateCommand) puzzles(subject subject, path, title string) error {
	result, err := subject.solve(path, evaluate.PuzzleOptions{
		Stdin: c.stdin, Threads: c.options.Threads, Progress: c.progress.report, Fault: c.faultWarner(),
	})
	if err != nil {
		return err
	}
	if err := c.page.save(func() *report.Page { return report.Puzzles(title, result) }); err != nil {
		return err
	}
	named := struct {
		*evaluate.PuzzleResult
		Model string `json:"model"`
	}{result, c.name()}
	return c.result(named, func(w io.Writer) {
		fmt.Fprintf(w, "%s:\n\n", title)
		printTable(w, report.PuzzleTable(result))
		if len(result.Themes) > 0 {
			fmt.Fprintln(w)
			printTable(w, report.ThemeTable(result))
		}
		if result.Skipped > 0 {
			fmt.Fprintf(w, "faulty lines skipped: %s\n", thousands(result.Skipped))
		}
	})
}

func (c *evaluateCommand) printEvaluation(w io.Writer, e *evaluate.Evaluation) {
	fmt.Fprintf(w, "Mean squared error on the %s split, for %s with eval weight %g:\n\n", e.Split, c.name(), c.options.EvalWeight)
	printTable(w, report.ErrorTable(e))
	fmt.Fprintln(w)
	if e.WDL != nil {
		fmt.Fprintf(w, "The chances of a win, a draw and a loss have a log loss of %.4f.\n\n", e.WDL.LogLoss)
	}
	if e.Moves != nil {
		printTable(w, report.MoveTable(e.Moves))
		fmt.Fprintln(w)
	}
	for _, verdict := range e.Verdicts(c.noun()) {
		fmt.Fprintln(w, verdict.Text)
	}
	if len(e.Worst) > 0 {
		fmt.Fprintf(w, "\nWorst positions, with scores for White, leaving out games lost on time:\n\n")
	}
	for _, miss := range e.Worst {
		fmt.Fprintf(w, "%s\n  network %.3f, target %.3f; %s:%d\n", miss.FEN, miss.Score, miss.Target, miss.File, miss.Line)
	}
}

// printTable aligns rows of cells in columns.
func printTable(w io.Writer, rows [][]string) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush()
}
