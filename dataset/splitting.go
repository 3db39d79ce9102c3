package dataset

import (
	"fmt"

	"github.com/chessmill/chessmill/dataset/filter"
)

// Splitting says how games are assigned to the splits. The zero value assigns
// them by a hash of their moves.
type Splitting struct {
	// SplitBy is "game" or "player". By player, Val and Test are shares of the
	// names, and a game goes to the last split that either player has.
	SplitBy string `json:"by,omitempty"`
	// ValSince and TestSince are dates as in filter.Options. Each replaces its
	// split's share: the games from that day on go there.
	ValSince  string `json:"val_since,omitempty"`
	TestSince string `json:"test_since,omitempty"`
}

func (s Splitting) validateSplitting() error {
	if s.SplitBy != "" && s.SplitBy != "game" && s.SplitBy != "player" {
		return fmt.Errorf("unknown --split-by %q: choose game or player", s.SplitBy)
	}
	for _, flag := range [][2]string{{"--val-since", s.ValSince}, {"--test-since", s.TestSince}} {
		if _, err := filter.New(filter.Options{Since: flag[1]}, 0); err != nil {
			return fmt.Errorf("%s %q: give a date such as 2020, 2020-03 or 2020-03-15", flag[0], flag[1])
		}
	}
	if _, err := filter.New(filter.Options{Since: s.ValSince, Until: s.TestSince}, 0); err != nil {
		return fmt.Errorf("--val-since %s is after --test-since %s", s.ValSince, s.TestSince)
	}
	return nil
}

// SplitRule says in words how the games were split, such as "by player".
func (s Splitting) SplitRule() string {
	rule := "by a hash of their moves"
	if s.SplitBy == "player" {
		rule = "by player"
	}
	if s.ValSince != "" {
		rule += ", with val from " + s.ValSince + " on"
	}
	if s.TestSince != "" {
		rule += ", with test from " + s.TestSince + " on"
	}
	return rule
}
