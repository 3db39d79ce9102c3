package build

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/encode"
)

// A setting is a part of a dataset's form that a build takes over from its inputs.
type setting struct {
	flag string
	get  func(*dataset.Form) any
	copy func(to, from *dataset.Form)
}

func settingOf[T comparable](flag string, field func(*dataset.Form) *T) setting {
	return setting{flag, func(f *dataset.Form) any { return *field(f) }, func(to, from *dataset.Form) { *field(to) = *field(from) }}
}

var (
	// Inputs must agree on these.
	formSettings = []setting{
		settingOf("spec", func(f *dataset.Form) *encode.Spec { return &f.Spec }),
		settingOf("flip", func(f *dataset.Form) *bool { return &f.Flip }),
		settingOf("history", func(f *dataset.Form) *int { return &f.History }),
		settingOf("layout", func(f *dataset.Form) *dataset.Layout { return &f.Layout }),
		settingOf("format", func(f *dataset.Form) *string { return &f.FileFormat }),
		settingOf("fen", func(f *dataset.Form) *bool { return &f.FEN }),
		settingOf("strip-paths", func(f *dataset.Form) *bool { return &f.StripPaths }),
	}
	// And on these, or games that one of them holds out would be trained on.
	shareSettings = []setting{
		settingOf("val", func(f *dataset.Form) *float64 { return &f.Val }),
		settingOf("test", func(f *dataset.Form) *float64 { return &f.Test }),
	}
	// These change no row, so where inputs differ the default holds.
	compressionSetting = settingOf("compression", func(f *dataset.Form) *string { return &f.Compression })
	chunkSetting       = settingOf("chunk-size", func(f *dataset.Form) *int { return &f.ChunkSize })
)

// IsInherited reports whether a flag's setting is passed on by the datasets among
// the inputs, unless Options.Given names it.
func IsInherited(flag string) bool {
	all := slices.Concat(formSettings, shareSettings, []setting{compressionSetting, chunkSetting, {flag: "license"}})
	return slices.ContainsFunc(all, func(s setting) bool { return s.flag == flag })
}

// inherit gives a new dataset those settings of the inputs that opts leaves open.
func (p *plan) inherit(inputs []*dataset.Dataset, opts *Options) error {
	if p.Base != "" || len(inputs) == 0 {
		return nil
	}
	first, usual, chosen := inputs[0], Defaults(), *opts
	var taken []string
	take := func(s setting) (disagreement error) {
		if slices.Contains(opts.Given, s.flag) || s.get(&opts.Form) != s.get(&usual.Form) {
			return nil
		}
		if chosen.Spec.Published() && slices.Contains([]string{"flip", "history", "layout"}, s.flag) { // the spec's own
			return nil
		}
		value := s.get(&first.Form)
		for _, d := range inputs {
			if other := s.get(&d.Form); other != value {
				return errDisagree(s.flag, first.Dir, value, d.Dir, other)
			}
		}
		if before := chosen.form(); s.get(&before) != value {
			taken = append(taken, fmt.Sprintf("--%s=%v", s.flag, value))
		}
		s.copy(&chosen.Form, &first.Form)
		return nil
	}

	required := formSettings
	hasRule := func(d *dataset.Dataset) bool { return d.Splitting != usual.Splitting }
	if opts.Splitting == usual.Splitting && !slices.ContainsFunc(inputs, hasRule) { // otherwise see keepSplitting
		required = slices.Concat(required, shareSettings)
	}
	for _, s := range required {
		if err := take(s); err != nil {
			return err
		}
	}
	_ = take(chunkSetting)
	if chosen.FileFormat == first.FileFormat {
		_ = take(compressionSetting)
	}
	if len(taken) > 0 {
		(&hooks{opts: opts}).note(fmt.Sprintf("as in %s: %s", first.Dir, strings.Join(taken, " ")))
	}
	p.Form = chosen.form()
	_, err := chunkWorkers(p.Form, opts.resources())
	return cmp.Or(chosen.checkOwnForm(), p.Form.Validate(), err)
}

func errDisagree(flag, a string, ofA any, b string, ofB any) error {
	return fmt.Errorf("%s was built with --%s=%v and %s with --%[2]s=%[5]v; give --%[2]s to say which holds here", a, flag, ofA, b, ofB)
}
