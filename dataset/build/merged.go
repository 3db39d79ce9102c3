package build

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/dataset"
)

// A row of a dataset that was built with --dedupe stands for many games, and does
// not say for which. So no game can be taken out of it, or be matched with a copy.

// noteMerged numbers the inputs that were built with --dedupe. Copies with the
// same rows, such as label makes, get the same number, and may share games.
func (p *plan) noteMerged(inputs map[int]*dataset.Dataset) error {
	for in := range p.Inputs {
		d := inputs[in]
		if d == nil || !d.Dedupe {
			continue
		}
		for other := range p.Inputs {
			switch o := inputs[other]; {
			case o == nil:
			case slices.ContainsFunc(d.Inputs, func(source dataset.Input) bool { return source.SHA256 == o.Hash() }):
				return errSharedGames(d.Dir, o.Dir)
			case p.Inputs[in].Merged == 0 && sameRows(d, o):
				p.Inputs[in].Merged = other + 1
			}
		}
	}
	return nil
}

// sameRows reports whether two datasets come from one build.
func sameRows(a, b *dataset.Dataset) bool {
	games := func(d *dataset.Dataset) []dataset.Shard {
		return slices.DeleteFunc(slices.Clone(d.Shards), func(s dataset.Shard) bool { return s.Split != dataset.Games })
	}
	return a.Dedupe == b.Dedupe && a.Flip == b.Flip && slices.Equal(games(a), games(b)) && reflect.DeepEqual(a.Generations, b.Generations)
}

// checkOverlap is a spill.Expander's CheckOverlap, or nil if no input was merged.
func (p *plan) checkOverlap() func(a, b int) error {
	if !slices.ContainsFunc(p.Inputs, func(in plannedInput) bool { return in.Merged != 0 }) {
		return nil
	}
	return func(rankA, rankB int) error {
		a, b := &p.Inputs[rankA-1], &p.Inputs[rankB-1]
		if a.Merged == b.Merged {
			return nil
		}
		if a.Merged == 0 {
			a, b = b, a
		}
		return errSharedGames(a.Name, b.Name)
	}
}

func errSharedGames(merged, other string) error {
	return fmt.Errorf("%s was built with --dedupe and shares games with %s, which would count twice; "+
		"give --dedupe the files or datasets that %[1]s was built from, in its place", merged, other)
}

func errFilteredMerged(merged, reason string) error {
	return fmt.Errorf("%s was built with --dedupe, so its rows mix many games and --%s cannot take some out; "+
		"filter the files or datasets that it was built from", merged, strings.ReplaceAll(reason, "_", "-"))
}
