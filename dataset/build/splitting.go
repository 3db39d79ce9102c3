package build

import (
	"fmt"
	"slices"

	"github.com/chessmill/chessmill/dataset"
)

// keepSplitting takes over the way in which an input was split, unless the options
// name one. If it were split by game again, its test players would be trained on.
func (p *plan) keepSplitting(d *dataset.Dataset, opts *Options) error {
	var byGame dataset.Splitting
	if d.Splitting == byGame || opts.Splitting != byGame {
		return nil
	}
	if form, usual := &p.Form, Defaults(); p.Base == "" && form.Splitting == byGame {
		form.Splitting = d.Splitting
		if form.Val == usual.Val && form.Test == usual.Test && !slices.Contains(opts.Given, "val") && !slices.Contains(opts.Given, "test") {
			form.Val, form.Test = d.Val, d.Test
		}
	}
	if p.Form.Splitting != d.Splitting || p.Form.Val != d.Val || p.Form.Test != d.Test {
		return fmt.Errorf("%s is split %s (--val %v, --test %v), and its games would change splits here; give --split-by to deal them anew",
			d.Dir, d.SplitRule(), d.Val, d.Test)
	}
	return nil
}

// emptySplitWarnings names the splits that --split-by player or a date left empty.
func emptySplitWarnings(m *dataset.Manifest) (warnings []string) {
	check := func(split dataset.Split, share float64, since string) {
		switch {
		case m.Rows[split] > 0:
		case since != "":
			warnings = append(warnings, fmt.Sprintf("no game went to %s by --%[1]s-since %s; games without a date count as earlier", split, since))
		case m.SplitBy == "player" && share > 0:
			warnings = append(warnings, fmt.Sprintf("no game went to %s by --split-by player, which needs many names in the White and Black tags", split))
		}
	}
	check(dataset.Val, m.Val, m.ValSince)
	check(dataset.Test, m.Test, m.TestSince)
	return warnings
}
