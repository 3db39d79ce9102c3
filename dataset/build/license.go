package build

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/sys/input"
)

// licenseID takes in SPDX's identifiers and those of the Hugging Face Hub.
var licenseID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9.+_-]*$`)

func checkLicense(name string) error {
	if name != "" && !licenseID.MatchString(name) {
		return fmt.Errorf("--license %q is not an identifier such as cc0-1.0 or cc-by-4.0; for terms of your own give other, and add them to the card", name)
	}
	return nil
}

// sharedLicense returns the licence of some inputs if they are all datasets, and
// agree. That of any other mixture only the user can know.
func sharedLicense(sources []input.Source) (license string) {
	for i, source := range sources {
		if source.Holds != formats.Dataset {
			return ""
		}
		d, err := dataset.Open(source.Path)
		if err != nil || i > 0 && !strings.EqualFold(d.License, license) {
			return ""
		}
		license = d.License
	}
	return license
}
