package loop

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"os"
	"slices"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/engine/mine"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/internal/formats/sample"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/pgn"
)

// maxFinds is how many of a run's finds the journal keeps for the report.
const maxFinds = 2000

// minable is the inputs that hold games.
type minable struct {
	inputs []string
	count  int // that pass the filters, as far as the rounds will read
}

func (r *run) findGames(ctx context.Context) (games minable, err error) {
	o, inputs := &r.options, r.options.Inputs
	if o.Rounds == 0 {
		return games, nil
	}
	if len(inputs) == 0 {
		inputs = []string{input.Stdin}
	}
	reading := formats.Options(o.Build.Reading)
	var sources []input.Source
	for _, path := range inputs {
		listed, err := feed.NewFinder(reading, bytes.NewReader(sample.PGN), nil).WithContext(ctx).List([]string{path})
		if err != nil {
			return games, err
		}
		listed = slices.DeleteFunc(listed, func(s input.Source) bool { return !feed.HoldsGames(s) })
		if len(listed) > 0 {
			games.inputs, sources = append(games.inputs, path), append(sources, listed...)
		}
	}
	filters := o.Mine.Filters
	wanted := min(o.Rounds, math.MaxInt/o.Games) * o.Games
	filters.MaxGames = min(cmp.Or(filters.MaxGames, wanted), wanted)
	passes, err := filter.New(filters, o.Mine.Seed)
	if err != nil || len(sources) == 0 {
		return games, err
	}
	summary, err := feed.Games(ctx, feed.Whole(sources), feed.Options{Threads: 1, NoLabels: true, Filter: passes, Scores: reading}, func(int, *pgn.Game) error { return nil })
	games.count = int(summary.Kept)
	return games, err
}

// mine takes the next games in each round. After the last it begins again, and a new seed picks other positions.
func (r *run) mine(ctx context.Context, round int, games minable) error {
	if err := r.prepareMining(); err != nil {
		return err
	}
	o, size := r.options.mining(r.result.Folder), min(r.options.Games, games.count)
	slice := (round - 1) % ((games.count + size - 1) / size)
	o.Reading = r.options.Build.Reading
	o.Inputs, o.SkipGames, o.Filters.MaxGames = games.inputs, int64(slice*size), min((slice+1)*size, games.count)
	o.Seed += uint64(round)
	o.Stdin = bytes.NewReader(sample.PGN) // Validate has refused a real pipe
	o.WorkDir = r.work.Dir
	var finished mined
	o.Kept = func(f *mine.Find) {
		if r.done.finds+len(finished.Finds) < maxFinds {
			finished.Finds = append(finished.Finds, saveFind(f))
		}
	}
	r.notef("round %d: mining with %s", round, o.Engines.Limits)
	var err error
	finished.Summary, err = mine.Mine(ctx, o)
	if err != nil {
		return err
	}
	rows, err := r.countRows()
	if err != nil {
		return err
	}
	finished.Summary.Rows = rows - r.done.mining.Rows // an earlier attempt may have added them
	if r.options.OnMined != nil {
		r.options.OnMined(finished.Summary)
	}
	return r.record(&step{Mined: &finished})
}

// prepareMining records the number of rows and the size of the EPD file before a round mines. On
// resuming, it truncates the file to that size. The miner writes its records again, and adds no row
// twice.
func (r *run) prepareMining() error {
	var now mining
	if info, err := os.Stat(r.result.findsPath()); err == nil {
		now.FindsBytes = info.Size()
	}
	if before := r.done.mining; before != nil {
		if now.FindsBytes <= before.FindsBytes {
			return nil
		}
		return os.Truncate(r.result.findsPath(), before.FindsBytes)
	}
	var err error
	now.Rows, err = r.countRows()
	if err != nil {
		return err
	}
	return r.record(&step{Mining: &now})
}

func (r *run) countRows() (int64, error) {
	data, err := dataset.Open(r.result.DatasetPath())
	if err != nil {
		return 0, err
	}
	return data.Rows[dataset.Train] + data.Rows[dataset.Val] + data.Rows[dataset.Test], nil
}
