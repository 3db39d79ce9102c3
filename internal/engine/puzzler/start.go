package puzzler

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/chessmill/chessmill/internal/engine/crew"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

// Find finds the puzzles and writes the outputs. If it fails or is killed, a
// call with the same options goes on where it stopped.
func Find(ctx context.Context, options Options) (Summary, error) {
	j, err := prepare(ctx, options)
	if err != nil {
		return Summary{}, err
	}
	defer j.pool.Close()
	if j.games, err = j.countGames(ctx); err != nil {
		return Summary{}, err
	}
	// The games' content is no part of this: it is checked as they are read.
	identity := []any{j.Names, j.CSV.Path, j.Reading, j.Filters, j.MinMoves, j.Labeller, j.Scale}
	dir, err := stage.ResumeDir(filepath.Join(j.WorkDir, kind), identity)
	if err == nil {
		j.work, err = stage.Local{Dir: dir, Kind: kind, Settings: identity, Journaled: true}.Begin()
	}
	if err != nil {
		return Summary{}, err
	}
	summary, err := j.work.Finish(ctx, j, stage.Resources{}, j.Progress)
	if err != nil {
		return Summary{}, err
	}
	return summary.(Summary), nil
}

// Plan prepares the folder work so that "chessmill stage" can do what [Find]
// would, in tasks of taskSize games; 0 leaves the choice to Plan.
func Plan(ctx context.Context, work string, taskSize int64, options Options) error {
	if err := stage.CheckOutputs(work, options.CSV.Path, options.PGN.Path, options.Dataset); err != nil {
		return err
	}
	workers := options.Engines.Workers
	options.Engines.Workers = 1
	j, err := prepare(ctx, options)
	if err != nil {
		return err
	}
	j.pool.Close()
	const nodesPerTask, searchesPerGame = 20_000_000, 4 // about half a minute of one core
	j.TaskSize = cmp.Or(taskSize, max(nodesPerTask/searchesPerGame/cmp.Or(j.Engines.Limits.Nodes, DefaultNodes), 1))
	j.Engines.Workers, j.Engines.Warn = workers, nil
	files, err := crew.Of(&j.Engines).Pin(ctx, lines)
	if err != nil {
		return err
	}
	paths := []*string{&j.CSV.Path, &j.PGN.Path, &j.Dataset}
	var inputs []string
	for i := range j.Sources {
		source := &j.Sources[i]
		if err := source.CheckStorable(); err != nil {
			return err
		}
		if source.IsPipe() {
			return errors.New("a pipe can be read only once, and tasks may be repeated; save the input as a file")
		}
		if source.IsFile() {
			if source.Path, err = filepath.Abs(source.Path); err != nil {
				return err
			}
			inputs = append(inputs, source.Path)
		}
	}
	for _, path := range paths {
		if *path != "" {
			if *path, err = filepath.Abs(*path); err != nil {
				return err
			}
		}
	}
	// An address may hold a password, and the tasks need only Sources.
	j.Inputs, j.CSV.Inputs, j.PGN.Inputs = nil, nil, nil
	_, err = stage.Plan(work, kind, slices.Concat(inputs, files), j.plan)
	return err
}

// prepare checks all that can be checked early, and starts the engines. The caller closes j.pool.
func prepare(ctx context.Context, options Options) (j *job, err error) {
	j = &job{plan: plan{Options: options}}
	if err := j.Validate(); err != nil {
		return nil, err
	}
	if err := j.checkOutputs(ctx); err != nil {
		return nil, err
	}
	if err := j.listSources(ctx); err != nil {
		return nil, err
	}
	if j.pool, j.Labeller, err = crew.Of(&j.Engines).Start(ctx, lines); err != nil || j.Scale != 0 {
		return j, err
	}
	if j.Scale, err = measureScale(ctx, j.pool[0], j.Engines.Limits); err != nil {
		j.pool.Close()
		return nil, err
	}
	if j.Scale == 0 {
		j.Scale = 1
		j.Warn("the engine does not see that a lead in material wins, so its centipawns are taken as they are; --engine-scale sets a factor")
	}
	return j, nil
}
