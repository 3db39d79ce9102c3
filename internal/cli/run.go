package cli

import (
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/engine/mine"
	"github.com/chessmill/chessmill/internal/loop"
	"github.com/chessmill/chessmill/internal/pages/report"
	"github.com/chessmill/chessmill/train/evaluate"
)

// runCommand connects the loop to flags, the terminal and the report.
type runCommand struct {
	*app
	flags   *pflag.FlagSet
	options loop.Options
	engine  engineFlags
	seed    uint64
	threads int

	selfplay        bool
	selfplayOptions loop.SelfplayOptions
}

func newRunCommand(a *app) *cobra.Command {
	c := &runCommand{app: a, options: loop.Defaults()}
	cmd := &cobra.Command{
		Use:   "run [INPUT...]",
		Short: "Build, train, label and mine in one go, or learn from nothing by self-play",
		Long: `The whole loop in one folder. It builds a dataset with --flip, and in round 0
trains a network on the input's own labels. The built-in engine then labels the
rows that have no eval. In each further round --engine searches positions that the
network gets wrong, and training goes on from the best checkpoint. report.html
compares the rounds on the same test rows, by the input's own labels.

Without input it uses the built-in sample, whose scores then only judge. An
interrupted run goes on when the same command is typed again. The tables
[build-dataset], [label], [train] and [mine] of --config set any other flag of
those steps.

With --selfplay it takes no input. It starts from a count of material, and each
generation plays games, trains on them, and must win a match to be promoted. It
ends with best.safetensors and net.bin. The same command with the run's folder as
--out and a higher limit goes further.`,
		Example: `  chessmill run
  chessmill run games.pgn.zst --engine stockfish --rounds 3
  chessmill run games.pgn.zst --rounds 0 --epochs 20 --out runs/plain
  chessmill run --selfplay --minutes 60`,
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) },
	}
	c.addFlags(cmd)
	return cmd
}

func (c *runCommand) addFlags(cmd *cobra.Command) {
	flags, o := cmd.Flags(), &c.options
	c.flags = flags
	flags.SortFlags = false
	flags.StringVar(&o.Dir, "out", "", "`folder` for everything (default runs/001, runs/002, ...)")
	flags.BoolVar(&o.Force, "force", false, "replace an earlier run in --out")
	flags.IntVar(&o.Rounds, "rounds", o.Rounds, "`times` to mine and train on")
	flags.Var((*positive)(&o.Games), "games", "games to mine in a round; with --selfplay, games in each generation, which otherwise grow")

	choiceFlag(cmd, &o.Labels, "label", "when to label the rows that have no eval: after round 0, before it, or not at all", loop.LabelAfter, loop.LabelFirst, loop.LabelNever)
	c.engine.nodes = int(o.Mine.Engines.Limits.Nodes)
	c.engine.add(cmd)
	flags.Var((*positive)(&o.Train.Epochs), "epochs", "epochs of round 0, and of the first round with labels; the others have up to 3")
	flags.Uint64Var(&c.seed, "seed", o.Train.Seed, "`number` that decides the shuffles and the first weights")
	threadsFlag(cmd, &c.threads)
	c.addSelfplayFlags(cmd)
}

func (c *runCommand) run(ctx context.Context, inputs []string) error {
	if err := c.checkKind(inputs); err != nil {
		return err
	}
	if c.selfplay {
		return c.runSelfplay(ctx)
	}
	inputs, err := c.orPiped(inputs)
	if err != nil {
		return err
	}
	o, err := c.resolve(inputs)
	if err != nil {
		return err
	}
	// The build's limits of threads and memory must not hold back the training.
	restore := sync.OnceFunc(limitResources(o.Build.Threads, o.Build.Memory))
	defer restore()
	o.OnBuilt = func(s *build.Summary) {
		restore()
		if s != nil {
			printBuildSummary(c.stderr, s, 0)
		}
	}
	o.Note = func(text string) { c.notef("%s", text) }
	o.OnMined = func(s mine.Summary) {
		c.notef("%s searched %s positions; %s new rows", s.Engine.Name, thousands(s.Engine.Searches), thousands(s.Rows))
	}
	var shown report.Loop
	o.Mine.Kept = shown.Finds.Add
	o.OnRound = func(r *loop.Result) error {
		shown.Result = r
		return shown.Page().Save(r.ReportPath())
	}
	result, err := loop.Run(ctx, o)
	if err != nil {
		return err
	}
	return c.result(runOutcomeOf(result), func(w io.Writer) { printRun(w, &shown) })
}

// runOutcome is what run --json prints.
type runOutcome struct {
	Out       string     `json:"out"`
	Dataset   string     `json:"dataset"`
	Best      string     `json:"best"`
	BestRound int        `json:"best_round"`
	Report    string     `json:"report"`
	Rounds    []runRound `json:"rounds"`
	// AgainstMaterial is that of the best round, on its test rows.
	AgainstMaterial *evaluate.Change `json:"against_material"`
}

type runRound struct {
	Round     int             `json:"round"`
	Run       string          `json:"run"`
	MinedRows int64           `json:"mined_rows"`
	ValLoss   float64         `json:"val_loss"`
	Split     dataset.Split   `json:"split"`
	Test      evaluate.Errors `json:"test"`
}

func runOutcomeOf(l *loop.Result) runOutcome {
	o := runOutcome{Out: string(l.Folder), Dataset: l.DatasetPath(), Best: l.BestPath(), BestRound: l.Best, Report: l.ReportPath()}
	o.AgainstMaterial = l.Rounds[l.Best].Test.AgainstMaterial
	for i, r := range l.Rounds {
		o.Rounds = append(o.Rounds, runRound{i, r.Training.Dir, r.Mined.Rows, r.ValError, r.Test.Split, r.Test.Errors})
	}
	return o
}

func printRun(w io.Writer, l *report.Loop) {
	header, rows := l.Table()
	printTable(w, append([][]string{header}, rows...))
	for _, verdict := range l.Verdicts() {
		fmt.Fprintln(w, verdict.Text)
	}
	fmt.Fprintf(w, "dataset: %s\nnetwork: %s\nreport:  %s\n", l.DatasetPath(), l.BestPath(), l.ReportPath())
}
