package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/sample"
	"github.com/chessmill/chessmill/internal/sys/stage"
	"github.com/chessmill/chessmill/pgn"
)

// buildCommand is build-dataset.
type buildCommand struct {
	*app
	*cobra.Command
	out  string
	opts build.Options
}

func newBuildCommand(a *app) *buildCommand {
	c := &buildCommand{app: a, opts: build.Defaults()}
	c.Command = &cobra.Command{
		Use:   "build-dataset [INPUT...]",
		Short: "Turn games and positions into shuffled shards",
		Long: `Writes every position of the inputs as a row of shuffled Arrow or Parquet shards,
split by game into train, val and test.

An input is a file, a folder, a URL or "-", compressed or not. It may hold PGN, FEN,
EPD, a table (CSV, JSON, Parquet), another trainer's data (binpack, bulletformat and
others) or a dataset, which passes on its settings. If none is named, it reads what
is piped in, or else the built-in sample. An interrupted build goes on when it is
typed again.`,
		Example: `  chessmill build-dataset --spec 12x8x8 --flip games.pgn.zst
  chessmill build-dataset --layout packed --min-elo 2000 --memory 512MiB --out strong archive/
  chessmill build-dataset --append more-games.pgn
  chessmill build-dataset --dedupe --format parquet --out merged shards labels.csv`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			began := time.Now()
			summary, err := c.run(cmd.Context(), args)
			if err != nil {
				return err
			}
			return a.result(summary, func(w io.Writer) { printBuildSummary(w, summary, time.Since(began)) })
		},
	}
	c.addFlags()
	return c
}

func (c *buildCommand) addFlags() {
	cmd, flags, o := c.Command, c.Flags(), &c.opts
	flags.SortFlags = false
	flags.StringVar(&c.out, "out", "shards", "the dataset's `folder`")
	addEncodingFlags(cmd, o)
	choiceFlag(cmd, &o.FileFormat, "format", "file format", "arrow", "parquet")
	choiceFlag(cmd, &o.Compression, "compression", "how shards are compressed (default lz4 for Arrow, zstd for Parquet)", "lz4", "zstd", "none")
	flags.BoolVar(&o.FEN, "fen", false, "add a column with each position's FEN")
	flags.Var((*positive)(&o.Buckets), "buckets", "number of training shards (default: one for each million rows)")
	flags.Var((*positive)(&o.ChunkSize), "chunk-size", "rows in a record batch or row group")
	flags.Uint64Var(&o.Seed, "seed", o.Seed, "seed of the shuffle")
	flags.Float64Var(&o.Val, "val", o.Val, "share of the games for validation")
	flags.Float64Var(&o.Test, "test", o.Test, "share of the games for testing")
	choiceFlag(cmd, &o.SplitBy, "split-by", "what --val and --test are shares of (default game, or as in a dataset that is read)", "game", "player")
	flags.StringVar(&o.ValSince, "val-since", "", "validate on the games from this `date` on, in place of --val")
	flags.StringVar(&o.TestSince, "test-since", "", "test on the games from this `date` on, in place of --test")
	flags.BoolVar(&o.Dedupe, "dedupe", false, "merge the rows of each position into one")
	flags.BoolVar(&o.SkipDraws, "skip-draws", false, "leave out drawn games")
	flags.BoolVar(&o.Append, "append", false, "add to the dataset, in its own settings")
	flags.BoolVar(&o.Force, "force", false, "replace the dataset")
	flags.BoolVar(&o.Strict, "strict", false, "fail at the first faulty game")
	flags.StringVar(&o.License, "license", "", "the dataset's licence for its card, by a `name` such as cc0-1.0")
	flags.BoolVar(&o.StripPaths, "strip-paths", false, "store the names of files without any folder, even one within the working folder")
	threadsFlag(cmd, &o.Threads)
	memoryFlag(cmd, &o.Memory)
	addFilterFlags(cmd, &o.Filters)
	addReadingFlags(cmd, (*formats.Options)(&o.Reading))
}

func addEncodingFlags(cmd *cobra.Command, o *build.Options) {
	flags := cmd.Flags()
	flags.Var((*specValue)(&o.Spec), "spec", "the `name` of a board's shape, or of a published model's input: "+strings.Join(specNames(), ", "))
	_ = cmd.RegisterFlagCompletionFunc("spec", cobra.FixedCompletions(specNames(), cobra.ShellCompDirectiveNoFileComp))
	flags.BoolVar(&o.Flip, "flip", false, "show every position from the mover's side")
	flags.IntVar(&o.History, "history", 0, "earlier positions to store with each, up to 32")
	choiceFlag(cmd, &o.Layout, "layout", "boards as tensors, bitboards or lists of indexes", "dense", "packed", "sparse")
}

type specValue encode.Spec

func (s *specValue) String() string        { return encode.Spec(*s).String() }
func (s *specValue) Type() string          { return strings.Join(specNames(), "|") }
func (s *specValue) Set(text string) error { return (*encode.Spec)(s).UnmarshalText([]byte(text)) }

// run builds the dataset from the inputs, or from the sample if there are none.
func (c *buildCommand) run(ctx context.Context, inputs []string) (*build.Summary, error) {
	opts, err := c.options()
	if err != nil {
		return nil, err
	}
	if inputs, err = c.orPiped(inputs); err != nil {
		return nil, err
	}
	opts.Stdin = c.stdin
	if len(inputs) == 0 {
		if (opts.Force || opts.Append) && holdsOwnData(c.out) {
			return nil, fmt.Errorf("no input is named or piped in, and the built-in sample never replaces or joins a dataset such as %s; name an input, or another --out", c.out)
		}
		c.notef("no input given: using the built-in sample of engine games")
		inputs, opts.Stdin, opts.StdinName = []string{"-"}, bytes.NewReader(sample.PGN), sample.Name
	}
	defer limitResources(opts.Threads, opts.Memory)()
	return build.Run(ctx, c.out, inputs, opts)
}

// holdsOwnData reports whether dir has a dataset with more than the sample in it.
func holdsOwnData(dir string) bool {
	d, err := dataset.Open(dir)
	if err != nil {
		_, err = os.Stat(filepath.Join(dir, dataset.ManifestName))
		return err == nil
	}
	return len(d.Generations) != 1 || len(d.Inputs) != 1 || d.Inputs[0].Path != sample.Name
}

func newBuildPlanner(a *app, work string) *cobra.Command {
	c := newBuildCommand(a)
	pieceSize := int64(256 << 20)
	c.Flags().Var((*byteSize)(&pieceSize), "piece-size", "how much of a plain or pzstd file one task reads")
	c.Args = needInputs
	c.RunE = func(cmd *cobra.Command, args []string) error {
		opts, err := c.options()
		if err != nil {
			return err
		}
		return stage.PlanTasks(cmd.Context(), work, c.out, args, pieceSize, opts)
	}
	return c.Command
}

func (a *app) showStagedBuild(summary build.Summary) error {
	for _, warning := range summary.Warnings {
		a.warnf("%s", warning)
	}
	return a.result(summary, func(w io.Writer) { printBuildSummary(w, &summary, 0) })
}

// limitResources holds the runtime to a command's flags until restore is called.
// Without a limit, garbage could double the memory in use.
func limitResources(threads int, memory int64) (restore func()) {
	const headroom = 160 << 20
	oldThreads := runtime.GOMAXPROCS(min(threads, runtime.GOMAXPROCS(0)))
	oldLimit := debug.SetMemoryLimit(min(memory, math.MaxInt64-headroom) + headroom)
	return func() {
		runtime.GOMAXPROCS(oldThreads)
		debug.SetMemoryLimit(oldLimit)
	}
}

// options checks the flags, and connects the build to the terminal.
func (c *buildCommand) options() (build.Options, error) {
	opts := c.opts
	if opts.Append && opts.Force {
		return opts, usagef("--append adds to a dataset and --force replaces it; give one of them")
	}
	for _, split := range []string{"val", "test"} {
		if c.Flags().Changed(split) && c.Flags().Changed(split+"-since") {
			return opts, usagef("--%s-since replaces the share --%[1]s; give one of them", split)
		}
	}
	if err := opts.Validate(); err != nil {
		return opts, usagef("%w", err)
	}
	c.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && build.IsInherited(flag.Name) {
			opts.Given = append(opts.Given, flag.Name)
		}
	})
	warnOfFault := c.faultWarner()
	opts.Stdin, opts.Progress = c.stdin, c.progress.report
	opts.Fault = func(f *pgn.Fault) { _ = warnOfFault(f) }
	opts.Note = func(text string) { c.notef("%s", text) }
	opts.Warn = func(text string) { c.warnf("%s", text) }
	if d, err := dataset.Open(c.out); opts.Append && err == nil {
		return opts, c.checkAppend(d)
	}
	return opts, nil
}

// checkAppend refuses a flag that was given and that the dataset contradicts.
func (c *buildCommand) checkAppend(d *dataset.Dataset) error {
	for _, setting := range []struct {
		flag  string
		value any
	}{
		{"spec", d.Spec}, {"flip", d.Flip}, {"history", d.History}, {"layout", d.Layout}, {"format", d.FileFormat},
		{"compression", d.Compression}, {"fen", d.FEN}, {"chunk-size", d.ChunkSize}, {"val", d.Val}, {"test", d.Test},
		{"dedupe", d.Dedupe}, {"strip-paths", d.StripPaths},
		{"split-by", cmp.Or(d.SplitBy, "game")}, {"val-since", d.ValSince}, {"test-since", d.TestSince},
	} {
		if flag := c.Flags().Lookup(setting.flag); flag.Changed && flag.Value.String() != fmt.Sprint(setting.value) {
			return fmt.Errorf("%s was built with --%s=%v, so rows with --%[2]s=%[4]s cannot be appended; leave the flag out, or build another dataset",
				c.out, setting.flag, setting.value, flag.Value)
		}
	}
	return nil
}

// printBuildSummary says what was kept and skipped; took may be 0 if it is unknown.
func printBuildSummary(w io.Writer, s *build.Summary, took time.Duration) {
	fmt.Fprintf(w, "games:     %s read, %s kept\n", thousands(s.Games.Read), thousands(s.Games.Kept))
	if len(s.Games.Skipped) > 0 {
		fmt.Fprintf(w, "  skipped: %s\n", reasonCounts(s.Games.Skipped))
	}
	if s.Faults > 0 {
		fmt.Fprintf(w, "  faulty:  %s, listed in skipped.jsonl\n", thousands(s.Faults))
	}
	fmt.Fprintf(w, "rows:      %s\n", splitCounts(s.Rows))
	if len(s.Removed) > 0 {
		fmt.Fprintf(w, "  removed: %s\n", reasonCounts(s.Removed))
	}
	if totalRows(s.Total) != totalRows(s.Rows) {
		fmt.Fprintf(w, "  in all:  %s\n", splitCounts(s.Total))
	}
	if s.Shards == 0 {
		fmt.Fprintf(w, "nothing is new, so %s is unchanged\n", s.Dir)
		return
	}
	fmt.Fprintf(w, "wrote %d shards, %.1f MB, to %s", s.Shards, float64(s.Bytes)/1e6, s.Dir)
	if took > 0 {
		fmt.Fprintf(w, " in %.1f s", took.Seconds())
	}
	fmt.Fprintln(w)
}

func totalRows(rows map[dataset.Split]int64) int64 {
	return rows[dataset.Train] + rows[dataset.Val] + rows[dataset.Test]
}

func splitCounts(rows map[dataset.Split]int64) string {
	return fmt.Sprintf("%s (%s train, %s val, %s test)", thousands(totalRows(rows)),
		thousands(rows[dataset.Train]), thousands(rows[dataset.Val]), thousands(rows[dataset.Test]))
}

func specNames() (names []string) {
	for _, spec := range encode.Specs() {
		names = append(names, spec.String())
	}
	return names
}
