package searchjob

import (
	"os"
	"regexp"

	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/internal/engine/searcher"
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
func (c *Config) networks() (options []uci.Option) {
	for _, option := range append([]uci.Option{{Name: weightsOption, Value: c.Weights}}, c.Options...) {
		if namesNetwork(option) {
			options = append(options, option)
		}
	}
	return options
}

// Files returns those of the engine's that must not change while a plan lasts.
func (c *Config) Files() (paths []string) {
	for _, network := range c.networks() {
		paths = append(paths, network.Value)
	}
	return paths
}

// recorded returns an option's value for a manifest.
func recorded(option uci.Option) string {
	if !namesNetwork(option) {
		return option.Value
	}
	return searcher.DescribeNetwork(option.Value)
}
