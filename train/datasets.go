package train

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/sys/input"
)

// trainingData is the datasets of a run.
type trainingData struct {
	datasets []*dataset.Dataset
	encoding encode.Encoding
	games    int64 // and records of lists of positions
	rows     int64 // in the training splits
}

// openDatasets checks the settings, opens their datasets and notes the hashes.
func openDatasets(ctx context.Context, config *Config) (*trainingData, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	config.Threads = threadsOrCores(config.Threads)
	c := &trainingData{}
	var hashes []string
	for i, dir := range config.Datasets {
		d, err := dataset.OpenContext(ctx, dir)
		dir = input.Redact(dir)
		if errors.Is(err, dataset.ErrNotDataset) && len(config.DatasetHashes) > 0 {
			return nil, fmt.Errorf("the run's dataset is no longer at %s: name it as an argument", dir)
		} else if err != nil {
			return nil, err
		}
		if i == 0 {
			c.encoding = d.Encoding
		}
		if !sameEncoding(d.Encoding, c.encoding) {
			return nil, fmt.Errorf("the encodings differ: %s is %s, but %s is %s; build one again with the other's settings",
				c.datasets[0].Dir, describe(c.encoding), dir, describe(d.Encoding))
		}
		if len(config.DatasetHashes) > 0 && config.DatasetHashes[i] != d.Hash() {
			return nil, fmt.Errorf("%s is not the dataset that the run had, as its hash differs: "+
				"to train on it as it is now, name it as an argument of a new run, with --init for the network so far", dir)
		}
		if first := slices.Index(hashes, d.Hash()); first >= 0 {
			config.warnf("%s and %s are the same dataset, so its rows are used twice", c.datasets[first].Dir, dir)
		}
		c.datasets, hashes = append(c.datasets, d), append(hashes, d.Hash())
		c.games, c.rows = c.games+d.Games.Kept, c.rows+d.Rows[dataset.Train]
	}
	config.DatasetHashes = hashes
	return c, nil
}

// sameEncoding treats 12x8x8 and 768 as equal, since their bytes are; likewise 6x8x8
// and 384. The flip does not matter, as rows are turned when they are read.
func sameEncoding(a, b encode.Encoding) bool {
	return a.History == b.History && a.Spec.Size() == b.Spec.Size()
}

func describe(e encode.Encoding) string { return fmt.Sprintf("%s with history %d", e.Spec, e.History) }
