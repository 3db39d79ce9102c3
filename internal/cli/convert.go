package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/convert"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/internal/sys/input"
)

type convertCommand struct {
	*app
	convert.Options
	to, out, split string
	force          bool
	fillEval       int
	fillResult     string
	splitGiven     bool
}

func newConvertCommand(a *app) *cobra.Command {
	c := &convertCommand{app: a, split: string(dataset.Train)}
	cmd := &cobra.Command{
		Use:   "convert INPUT... --to FORMAT --out FILE",
		Short: "Write positions in the format of another trainer",
		Long: `Writes the positions of games, tables, trainers' files or datasets, in the order
of the input and with duplicates. A dataset gives its shuffled order, which is
what bullet needs. Rows that lack a label which the format needs are counted and
left out, unless a --fill flag gives it.`,
		Example: `  chessmill convert data.binpack --to bullet --min-ply 16 --skip-checks --skip-captures --out data.bf
  chessmill convert shards --to text --split val --out val.txt.zst
  chessmill convert games.pgn --to csv --out - | head`,
		Args: needInputs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("fill-eval") {
				c.Fill.Eval = new(board.Centipawns(c.fillEval))
			}
			c.splitGiven = cmd.Flags().Changed("split")
			return c.run(cmd.Context(), args)
		},
	}
	flags := cmd.Flags()
	choiceFlag(cmd, &c.to, "to", "the `format` to write: "+strings.Join(feed.OutputNames(), ", "), feed.OutputNames()...)
	flags.StringVar(&c.out, "out", "", "`file` to write, or - for standard output; .zst and .gz are compressed, and with --to leela .tar is an archive")
	flags.BoolVar(&c.force, "force", false, "replace the file of --out")
	choiceFlag(cmd, &c.split, "split", "which rows to take from a dataset", "train", "val", "test", "all")
	flags.IntVar(&c.fillEval, "fill-eval", 0, "give rows without a score `N` centipawns for White")
	choiceFlag(cmd, &c.fillResult, "fill-result", "give rows without a result this one", "draw")
	flags.BoolVar(&c.Fill.Move, "fill-move", false, "give rows without a move some legal one, quiet if possible")
	flags.Uint64Var(&c.Seed, "seed", 1, "`N` decides which positions --per-game keeps")
	flags.BoolVar(&c.Reading.Strict, "strict", false, "fail at the first faulty game or line")
	threadsFlag(cmd, &c.Reading.Threads)
	addReadingFlags(cmd, &c.Reading.Scores)
	addFilterFlags(cmd, &c.Filters)
	return cmd
}

// complete checks the flags, and turns them into options.
func (c *convertCommand) complete() error {
	c.To = feed.OutputOf(c.to)
	switch {
	case c.To == nil:
		return usagef("name a format with --to: %s", strings.Join(feed.OutputNames(), ", "))
	case c.out == "":
		return usagef("name a file with --out, or give --out - for standard output")
	case c.out == "-" && c.json:
		return usagef("--json does not go with --out -, as both print to standard output")
	case c.out == "-" && c.To.Binary && isTerminal(c.stdout):
		return usagef("%s is binary, and standard output is a terminal: name a file with --out", c.to)
	}
	if to := *c.To; to.OpenTar != nil && strings.EqualFold(filepath.Ext(c.out), ".tar") {
		to.Ending, to.Open = ".tar", to.OpenTar
		c.To = &to
	}
	c.Splits = []dataset.Split{dataset.Split(c.split)}
	if c.split == "all" {
		c.Splits = []dataset.Split{dataset.Train, dataset.Val, dataset.Test}
	}
	if c.fillResult != "" {
		c.Fill.Result = board.Draw
	}
	c.Reading.Progress, c.Reading.Fault = c.progress.report, c.faultWarner()
	c.Reading.Note = func(text string) { c.notef("%s", text) }
	c.Reading.Warn = func(text string) { c.warnf("%s", text) }
	_, err := newFilter(c.Filters, c.Seed)
	return err
}

func (c *convertCommand) run(ctx context.Context, args []string) error {
	if err := c.complete(); err != nil {
		return err
	}
	sources, err := c.listInputs(args, c.Reading.Scores)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(sources, func(s input.Source) bool { return s.Holds != formats.Dataset }); i >= 0 && c.splitGiven && c.split != "all" {
		return usagef("--split chooses rows of a dataset, and %s has no splits: give it to build-dataset first", sources[i].Name())
	}
	var summary *convert.Summary
	write := func(w io.Writer) (err error) {
		summary, err = c.convert(ctx, sources, w)
		return err
	}
	if c.out == "-" {
		if err := write(c.dataOutput()); err != nil {
			return err
		}
		printConverted(c.stderr, summary)
		return nil
	}
	if err := c.target(c.out, c.To.Ending, c.force, args...).Write(write); err != nil {
		return err
	}
	return c.result(summary, func(w io.Writer) { printConverted(w, summary) })
}

func (c *convertCommand) convert(ctx context.Context, sources []input.Source, w io.Writer) (*convert.Summary, error) {
	summary, err := convert.Run(ctx, sources, w, c.Options)
	if err != nil {
		return nil, err
	}
	if summary.Rows == 0 {
		return nil, nothingToWrite(summary)
	}
	if summary.Unscored > 0 {
		c.warnf("%s of the rows have no score, and are marked so that trainers skip them; --has-eval leaves them out", thousands(summary.Unscored))
	}
	return summary, nil
}

func nothingToWrite(s *convert.Summary) error {
	text := "no row is left to write"
	if len(s.Games.Skipped) > 0 {
		text += "; skipped: " + reasonCounts(s.Games.Skipped)
	}
	if len(s.Removed) > 0 {
		text += "; left out: " + reasonCounts(s.Removed)
	}
	if s.Removed[formats.NoEval]+s.Removed[formats.NoResult]+s.Removed[formats.NoMove] > 0 {
		text += "; --fill-eval, --fill-result and --fill-move give what the format needs"
	}
	return errors.New(text)
}

func printConverted(w io.Writer, s *convert.Summary) {
	if s.Games.Read > 0 {
		fmt.Fprintf(w, "games and records: %s read, %s kept\n", thousands(s.Games.Read), thousands(s.Games.Kept))
	}
	if len(s.Games.Skipped) > 0 {
		fmt.Fprintf(w, "  skipped:         %s\n", reasonCounts(s.Games.Skipped))
	}
	fmt.Fprintf(w, "rows written:      %s\n", thousands(s.Rows))
	if len(s.Removed) > 0 {
		fmt.Fprintf(w, "  left out:        %s\n", reasonCounts(s.Removed))
	}
}
