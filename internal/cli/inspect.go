package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/chessmill/chessmill/dataset"
)

type inspectCommand struct {
	*app
	*dataset.Dataset
	verify bool
	row    int64
	split  dataset.Split
}

func newInspectCommand(a *app) *cobra.Command {
	c := &inspectCommand{app: a, split: dataset.Train}
	cmd := &cobra.Command{
		Use:   "inspect [DATASET]",
		Short: "Show a dataset's schema, counts and boards, or trace a row",
		Long: `Shows the settings, counts and columns of a dataset (default "shards"), and two of
its rows as they are stored. --row traces one row to its game, file and line.`,
		Example: `  chessmill inspect shards
  chessmill inspect shards --verify
  chessmill inspect shards --split val --row 1234`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if c.Dataset, err = dataset.OpenContext(cmd.Context(), append(args, "shards")[0]); err != nil {
				return err
			}
			if c.verify {
				if err := c.verifyAll(cmd.Context()); err != nil {
					return err
				}
			}
			if cmd.Flags().Changed("row") {
				return c.traceRow()
			}
			return c.describe()
		},
	}
	cmd.Flags().BoolVar(&c.verify, "verify", false, "check the SHA-256 of every shard")
	cmd.Flags().Int64Var(&c.row, "row", 0, "trace row `N` of the split, from 0, to its board, game, file and line")
	choiceFlag(cmd, &c.split, "split", "where the rows come from", "train", "val", "test")
	return cmd
}

// verifyAll names every damaged shard, not only the first.
func (c *inspectCommand) verifyAll(ctx context.Context) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	faults, total := make([]error, len(c.Shards)), c.bytes()
	var done atomic.Int64
	for i, shard := range c.Shards {
		group.Go(func() error {
			faults[i] = c.Verify(ctx, i)
			if faults[i] == nil {
				_, faults[i] = c.ShardChunks(i)
			}
			c.progress.report("verifying (bytes)", done.Add(shard.Bytes), total)
			return ctx.Err()
		})
	}
	return cmp.Or(group.Wait(), errors.Join(faults...))
}

func (c *inspectCommand) bytes() (total int64) {
	for _, shard := range c.Shards {
		total += shard.Bytes
	}
	return total
}

// inspection is the command's result without --row.
type inspection struct {
	dataset.Manifest
	Hash     string          `json:"hash"`
	Bytes    int64           `json:"bytes"`
	Columns  []dataset.Field `json:"columns"`
	Samples  []*inspectedRow `json:"samples"`
	Verified bool            `json:"verified"`
}

func (c *inspectCommand) describe() error {
	const samples = 2
	result := inspection{Manifest: c.Manifest, Hash: c.Hash(), Bytes: c.bytes(), Columns: c.Schema(), Verified: c.verify}
	for i := range c.Shards {
		if _, err := c.ShardChunks(i); err != nil {
			return err
		}
	}
	for n := range min(samples, c.Rows[c.split]) {
		row, err := inspectRow(c.Dataset, c.split, n)
		if err != nil {
			return err
		}
		result.Samples = append(result.Samples, row)
	}
	return c.result(result, result.print)
}

func (r *inspection) print(w io.Writer) {
	view := map[bool]string{false: "White's view", true: "flipped to the mover's view"}[r.Flip]
	lines := [][]string{
		{"format:", fmt.Sprintf("%d; %s, compression %s, chunks of %s rows", r.Format, r.FileFormat, r.Compression, thousands(r.ChunkSize))},
		{"boards:", fmt.Sprintf("%s, %s, %s, history %d", r.Spec, r.Layout, view, r.History)},
		{"games:", fmt.Sprintf("%s read, %s kept", thousands(r.Games.Read), thousands(r.Games.Kept))},
	}
	if len(r.Games.Skipped) > 0 {
		lines = append(lines, []string{"skipped:", reasonCounts(r.Games.Skipped)})
	}
	if r.Splitting != (dataset.Splitting{}) {
		lines = append(lines, []string{"split:", r.SplitRule()})
	}
	lines = append(lines, []string{"rows:", splitCounts(r.Rows)},
		[]string{"shards:", fmt.Sprintf("%d, %.1f MB; generations: %d; inputs: %d", len(r.Shards), float64(r.Bytes)/1e6, len(r.Generations), len(r.Inputs))})
	if r.License != "" {
		lines = append(lines, []string{"licence:", r.License})
	}
	for i, l := range r.Labellers {
		lines = append(lines, []string{fmt.Sprintf("labeller %d:", i+1), fmt.Sprintf("%s, %s", l.Engine, compactJSON(l.Limits))})
		for _, name := range slices.Sorted(maps.Keys(l.Options)) {
			lines = append(lines, []string{"", name + "=" + l.Options[name]})
		}
	}
	if r.Verified {
		lines = append(lines, []string{"verified:", "every checksum matches"})
	}
	printTable(w, lines)

	fmt.Fprintln(w, "\ncolumns:")
	lines = nil
	for _, f := range r.Columns {
		if f.Nullable {
			f.Type += " or null"
		}
		lines = append(lines, []string{"  " + f.Name, f.Type})
	}
	printTable(w, lines)
	for _, row := range r.Samples {
		fmt.Fprintln(w)
		row.print(w)
	}
}

func (c *inspectCommand) traceRow() error {
	row, err := inspectRow(c.Dataset, c.split, c.row)
	if err == nil {
		err = row.findGame(c.Dataset)
	}
	if err != nil {
		return err
	}
	return c.result(row, row.print)
}
