package mine

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"

	"github.com/chessmill/chessmill/engine/uci"
)

// An engine's network counts by its content, as every run has a
// best.safetensors, and training replaces it under that name.

const weightsOption = "WeightsFile"

// UCI has no type for files. This takes in EvalFile, WeightsFile, NNUENetpath
// and their like, and leaves out logs and hash files, which an engine writes.
var networkOption = regexp.MustCompile(`(?i)eval|weight|net|nn|model`)

func namesNetwork(option uci.Option) bool {
	if !networkOption.MatchString(option.Name) {
		return false
	}
	info, err := os.Stat(option.Value)
	return err == nil && info.Mode().IsRegular()
}

// networks returns the options that name the file of a network.
func (e *Engines) networks() (options []uci.Option) {
	for _, option := range append([]uci.Option{{Name: weightsOption, Value: e.Weights}}, e.Options...) {
		if namesNetwork(option) {
			options = append(options, option)
		}
	}
	return options
}

// recorded returns an option's value for a manifest. A network is given by its
// bare name and its hash, which are the same from any folder.
func recorded(option uci.Option) string {
	if !namesNetwork(option) {
		return option.Value
	}
	file, err := os.Open(option.Value)
	if err != nil {
		return option.Value // the engine reports a file that cannot be read
	}
	defer file.Close()
	content := sha256.New()
	_, _ = io.Copy(content, file)
	return fmt.Sprintf("%s sha256:%x", filepath.Base(option.Value), content.Sum(nil))
}
