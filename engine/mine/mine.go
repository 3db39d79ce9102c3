package mine

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/chessmill/chessmill/engine/searchjob"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

// Mine mines the games. Records are appended to the files as they are found, and
// rows to the dataset at the end, all or none. If Mine fails or is killed, a
// call with the same options goes on where it stopped.
func Mine(ctx context.Context, options Options) (Summary, error) {
	e, err := newExaminer(&options)
	if err != nil {
		return Summary{}, err
	}
	j := &job{Options: &options, examiner: e}
	if j.games, err = newReader(ctx, &options, e.filter); err != nil {
		return Summary{}, err
	}
	if err := options.checkOutputs(ctx); err != nil {
		return Summary{}, err
	}
	if err := j.StartLocal(ctx, options.engines(), e.log); err != nil {
		return Summary{}, err
	}
	defer j.Pool.Close()
	name := j.Labeller.Engine
	e.log.Info("settings", "engine", name, "workers", len(j.Pool), "limits", e.Engines.Limits,
		"options", j.Labeller.Options, "mintime", e.MinTime,
		"rules", fmt.Sprintf("%+v", e.Rules), "screen", fmt.Sprintf("%+v", e.Screen))
	if j.positions, err = j.games.countPositions(ctx); err != nil {
		return Summary{}, err
	}
	if err := j.Begin(kind, filepath.Join(options.WorkDir, kind), e.identity(name)...); err != nil {
		return Summary{}, err
	}
	return searchjob.Finish[Summary](ctx, j.Work, j, options.Progress)
}

// identity lists all that decides a job's results, but for the games' content,
// which is checked as they are read. The number of workers is no part of it.
func (e *examiner) identity(engine string) []any {
	var paths []string
	for _, path := range slices.Concat(e.Inputs, []string{e.Files.EPD, e.Files.Puzzles, e.Files.Dull, e.Dataset}) {
		paths = append(paths, input.Absolute(path))
	}
	network := xxh3.New()
	if e.network != nil {
		_ = e.network.Write(network) // fails only for a network that Predict could not use either
	}
	return []any{
		paths, e.Filters, e.Seed, e.SkipDraws, e.SkipGames, engine, e.Engines.Limits, e.engines().Identity(engine),
		e.MinTime, e.Rules, e.Screen, network.Sum64(), e.Disagree, e.LeadIn, e.KeepAll,
		e.ModelEngine, stage.Digest(e.ModelEngine),
	}
}

// planTasks is [Mine] for [searchjob.PlanTasks].
func planTasks(ctx context.Context, work string, taskSize int64, options Options) error {
	if err := stage.CheckOutputs(work, options.Files.EPD, options.Files.Puzzles, options.Files.Dull, options.Dataset); err != nil {
		return err
	}
	e, err := newExaminer(&options)
	if err != nil {
		return err
	}
	games, err := newReader(ctx, &options, e.filter)
	if err != nil {
		return err
	}
	sources, files, err := searchjob.PlanSources(games.sources)
	if err != nil {
		return err
	}
	p := plan{Options: options, Sources: sources, Names: games.names}
	for _, path := range []*string{&p.Files.EPD, &p.Files.Puzzles, &p.Files.Dull, &p.Dataset, &p.Model} {
		*path = input.Absolute(*path)
	}
	p.ModelEngine = searchjob.AbsoluteProgram(p.ModelEngine)
	if p.Model != "" {
		files = append(files, p.Model)
	}
	if err := p.checkOutputs(ctx); err != nil {
		return err
	}
	positions, err := games.countPositions(ctx)
	if err != nil {
		return err
	}
	if p.Plan, err = p.engines().Plan(ctx, taskSize, positions); err != nil {
		return err
	}
	_, err = stage.Plan(work, kind, slices.Concat(files, p.engines().Files()), p)
	return err
}
