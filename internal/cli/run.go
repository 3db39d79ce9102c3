package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/engine/mine"
	"github.com/chessmill/chessmill/internal/loop/sample"
	"github.com/chessmill/chessmill/internal/pages/report"
	"github.com/chessmill/chessmill/internal/sys/atomicfile"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/sys/logfile"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train"
)

// runCommand strings build-dataset, train and mine together.
type runCommand struct {
	*app
	out           string
	force         bool
	rounds, games int

	steps runSteps
	loop  report.Loop
}

func newRunCommand(a *app) *cobra.Command {
	c := &runCommand{app: a, games: 1000}
	cmd := &cobra.Command{
		Use:   "run [INPUT...]",
		Short: "Build a dataset, train, mine where the network is wrong, and train on",
		Long: `The whole loop in one folder: builds a dataset with --flip, trains a network, and
then in each round has an engine label positions that the network gets wrong and
trains on from the best checkpoint. report.html compares the rounds on the same
test rows. Without input it uses the built-in sample.

The tables [build-dataset], [train] and [mine] of --config set any other flag of
those steps.`,
		Example: `  chessmill run
  chessmill run games.pgn.zst --engine stockfish --rounds 3
  chessmill run games.pgn.zst --rounds 0 --epochs 20 --out runs/plain`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := c.run(cmd, args); err != nil {
				return err
			}
			return c.result(c.outcome(), c.print)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&c.out, "out", "", "`folder` for everything (default runs/001, runs/002, ...)")
	flags.BoolVar(&c.force, "force", false, "replace an earlier run in --out")
	flags.IntVar(&c.rounds, "rounds", 1, "`times` to mine and train on")
	flags.Var((*positive)(&c.games), "games", "games to mine in a round")
	c.steps.addFlags(cmd)
	return cmd
}

func (c *runCommand) path(name string) string { return filepath.Join(c.out, name) }

func (c *runCommand) roundDir(round int) string { return c.path(fmt.Sprint("round-", round)) }

func (c *runCommand) run(cmd *cobra.Command, inputs []string) (err error) {
	ctx := cmd.Context()
	if err := c.steps.configure(c.app, cmd); err != nil {
		return err
	}
	if err := c.check(ctx, inputs); err != nil {
		return err
	}
	if err := c.claimFolder(); err != nil {
		return err
	}
	if inputs, err = c.build(ctx, inputs); err != nil {
		_ = os.Remove(c.out) // if it is empty
		return err
	}
	if err := c.removeEarlierRun(); err != nil {
		return err
	}
	for round := 0; round <= c.rounds; round++ {
		var mined mine.Summary
		if round > 0 {
			if mined, err = c.mine(ctx, round, inputs); err != nil {
				return err
			}
		}
		if err := c.train(ctx, round, mined); err != nil {
			return err
		}
	}
	return nil
}

// check finds what would make a later step fail, before the earlier ones take their time.
func (c *runCommand) check(ctx context.Context, inputs []string) error {
	if _, err := c.steps.first.configFor(nil); err != nil {
		return err
	}
	for _, path := range append(slices.Clip(inputs), c.steps.first.settings.Init) {
		if c.force && c.replaces(path) {
			return fmt.Errorf("--force would delete %s, which the run starts from: choose another --out", path)
		}
	}
	switch {
	case c.rounds < 0:
		return usagef("--rounds cannot be negative")
	case c.rounds == 0:
		return nil
	case slices.Contains(inputs, input.Stdin):
		return usagef("mining reads the games again, which a pipe does not allow: save them to a file, or give --rounds 0")
	case c.steps.build.opts.Dedupe:
		return usagef("a dataset built with dedupe takes no mined rows: leave that out, or give --rounds 0")
	}
	options, err := c.steps.miningOptions([]string{"games"}, "network", "dataset")
	if err != nil {
		return err
	}
	return options.Engines.Try(ctx)
}

// runFiles are what run writes beside the dataset and the rounds' folders.
var runFiles = []string{"report.html", "best.safetensors", "interesting.epd"}

// claimFolder makes sure that the folder's files are none, or an earlier run's that may go.
func (c *runCommand) claimFolder() (err error) {
	if c.out == "" {
		c.out, err = atomicfile.MkdirNumbered("runs")
		return err
	}
	if _, err := train.ReadConfig(c.roundDir(0)); err == nil {
		if !c.force {
			return fmt.Errorf("%s holds a run already: choose another --out, or replace it with --force", c.out)
		}
		return nil
	}
	for _, name := range runFiles {
		if fileExists(c.path(name)) {
			return fmt.Errorf("%s is in the way, and is not from an earlier run: move it, or choose another --out", c.path(name))
		}
	}
	return nil
}

// replaces reports whether a file is among those of an earlier run in the folder.
func (c *runCommand) replaces(path string) bool {
	if c.out == "" || path == "" {
		return false
	}
	for round := 0; fileExists(c.roundDir(round)); round++ {
		if sameFile(filepath.Dir(path), c.roundDir(round)) {
			return true
		}
	}
	return slices.ContainsFunc(runFiles, func(name string) bool { return sameFile(path, c.path(name)) })
}

func (c *runCommand) removeEarlierRun() error {
	for _, name := range runFiles {
		if err := os.Remove(c.path(name)); err != nil && fileExists(c.path(name)) {
			return err
		}
	}
	for round := 0; fileExists(c.roundDir(round)); round++ {
		if err := train.Remove(c.roundDir(round)); err != nil {
			return err
		}
		_ = os.Remove(c.roundDir(round)) // stays if it holds the user's files
	}
	return nil
}

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// build makes the dataset, and returns those of the inputs that can be mined.
func (c *runCommand) build(ctx context.Context, inputs []string) (games []string, err error) {
	step := c.steps.build
	step.out, step.opts.Force, step.opts.Append = c.path("shards"), c.force, false
	summary, err := step.run(ctx, inputs)
	if err != nil {
		return nil, err
	}
	printBuildSummary(c.stderr, summary, 0)
	data, err := dataset.Open(step.out)
	if err != nil {
		return nil, err
	}
	c.loop = report.Loop{Dir: c.out, Inputs: inputs, Data: &data.Manifest}
	if len(inputs) == 0 {
		c.loop.Inputs = []string{"The " + sample.Name + " of engine games"}
		return []string{input.Stdin}, nil
	}
	if c.rounds > 0 {
		if games = slices.DeleteFunc(slices.Clone(inputs), holdsNoGames); len(games) == 0 {
			c.notef("the input holds no games to mine, so there are no further rounds")
			c.rounds = 0
		}
	}
	return games, nil
}

func holdsNoGames(path string) bool {
	sources, _ := input.List([]string{path}, nil, nil)
	return !slices.ContainsFunc(sources, func(s input.Source) bool { return s.Kind != input.Positions && s.Kind != input.Dataset })
}

// mine takes the next games in each round, and after the last begins again with other positions.
func (c *runCommand) mine(ctx context.Context, round int, games []string) (mine.Summary, error) {
	o, err := c.steps.miningOptions(games, c.loop.Rounds[c.loop.Best()].Training.BestPath(), c.path("shards"))
	if err != nil {
		return mine.Summary{}, err
	}
	available := max(int(c.loop.Data.Games.Kept), 1)
	slice := (round - 1) % ((available + c.games - 1) / c.games)
	o.SkipGames, o.Filters.MaxGames = int64(slice*c.games), min((slice+1)*c.games, available)
	o.Seed += uint64(round)
	o.Stdin = bytes.NewReader(sample.PGN) // the only pipe that gets this far
	o.Files, o.WorkDir = mine.Files{EPD: c.path("interesting.epd")}, c.out
	o.Kept, o.Fault, o.Log = c.loop.Finds.Add, nil, slog.New(logfile.Handler(c.stderr, slog.LevelError))
	c.notef("round %d: mining with %s", round, o.Engines.Limits)
	summary, err := mine.Mine(ctx, o)
	if err == nil {
		c.notef("%s searched %s positions; %s new rows", summary.Engine.Name, thousands(summary.Engine.Searches), thousands(summary.Rows))
	}
	return summary, err
}

// train trains a round, scores it, and brings the report and the best checkpoint up to date.
func (c *runCommand) train(ctx context.Context, round int, mined mine.Summary) error {
	step := c.steps.first
	if round > 0 {
		step = c.steps.later
		step.settings.Init = c.loop.Rounds[c.loop.Best()].Training.BestPath()
		step.settings.Seed++
	}
	step.out, step.resume = c.roundDir(round), ""
	status, err := step.run(ctx, []string{c.path("shards")})
	if err != nil {
		return err
	}
	network, err := model.Load(status.BestPath())
	if err != nil {
		return err
	}
	options := train.EvaluateOptions{EvalWeight: status.Config.EvalWeight, Threads: status.Config.Threads, Progress: c.progress.report}
	test, err := train.Evaluate(ctx, network, c.path("shards"), options)
	if err != nil {
		return err
	}
	c.loop.Rounds = append(c.loop.Rounds, report.Round{Mined: mined, Training: status, Test: test})
	if c.loop.Best() == round {
		if err := network.Save(c.path("best.safetensors")); err != nil {
			return err
		}
	}
	return c.loop.Page().Save(c.path("report.html"))
}

// runOutcome is what run --json prints.
type runOutcome struct {
	Out       string     `json:"out"`
	Dataset   string     `json:"dataset"`
	Best      string     `json:"best"`
	BestRound int        `json:"best_round"`
	Report    string     `json:"report"`
	Rounds    []runRound `json:"rounds"`
}

type runRound struct {
	Round     int           `json:"round"`
	Run       string        `json:"run"`
	MinedRows int64         `json:"mined_rows"`
	ValLoss   float64       `json:"val_loss"`
	Split     dataset.Split `json:"split"`
	Test      train.Errors  `json:"test"`
}

func (c *runCommand) outcome() runOutcome {
	o := runOutcome{
		Out: c.out, Dataset: c.path("shards"), Best: c.path("best.safetensors"), BestRound: c.loop.Best(), Report: c.path("report.html"),
	}
	for i, r := range c.loop.Rounds {
		o.Rounds = append(o.Rounds, runRound{i, r.Training.Dir, r.Mined.Rows, r.Training.Best().ValLoss, r.Test.Split, r.Test.Errors})
	}
	return o
}

func (c *runCommand) print(w io.Writer) {
	header, rows := c.loop.Table()
	printTable(w, append([][]string{header}, rows...))
	for _, verdict := range c.loop.Verdicts() {
		fmt.Fprintln(w, verdict.Text)
	}
	o := c.outcome()
	fmt.Fprintf(w, "dataset: %s\nnetwork: %s\nreport:  %s\n", o.Dataset, o.Best, o.Report)
}
