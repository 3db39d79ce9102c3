package build

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/dataset"
)

// licenseID takes in SPDX's identifiers and those of the Hugging Face Hub.
var licenseID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9.+_-]*$`)

func checkLicense(name string) error {
	if name != "" && !licenseID.MatchString(name) {
		return fmt.Errorf("--license %q is not an identifier such as cc0-1.0 or cc-by-4.0; for terms of your own give other, and add them to the card", name)
	}
	return nil
}

// inheritLicense takes over the licence of the inputs if they are all datasets
// that have it. That of any other mixture only the user can know.
func (p *plan) inheritLicense(inputs []*dataset.Dataset, opts *Options) error {
	if opts.License != "" || slices.Contains(opts.Given, "license") {
		return nil
	}
	license, from, licensed := p.License, p.Dir, 0
	for _, d := range inputs {
		switch {
		case d.License == "":
			continue
		case license == "":
			license, from = d.License, d.Dir
		case !strings.EqualFold(d.License, license):
			return errDisagree("license", from, license, d.Dir, d.License)
		}
		licensed++
	}
	if p.Base == "" && licensed == len(p.Inputs) {
		p.License = license
	} else if p.License != license {
		(&hooks{opts: opts}).note(fmt.Sprintf("%s is under %s, but the rest has no licence, so none is stored; --license gives one", from, license))
	}
	return nil
}
