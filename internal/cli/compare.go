package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/internal/pages/report"
	"github.com/chessmill/chessmill/train/compare"
	"github.com/chessmill/chessmill/train/evaluate"
)

type compareCommand struct {
	*app
	page    pageFlags
	options compare.Options
}

func newCompareCommand(a *app) *cobra.Command {
	c := &compareCommand{app: a}
	cmd := &cobra.Command{
		Use:   "compare RUN|CHECKPOINT...",
		Short: "Rank runs and checkpoints on the same rows",
		Long: `Scores each network on the same rows and the same scale, whatever it was trained
with, and lists the settings that differ. A run stands for its best checkpoint.
The page of --html also draws the runs' curves, from their epochs' checkpoints.`,
		Example: "  chessmill compare runs/* --dataset shards --html runs.html",
		Args:    cobra.MinimumNArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) },
	}
	f, o := cmd.Flags(), &c.options
	f.StringVar(&o.Dataset, "dataset", "", "`folder` or binary file of the rows to score (default shards, or the file that the first run was trained on)")
	choiceFlag(cmd, &o.Split, "split", "the rows to score (default: the first of these that has any)", "test", "val", "train")
	f.IntVar(&o.Rows, "rows", 0, "score only the first `N` rows (default all)")
	f.BoolVar(&o.Mined, "mined", false, "score mined rows too")
	choiceFlag(cmd, &o.By, "by", "the label to rank by (default: moves if all have a move head, or else evals if half of the rows have one)", "results", "evals", "moves")
	threadsFlag(cmd, &o.Threads)
	c.page.add(cmd)
	return cmd
}

func (c *compareCommand) run(ctx context.Context, paths []string) error {
	o := c.options
	if o.Rows < 0 {
		return usagef("--rows cannot be negative")
	}
	if filepath.Base(o.Dataset) == dataset.ManifestName {
		o.Dataset = filepath.Dir(o.Dataset)
	}
	if err := c.page.check(c.app, append([]string{cmp.Or(o.Dataset, "shards")}, paths...)...); err != nil {
		return err
	}
	if c.page.path != "" {
		o.Curves = report.ComparedCurves
	}
	o.Progress = c.progress.report
	ranking, err := compare.Run(ctx, paths, o)
	if err != nil {
		return err
	}
	if o.Split == "" && ranking.Split != dataset.Test {
		c.warnf("%s has no test rows to score, so these are its %s rows", ranking.Dataset, ranking.Split)
	}
	if err := c.page.save(func() *report.Page { return report.Comparison(ranking) }); err != nil {
		return err
	}
	return c.result(compareResultOf(ranking), func(w io.Writer) {
		fmt.Fprintf(w, "%s\n\n", report.RankingSummary(ranking))
		if ranking.Note != "" {
			fmt.Fprintf(w, "%s\n\n", ranking.Note)
		}
		printTable(w, report.RankingTable(ranking))
		if table := report.SettingsTable(ranking); table != nil {
			fmt.Fprintln(w)
			printTable(w, table)
		}
	})
}

// compareResult is what compare --json prints.
type compareResult struct {
	Models []comparedModel `json:"models"`
	Note   string          `json:"note,omitempty"`
}

type comparedModel struct {
	Model   string   `json:"model"`
	Results *float64 `json:"results"`
	Evals   *float64 `json:"evals"`
	Moves   *float64 `json:"moves,omitempty"`
	// These are by the label that ranks.
	AgainstMaterial *evaluate.Change `json:"against_material"`
	AgainstFirst    *evaluate.Change `json:"against_first"`
}

func compareResultOf(ranking *compare.Comparison) (result compareResult) {
	result.Note = ranking.Note
	first := ranking.Models[0].Errors[ranking.By]
	for _, m := range ranking.Models {
		ranked := m.Errors[ranking.By]
		against := func(label compare.Label) *float64 {
			if m.Errors[label].Rows == 0 {
				return nil
			}
			return new(m.Errors[label].Network)
		}
		result.Models = append(result.Models, comparedModel{
			m.Name, against(compare.Results), against(compare.Evals), against(compare.Moves), ranked.AgainstMaterial, ranked.NetworkByGame.Against(first.NetworkByGame),
		})
	}
	return result
}
