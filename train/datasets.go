package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train/internal/survey"
	"github.com/chessmill/chessmill/train/source"
)

// trainingData is the inputs of a run, each as a dataset.
type trainingData struct {
	datasets []*dataset.Dataset
	encoding encode.Encoding
	rows     int64          // in the training splits, times their weights
	survey   *survey.Survey // taken by prepare
}

// inputs returns the datasets and files of the run that is stored in dir, or of a new one if dir is empty.
func (c *Config) inputs(dir string) []source.Input {
	inputs := make([]source.Input, len(c.Datasets))
	for i, path := range c.Datasets {
		inputs[i] = source.Input{Path: path, Filters: c.Filters, Reading: c.Reading, SkipDraws: c.SkipDraws, Run: dir}
		if i < len(c.DatasetHashes) {
			inputs[i].Hash = c.DatasetHashes[i]
		}
	}
	return inputs
}

// weight returns how often a pass takes the rows of an input.
func (c *Config) weight(input int) float64 {
	if len(c.Weights) == 0 {
		return 1
	}
	return c.Weights[input]
}

// openDatasets checks the settings, opens their inputs and notes the hashes. resumed is
// the folder of a run that goes on. It calls folder before it reads or builds anything.
func openDatasets(ctx context.Context, config *Config, resumed string, folder func() (string, error)) (*trainingData, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	config.suitHuman()
	config.Threads, config.EvalScale = threadsOrCores(config.Threads), cmp.Or(config.EvalScale, Auto)
	inputs := config.inputs(resumed)
	c := &trainingData{datasets: make([]*dataset.Dataset, len(inputs))}
	for i, in := range inputs {
		var err error
		if c.datasets[i], err = in.Stored(ctx); errors.Is(err, dataset.ErrNotDataset) && in.Hash != "" {
			return nil, fmt.Errorf("the run's dataset is no longer at %s: name it as an argument", input.Redact(in.Path))
		} else if err != nil {
			return nil, err
		}
	}
	opener := source.Opener{
		Encoding: config.encodingOfFiles(c.datasets), LeastHistory: config.leastHistory(), Folder: folder, Threads: config.Threads, Stdin: config.Stdin,
		Progress: config.Progress, Note: config.Note, Warn: config.Warn, Fault: config.Fault,
	}
	var hashes, names []string
	for i, in := range inputs {
		d, err := opener.Complete(ctx, in, c.datasets[i])
		if err != nil {
			return nil, err
		}
		name := input.Redact(in.Path)
		if i == 0 {
			c.encoding = d.Boards()
		}
		if !sameEncoding(d.Boards(), c.encoding) {
			return nil, fmt.Errorf("the encodings differ: %s is %s, but %s is %s; build one again with the other's settings",
				names[0], describe(c.encoding), name, describe(d.Encoding))
		}
		if in.Hash != "" && (in.Hash != d.Hash() || in.Changed(ctx, d)) {
			return nil, fmt.Errorf("%s is not the dataset that the run had, as its hash differs: "+
				"to train on it as it is now, name it as an argument of a new run, with --init for the network so far", name)
		}
		if first := slices.Index(hashes, d.Hash()); first >= 0 {
			config.warnf("%s and %s are the same dataset, so its rows are used twice", names[first], name)
		}
		c.datasets[i], hashes, names = d, append(hashes, d.Hash()), append(names, name)
		c.rows += int64(config.weight(i) * float64(d.Rows[dataset.Train]))
	}
	config.DatasetHashes = hashes
	return c, nil
}

// encodingOfFiles returns that of the first dataset among the inputs, or else that of Init.
func (c *Config) encodingOfFiles(stored []*dataset.Dataset) (encoding encode.Encoding) {
	if i := slices.IndexFunc(stored, func(d *dataset.Dataset) bool { return d != nil }); i >= 0 {
		return stored[i].Boards()
	}
	if net, err := model.Load(c.Init); err == nil { // startingNetwork reports the error
		encoding = net.Input.Encoding
	}
	return encoding
}

// sameEncoding treats 12x8x8 and 768 as equal, since their bytes are; likewise 6x8x8
// and 384. The flip does not matter, as rows are turned when they are read.
func sameEncoding(a, b encode.Encoding) bool {
	return a.History == b.History && a.Spec.Size() == b.Spec.Size()
}

func describe(e encode.Encoding) string { return fmt.Sprintf("%s with history %d", e.Spec, e.History) }
