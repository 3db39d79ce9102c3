package cli

import (
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/dataset/filter"
)

// addFilterFlags adds the one set of game and position filters.
func addFilterFlags(cmd *cobra.Command, o *filter.Options) {
	flags := cmd.Flags()
	flags.IntVar(&o.MinElo, "min-elo", 0, "keep games with both players rated at least `N`")
	flags.Var((*positive)(&o.MaxElo), "max-elo", "keep games with both players rated at most N")
	flags.StringSliceVar(&o.TimeControls, "time-control", nil, "keep games of these `speeds`: bullet,blitz,rapid,classical,correspondence")
	flags.StringVar(&o.Since, "since", "", "keep games from this `date` on: 2020, 2020-03 or 2020-03-15")
	flags.StringVar(&o.Until, "until", "", "keep games up to and including this `date`")
	flags.StringArrayVar(&o.Players, "player", nil, "keep games of this player, by whole `name` or surname; may be repeated")
	flags.BoolVar(&o.SkipBots, "skip-bots", false, "skip games in which a player is marked as a program")
	flags.StringSliceVar(&o.ECO, "eco", nil, "keep games with these opening `codes`, such as B20-B99,C4")
	flags.StringSliceVar(&o.Terminations, "termination", nil, "keep games with these `endings`, such as normal,time-forfeit")
	flags.Var((*fraction)(&o.SampleGames), "sample-games", "keep this share of the games, chosen by hash")
	flags.Var((*positive)(&o.MaxGames), "max-games", "stop reading once N games have passed")

	addPositionFilterFlags(cmd, o)
	flags.Float64Var(&o.MinClock, "min-clock", 0, "skip positions in which the mover has fewer `seconds` left")
	flags.StringArrayVar(&o.Movers, "mover", nil, "keep positions with the player of this `name` to move; may be repeated")
	flags.IntVar(&o.MinMoverElo, "min-mover-elo", 0, "keep positions with the side to move rated at least `N`")
	flags.Var((*positive)(&o.MaxMoverElo), "max-mover-elo", "keep positions with the side to move rated at most N")
	flags.BoolVar(&o.HasMove, "has-move", false, "keep only positions in which a move was played")
}

// addPositionFilterFlags adds the filters that look only at a position and its labels.
func addPositionFilterFlags(cmd *cobra.Command, o *filter.Options) {
	flags := cmd.Flags()
	flags.IntVar(&o.MinPly, "min-ply", 0, "keep positions from half-move `N` on")
	flags.Var((*positive)(&o.MaxPly), "max-ply", "keep positions up to half-move N")
	flags.BoolVar(&o.HasEval, "has-eval", false, "keep only positions with a score")
	flags.Var((*positive)(&o.MaxEval), "max-eval", "skip positions scored beyond N centipawns for either side")
	flags.BoolVar(&o.SkipChecks, "skip-checks", false, "skip positions with the mover in check")
	flags.BoolVar(&o.SkipCaptures, "skip-captures", false, "skip positions whose best move, or else the move played, captures or promotes")
	flags.Var((*positive)(&o.PerGame), "per-game", "keep a random N of each game's positions")
}

// newFilter is filter.New with its complaints as mistakes in usage.
func newFilter(opts filter.Options, seed uint64) (*filter.Filter, error) {
	f, err := filter.New(opts, seed)
	if err != nil {
		return nil, usageError{err}
	}
	return f, nil
}

// fraction is a number above 0 and at most 1.
type fraction float64

func (f *fraction) String() string { return strconv.FormatFloat(float64(*f), 'g', -1, 64) }
func (f *fraction) Type() string   { return "FRACTION" }

func (f *fraction) Set(text string) error {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || !(n > 0 && n <= 1) {
		return errors.New("give a number above 0 and at most 1; 0.1 is one in ten")
	}
	*f = fraction(n)
	return nil
}
