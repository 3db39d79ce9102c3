package compare

import (
	"context"
	"fmt"
	"slices"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/train"
)

// A leakFinder looks for the compared games among those that runs trained on.
// A game has the same id in every dataset, whatever its encoding and labels.
type leakFinder struct {
	data   *dataset.Dataset
	split  dataset.Split
	games  map[int64]bool
	shared map[string]int // by a dataset's hash
}

// leaks returns warnings of models that were, or may have been, trained on the split's games.
func leaks(ctx context.Context, data *dataset.Dataset, split dataset.Split, models []*Model) (warnings []string, err error) {
	f := &leakFinder{data: data, split: split, shared: map[string]int{}}
	f.games, err = gamesOf(ctx, data, split, func(int64) bool { return true })
	if err != nil {
		return nil, err
	}
	for _, m := range models {
		if m.config == nil && split == dataset.Train {
			warnings = append(warnings, m.Name+" may have been trained on these rows: it lies in no run's folder to tell")
		}
		for _, config := range lineage(m.config) {
			for i := range min(len(config.Datasets), len(config.DatasetHashes)) {
				warning := f.check(ctx, m.Name, config.Datasets[i], config.DatasetHashes[i])
				if warning != "" && !slices.Contains(warnings, warning) {
					warnings = append(warnings, warning)
				}
			}
		}
	}
	return warnings, ctx.Err()
}

// lineage returns a run's settings, then those of the runs that --init led it from.
func lineage(config *train.Config) (configs []*train.Config) {
	for config != nil && !slices.ContainsFunc(configs, func(c *train.Config) bool { return c.Init == config.Init }) {
		configs = append(configs, config)
		if config.Init == "" {
			break
		}
		config = configOf(config.Init)
	}
	return configs
}

// check returns the warning, if any, for a model that was trained on the dataset in dir when it had that hash.
func (f *leakFinder) check(ctx context.Context, name, dir, hash string) string {
	trained, err := f.data, error(nil)
	if hash != f.data.Hash() {
		trained, err = dataset.Open(dir)
	}
	shared := 0
	if err == nil {
		shared, err = f.count(ctx, trained)
	}
	switch {
	case err != nil:
		return fmt.Sprintf("cannot tell whether %s was trained on these games: %v", name, err)
	case shared == 0:
		return ""
	case trained.Hash() != hash:
		return fmt.Sprintf("%s may have been trained on %d of the %d %s games: %s, which has changed since, has them among its training rows",
			name, shared, len(f.games), f.split, dir)
	}
	return fmt.Sprintf("%s was trained on %d of the %d %s games, in %s, so its errors are too good", name, shared, len(f.games), f.split, dir)
}

// count returns how many of the games have training rows in d.
func (f *leakFinder) count(ctx context.Context, d *dataset.Dataset) (int, error) {
	if _, counted := f.shared[d.Hash()]; !counted {
		games, err := gamesOf(ctx, d, dataset.Train, func(id int64) bool { return f.games[id] })
		if err != nil {
			return 0, err
		}
		f.shared[d.Hash()] = len(games)
	}
	return f.shared[d.Hash()], nil
}

func gamesOf(ctx context.Context, d *dataset.Dataset, split dataset.Split, keep func(id int64) bool) (map[int64]bool, error) {
	chunks, err := d.Chunks(split)
	if err != nil {
		return nil, err
	}
	games, rows := map[int64]bool{}, new(dataset.Batch)
	for _, chunk := range chunks {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := d.Read(chunk, dataset.GameID, rows); err != nil {
			return nil, err
		}
		for _, id := range rows.GameID {
			if keep(id) {
				games[id] = true
			}
		}
	}
	return games, nil
}
