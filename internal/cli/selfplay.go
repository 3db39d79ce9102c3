package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/engine/builtin"
	"github.com/chessmill/chessmill/engine/match"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/internal/sys/output"
)

type selfplayFlags struct {
	matchFlags
	model, engine, to string
}

func newSelfplayCommand(a *app) *cobra.Command {
	var flags selfplayFlags
	cmd := &cobra.Command{
		Use:   "selfplay",
		Short: "Have an engine play itself, and write scored games or rows to train on",
		Long: `Have an engine play itself. The games go to a PGN file, with a %eval after each
move. Or each position that was searched becomes a row, with its score, its move
and the game's result, in a dataset or in another trainer's format.

With --nodes, --soft-nodes or --depth, a seed gives the same bytes for any number
of workers. Another network gets other openings, and so, without --seed, does
each further run into a dataset. An interrupted run goes on when the same command is typed again.`,
		Example: `  chessmill selfplay --model runs/001/best.safetensors --games 10000 --nodes 5000
  chessmill selfplay --games 10000 --soft-nodes 5000 --adjudicate --skip-checks --skip-captures --dataset shards
  chessmill selfplay --engine ./my-engine --soft-nodes 5000 --opening-margin 300 --out data.binpack`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			player, err := flags.resolve(cmd)
			if err != nil {
				return err
			}
			flags.options.Standing = a.showPositionRate()
			return flags.play(a, cmd, []match.Player{player}, a.printSelfplay)
		},
	}
	flags.add(cmd)
	return cmd
}

func newSelfplayPlanner(a *app, work string) *cobra.Command {
	var flags selfplayFlags
	cmd, taskSize := &cobra.Command{Use: "selfplay", Args: cobra.NoArgs}, 100
	flags.add(cmd)
	cmd.Flags().Var((*positive)(&taskSize), "task-size", "games in a task")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		player, err := flags.resolve(cmd)
		if err != nil {
			return err
		}
		options, err := flags.complete(a, cmd, player)
		if err != nil {
			return err
		}
		return match.PlanSelfplay(cmd.Context(), work, taskSize, player, options)
	}
	return cmd
}

func (s *selfplayFlags) add(cmd *cobra.Command) {
	f, o := cmd.Flags(), &s.options
	o.Rows = build.Defaults()
	f.StringVar(&s.model, "model", "", "checkpoint `file` of the network that plays")
	f.StringVar(&s.engine, "engine", "", "UCI `program` that plays, in place of the built-in engine")
	cmd.MarkFlagsMutuallyExclusive("model", "engine")
	s.matchFlags.add(cmd, "selfplay.pgn")
	f.StringVar(&o.Dataset, "dataset", "", "add rows to the dataset in this `folder`, and write no file unless --out is given")
	f.BoolVar(&o.Rows.Flip, "flip", false, "have a new dataset show every position from the mover's side")
	choiceFlag(cmd, &o.Rows.Layout, "layout", "a new dataset's boards: tensors, bitboards or lists of indexes", "dense", "packed", "sparse")
	outputs := append([]string{"pgn"}, feed.OutputNames()...)
	choiceFlag(cmd, &s.to, "to", "the `format` of --out: "+strings.Join(outputs, ", ")+" (default: as its name says, or pgn)", outputs...)
	f.Float64Var(&o.Lambda, "lambda", 0, "TD(λ): move each row's score by this `share` towards the next row's, and the last towards the result")
	addPositionFilterFlags(cmd, &o.Rows.Filters)
}

// resolve completes the outputs from the flags, and returns the player.
func (s *selfplayFlags) resolve(cmd *cobra.Command) (player match.Player, err error) {
	o, given := &s.options, cmd.Flags().Changed
	switch {
	case given("dataset") && o.Dataset == "":
		return player, usagef("the name of the dataset is empty")
	case given("out"):
		s.to = cmp.Or(s.to, formatNamedBy(s.out))
	case s.to != "" && s.to != "pgn":
		s.out = "selfplay" + feed.OutputOf(s.to).Ending
	case s.to == "" && o.Dataset != "":
		s.out = ""
	}
	if s.to != "pgn" {
		o.To = s.to
	}
	o.Rows.Seed, o.FreshOpenings = o.Openings.Seed, !given("seed")
	f, err := newFilter(o.Rows.Filters, o.Rows.Seed)
	switch {
	case err != nil:
		return player, err
	case !(o.Lambda >= 0 && o.Lambda < 1) || o.Lambda > 0 && o.Dataset == "" && o.To == "":
		return player, usagef("--lambda is from 0 to under 1, and changes rows: it needs --dataset or --to")
	case f.ChecksPositions() && o.Dataset == "" && o.To == "":
		return player, usagef("filters choose rows, and PGN holds whole games: give --dataset or --to")
	case o.Dataset == "" && (given("flip") || given("layout")):
		return player, usagef("--flip and --layout need --dataset")
	}
	if d, err := dataset.Open(o.Dataset); o.Dataset != "" && err == nil {
		if given("flip") && d.Flip != o.Rows.Flip || given("layout") && d.Layout != o.Rows.Layout {
			return player, fmt.Errorf("%s has --flip=%t and --layout %s, and added rows must be alike: leave out these flags, or name a new dataset", o.Dataset, d.Flip, d.Layout)
		}
	}
	player, err = s.player(cmp.Or(s.engine, builtin.Name), nil, nil)
	if s.model != "" {
		player.Name, player.Network = "", s.model
	}
	if err == nil {
		player.Limits, err = s.limits(0, "")
	}
	return player, err
}

// formatNamedBy returns the trainer's format that a file's name promises, if any.
func formatNamedBy(path string) string {
	ending := strings.Replace(output.Format(path), ".viri", ".vf", 1)
	for _, name := range feed.OutputNames() {
		if feed.OutputOf(name).Ending == ending && ending != ".txt" { // which may be PGN
			return name
		}
	}
	return ""
}

// showPositionRate counts from the first game that ends, as earlier ones may be resumed.
func (a *app) showPositionRate() func(*match.Summary) {
	var began time.Time
	var before int
	return func(s *match.Summary) {
		if began.IsZero() {
			began, before = time.Now(), s.Positions
		} else if waited := time.Since(began); waited > 0 {
			a.progress.annotate(thousands(int64(float64(s.Positions-before)/waited.Seconds())) + " positions/s")
		}
	}
}

func (a *app) printSelfplay(s match.Summary) error {
	a.explainRepeats(s)
	result := map[string]any{
		"games": s.Games, "plies": s.Plies, "positions": s.Positions, "openings": s.Openings, "endings": s.Endings,
		"white_wins": s.Wins, "draws": s.Draws, "black_wins": s.Losses, "out": s.Out,
		"repeats": s.Repeats, "out_of_openings": s.OutOfOpenings,
	}
	rows := cmp.Or(s.InDataset, s.InFile)
	if rows != nil {
		result["dataset"], result["rows"], result["removed"], result["duplicate_games"] = s.Dataset, rows.Rows, rows.Removed, rows.Duplicates
	}
	err := a.result(result, func(w io.Writer) {
		fmt.Fprintf(w, "%s half-moves from %s openings: White won %s, Black won %s, %s drawn\n",
			thousands(s.Plies), thousands(s.Openings), thousands(s.Wins), thousands(s.Losses), thousands(s.Draws))
		printMatchEndings(w, s)
		printWritten(w, s.InDataset, s.Dataset)
		printWritten(w, s.InFile, s.Out)
	})
	if s.InFile != nil && s.InFile.Rows == 0 {
		return errors.Join(err, fmt.Errorf("%s has no rows; left out: %s", s.Out, reasonCounts(s.InFile.Removed)))
	}
	return err
}

func printWritten(w io.Writer, rows *match.Written, path string) {
	switch {
	case rows == nil:
		return
	case rows.Rows == 0 && rows.Duplicates > 0:
		fmt.Fprintf(w, "added nothing to %s, which has these games already: give other openings, or another --seed\n", path)
		return
	}
	fmt.Fprintf(w, "%s new rows in %s\n", thousands(rows.Rows), path)
	if rows.Duplicates > 0 {
		fmt.Fprintf(w, "  duplicate games: %s\n", thousands(rows.Duplicates))
	}
	if len(rows.Removed) > 0 {
		fmt.Fprintf(w, "  left out: %s\n", reasonCounts(rows.Removed))
	}
}
