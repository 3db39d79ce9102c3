package searchjob

import (
	"github.com/chessmill/chessmill/engine/searcher"
	"github.com/chessmill/chessmill/engine/uci"
)

const weightsOption = "WeightsFile"

// networks returns the options that name the file of a network.
func (c *Config) networks() (options []uci.Option) {
	for _, option := range append([]uci.Option{{Name: weightsOption, Value: c.Weights}}, c.Options...) {
		if searcher.NamesNetwork(option) {
			options = append(options, option)
		}
	}
	return options
}

// Files returns the engine's network files, which must not change while a plan lasts.
func (c *Config) Files() (paths []string) {
	for _, network := range c.networks() {
		paths = append(paths, network.Value)
	}
	return paths
}
