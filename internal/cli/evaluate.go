package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/internal/pages/report"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train"
)

type evaluateCommand struct {
	*app
	model   string
	page    pageFlags
	options train.EvaluateOptions
}

func newEvaluateCommand(a *app) *cobra.Command {
	c := &evaluateCommand{app: a}
	cmd := &cobra.Command{
		Use:   "evaluate --model FILE [DATASET | PUZZLES.csv]",
		Short: "Measure a network on a dataset or on puzzles",
		Long: `On a dataset (default "shards"): the mean squared error against results and evals,
beside a constant and a logistic fit on material, by game phase, with the worst
positions. On a Lichess puzzle CSV: the share that is solved by always playing
the move after which the network scores best, by rating.`,
		Example: `  chessmill evaluate --model runs/001/best.safetensors shards --html errors.html
  chessmill evaluate --model runs/001/best.safetensors lichess_db_puzzle.csv.zst`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !cmd.Flags().Changed("eval-weight") {
				c.takeRunsEvalWeight()
			}
			return c.run(cmd.Context(), append(args, "shards")[0])
		},
	}
	f, o := cmd.Flags(), &c.options
	f.StringVar(&c.model, "model", "", "the network's checkpoint `file`")
	_ = cmd.MarkFlagRequired("model")
	choiceFlag(cmd, &o.Split, "split", "the rows to score (default: the first of these that has any)", "test", "val", "train")
	f.IntVar(&o.Rows, "rows", 0, "score only the first `N` rows (default all)")
	f.BoolVar(&o.Mined, "mined", false, "score mined rows too")
	f.IntVar(&o.Worst, "worst", 8, "show the `N` worst positions")
	addEvalWeightFlag(cmd, &o.EvalWeight)
	f.Lookup("eval-weight").Usage += "; a checkpoint in a run's folder takes the run's"
	threadsFlag(cmd, &o.Threads)
	c.page.add(cmd)
	return cmd
}

// takeRunsEvalWeight makes the target the one that the network was trained on,
// if its checkpoint lies in a run's folder.
func (c *evaluateCommand) takeRunsEvalWeight() {
	checkpoint, err := filepath.EvalSymlinks(c.model)
	if err != nil {
		return
	}
	if config, err := train.ReadConfig(filepath.Dir(checkpoint)); err == nil {
		c.options.EvalWeight = config.LastEvalWeight()
	}
}

func (c *evaluateCommand) run(ctx context.Context, path string) error {
	if o := c.options; o.Rows < 0 || o.Worst < 0 || !(o.EvalWeight >= 0 && o.EvalWeight <= 1) {
		return usagef("--rows and --worst cannot be negative, and --eval-weight is from 0 to 1")
	}
	if err := c.page.check(c.app, path); err != nil {
		return err
	}
	net, err := model.Load(c.model)
	if err != nil {
		return err
	}
	if filepath.Base(path) == dataset.ManifestName {
		path = filepath.Dir(path)
	}
	title := fmt.Sprintf("%s on %s", c.model, path)
	if info, err := os.Stat(path); path == "-" || err == nil && !info.IsDir() {
		return c.puzzles(ctx, net, path, title)
	}

	c.options.Progress = c.progress.report
	e, err := train.Evaluate(ctx, net, path, c.options)
	if err != nil {
		return err
	}
	if c.options.Split == "" && e.Split != dataset.Test {
		c.warnf("%s has no test rows to score, so these are its %s rows", path, e.Split)
	}
	if err := c.page.save(func() *report.Page { return report.Evaluation(title, e) }); err != nil {
		return err
	}
	named := struct {
		*train.Evaluation
		Model      string  `json:"model"`
		EvalWeight float64 `json:"eval_weight"`
	}{e, c.model, c.options.EvalWeight}
	return c.result(named, func(w io.Writer) { c.printEvaluation(w, e) })
}

func (c *evaluateCommand) puzzles(ctx context.Context, net *model.Network, path, title string) error {
	result, err := train.SolvePuzzles(ctx, net, path, train.PuzzleOptions{
		Stdin: c.stdin, Threads: c.options.Threads, Progress: c.progress.report, Fault: c.faultWarner(),
	})
	if err != nil {
		return err
	}
	if err := c.page.save(func() *report.Page { return report.Puzzles(title, result) }); err != nil {
		return err
	}
	named := struct {
		*train.PuzzleResult
		Model string `json:"model"`
	}{result, c.model}
	return c.result(named, func(w io.Writer) {
		fmt.Fprintf(w, "%s:\n\n", title)
		printTable(w, report.PuzzleTable(result))
		if result.Skipped > 0 {
			fmt.Fprintf(w, "faulty lines skipped: %s\n", thousands(result.Skipped))
		}
	})
}

func (c *evaluateCommand) printEvaluation(w io.Writer, e *train.Evaluation) {
	fmt.Fprintf(w, "Mean squared error on the %s split, for %s with eval weight %g:\n\n", e.Split, c.model, c.options.EvalWeight)
	printTable(w, report.ErrorTable(e))
	if len(e.Worst) > 0 {
		fmt.Fprintf(w, "\nWorst positions, with scores for White:\n\n")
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
