package puzzler

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/chessmill/chessmill/engine/searchjob"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

// Find finds the puzzles and writes the outputs. If it fails or is killed, a
// call with the same options goes on where it stopped.
func Find(ctx context.Context, options Options) (Summary, error) {
	j, err := prepare(ctx, options)
	if err != nil {
		return Summary{}, err
	}
	defer j.Pool.Close()
	if j.games, err = j.countGames(ctx); err != nil {
		return Summary{}, err
	}
	// The games' content is left out of the job's identity, and checked as they are read.
	err = j.Begin(kind, filepath.Join(j.WorkDir, kind), input.RedactAll(j.Inputs), j.names, j.CSV.Path, j.Reading, j.Filters, j.MinMoves, j.Labeller, j.Scale)
	if err != nil {
		return Summary{}, err
	}
	if !j.Work.Committing() {
		if err := j.checkOutputs(ctx); err != nil {
			j.Work.Close()
			return Summary{}, err
		}
	}
	return searchjob.Finish[Summary](ctx, j.Work, j, j.Progress)
}

// planTasks is [Find] for [searchjob.PlanTasks].
func planTasks(ctx context.Context, work string, taskSize int64, options Options) error {
	if err := stage.CheckOutputs(work, options.CSV.Path, options.PGN.Path, options.Dataset); err != nil {
		return err
	}
	workers := options.Engines.Workers
	options.Engines.Workers = 1
	j, err := prepare(ctx, options)
	if err != nil {
		return err
	}
	j.Pool.Close()
	if err := j.checkOutputs(ctx); err != nil {
		return err
	}
	const searchesPerGame = 4
	taskSize = cmp.Or(taskSize, max(searchjob.NodesPerTask/searchesPerGame/cmp.Or(j.Engines.Limits.Nodes, DefaultNodes), 1))
	p := plan{Options: j.Options, Names: j.names}
	p.Engines.Workers, p.Engines.Warn = workers, nil
	if p.Plan, err = p.engines().Plan(ctx, taskSize, 0); err != nil {
		return err
	}
	var files []string
	if p.Sources, files, err = searchjob.PlanSources(j.sources); err != nil {
		return err
	}
	for _, path := range []*string{&p.CSV.Path, &p.PGN.Path, &p.Dataset} {
		if *path != "" {
			if *path, err = filepath.Abs(*path); err != nil {
				return err
			}
		}
	}
	// The plan leaves out Inputs, since a URL may hold a password. The tasks need only Sources.
	p.Inputs, p.CSV.Inputs, p.PGN.Inputs = nil, nil, nil
	_, err = stage.Plan(work, kind, append(files, p.Engines.Files()...), p)
	return err
}

// prepare checks the options and the inputs, and starts the engines. The caller closes j.Pool.
func prepare(ctx context.Context, options Options) (j *job, err error) {
	j = &job{Options: options}
	if err := j.Validate(); err != nil {
		return nil, err
	}
	if err := j.listSources(ctx); err != nil {
		return nil, err
	}
	if err := j.StartLocal(ctx, j.engines(), nil); err != nil || j.Scale != 0 {
		return j, err
	}
	if j.Scale, err = measureScale(ctx, j.Pool[0], j.Engines.Limits); err != nil {
		j.Pool.Close()
		return nil, err
	}
	if j.Scale == 0 {
		j.Scale = 1
		j.Warn("the engine does not see that a lead in material wins, so its centipawns are taken as they are; --engine-scale sets a factor")
	}
	return j, nil
}
