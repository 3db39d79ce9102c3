// Package filter chooses the games and positions that go into a dataset.
//
// A check returns "" for what passes, and otherwise the name of the first option
// that turned it down, as Options spells it in JSON. Summaries count by those names.
package filter

import (
	"errors"
	"fmt"
	"math"
)

// Options lists the filters. The zero value of each lets everything through, and
// a list lets through what matches any of its entries.
type Options struct {
	// MinElo and MaxElo hold for both players. A game that lacks a rating fails.
	MinElo int `json:"min_elo,omitempty" toml:"min-elo,omitempty"`
	MaxElo int `json:"max_elo,omitempty" toml:"max-elo,omitempty"`
	// TimeControls are from bullet, blitz, rapid, classical and correspondence.
	TimeControls []string `json:"time_control,omitempty" toml:"time-control,omitempty"`
	// Since and Until are inclusive: 2020, 2020-03 or 2020-03-15.
	Since string `json:"since,omitempty" toml:"since,omitempty"`
	Until string `json:"until,omitempty" toml:"until,omitempty"`
	// Players are whole names or surnames, in any case.
	Players  []string `json:"player,omitempty" toml:"player,omitempty"`
	SkipBots bool     `json:"skip_bots,omitempty" toml:"skip-bots,omitempty"`
	// ECO holds codes, their beginnings or ranges: B20, C4, B20-B99.
	ECO []string `json:"eco,omitempty" toml:"eco,omitempty"`
	// Terminations are words of the Termination tag, such as "normal" or "time forfeit".
	Terminations []string `json:"termination,omitempty" toml:"termination,omitempty"`
	// SampleGames is the share of the games to keep.
	SampleGames float64 `json:"sample_games,omitempty" toml:"sample-games,omitempty"`
	// MaxGames ends the reading once so many sound games have passed.
	MaxGames int `json:"max_games,omitempty" toml:"max-games,omitempty"`

	// MinPly and MaxPly are inclusive. A standard game starts at ply 0.
	MinPly int `json:"min_ply,omitempty" toml:"min-ply,omitempty"`
	MaxPly int `json:"max_ply,omitempty" toml:"max-ply,omitempty"`
	// MinClock is the seconds that the mover must have left, where that is known.
	MinClock float64 `json:"min_clock,omitempty" toml:"min-clock,omitempty"`
	HasEval  bool    `json:"has_eval,omitempty" toml:"has-eval,omitempty"`
	// MaxEval is the most centipawns for either side, where there is a score.
	MaxEval    int  `json:"max_eval,omitempty" toml:"max-eval,omitempty"`
	SkipChecks bool `json:"skip_checks,omitempty" toml:"skip-checks,omitempty"`
	// SkipCaptures looks at the best move, or else the move played, and also skips promotions.
	SkipCaptures bool `json:"skip_captures,omitempty" toml:"skip-captures,omitempty"`
	// Movers are matched like Players, against the side to move.
	Movers []string `json:"mover,omitempty" toml:"mover,omitempty"`
	// MinMoverElo and MaxMoverElo hold for the side to move alone. A missing rating fails.
	MinMoverElo int `json:"min_mover_elo,omitempty" toml:"min-mover-elo,omitempty"`
	MaxMoverElo int `json:"max_mover_elo,omitempty" toml:"max-mover-elo,omitempty"`
	// HasMove wants a move that was played, which a game's last position lacks.
	HasMove bool `json:"has_move,omitempty" toml:"has-move,omitempty"`
	// PerGame is the most positions to take from one game.
	PerGame int `json:"per_game,omitempty" toml:"per-game,omitempty"`
}

// A Filter applies Options. Any number of goroutines may share one.
type Filter struct {
	opts      Options
	seed      uint64
	tagChecks []tagCheck
}

// New checks the options; its errors name them as the command line does. The
// seed decides the sample of Options.PerGame.
func New(opts Options, seed uint64) (*Filter, error) {
	if err := opts.checkNumbers(); err != nil {
		return nil, err
	}
	checks, err := opts.tagChecks()
	if err != nil {
		return nil, err
	}
	return &Filter{opts, seed, checks}, nil
}

// Options returns what the filter was made from.
func (f *Filter) Options() Options { return f.opts }

func (o *Options) checkNumbers() error {
	switch {
	case min(o.MinElo, o.MaxElo, o.MaxGames, o.MinPly, o.MaxPly, o.MaxEval, o.PerGame, o.MinMoverElo, o.MaxMoverElo) < 0 || o.MinClock < 0:
		return errors.New("the limit of a filter cannot be negative")
	case math.IsInf(o.MinClock, 0) || math.IsNaN(o.MinClock):
		return errors.New("--min-clock is a number of seconds, and cannot be infinite or NaN")
	case !(o.SampleGames >= 0 && o.SampleGames <= 1):
		return fmt.Errorf("--sample-games %v is not a fraction; for one game in ten give 0.1", o.SampleGames)
	case o.MaxElo > 0 && o.MinElo > o.MaxElo:
		return fmt.Errorf("--min-elo %d is above --max-elo %d", o.MinElo, o.MaxElo)
	case o.MaxMoverElo > 0 && o.MinMoverElo > o.MaxMoverElo:
		return fmt.Errorf("--min-mover-elo %d is above --max-mover-elo %d", o.MinMoverElo, o.MaxMoverElo)
	case o.MaxPly > 0 && o.MinPly > o.MaxPly:
		return fmt.Errorf("--min-ply %d is above --max-ply %d", o.MinPly, o.MaxPly)
	}
	return nil
}
