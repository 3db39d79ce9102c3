package searchjob

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/chessmill/chessmill/internal/sys/stage"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/engine/searcher"
	"github.com/chessmill/chessmill/internal/sys/input"
)

// NodesPerTask is about half a minute of one core.
const NodesPerTask = 20_000_000

// Plan is the part of a job's plan that concerns the search tasks.
type Plan struct {
	// Labeller is the engine, which every task must find the same.
	Labeller *dataset.Labeller
	// TaskSize is the positions or games that a task searches. It is 0 in a
	// local job, where one task searches them all.
	TaskSize int64
}

// Local reports whether the job runs in this process alone.
func (p Plan) Local() bool { return p.TaskSize == 0 }

// Plan checks the engine, makes its paths valid in any folder, and chooses a
// task size if none is given: NodesPerTask, but less for a small job and more
// for a huge one. positions is 0 if it is unknown.
func (e Engines) Plan(ctx context.Context, taskSize, positions int64) (Plan, error) {
	const nodesToStartASearch, minTasks, maxTasks = 100, 16, 20_000
	if taskSize <= 0 {
		taskSize = NodesPerTask / (e.NodesEach() + nodesToStartASearch)
		if positions > 0 {
			taskSize = max(min(taskSize, positions/minTasks), positions/maxTasks)
		}
	}
	e.Program, e.Weights, e.Options = AbsoluteProgram(e.Program), input.Absolute(e.Weights), slices.Clone(e.Options)
	for i, option := range e.Options {
		if searcher.NamesNetwork(option) {
			e.Options[i].Value = input.Absolute(option.Value)
		}
	}
	labeller, err := e.Describe(ctx)
	return Plan{labeller, max(taskSize, 1)}, err
}

// AbsoluteProgram leaves a bare name for each machine to find on its PATH.
func AbsoluteProgram(program string) string {
	if filepath.Base(program) == program {
		return program
	}
	return input.Absolute(program)
}

// PlanSources returns the sources as a task finds them from any folder, and
// the files among them, which must not change while the plan lasts.
func PlanSources(sources []input.Source) (planned []input.Source, files []string, err error) {
	for _, source := range sources {
		if err := source.CheckStorable(); err != nil {
			return nil, nil, err
		}
		if source.Remote == nil {
			if info, err := os.Stat(source.Path); source.IsPipe() || err != nil || !info.Mode().IsRegular() {
				return nil, nil, errors.New("a pipe can be read only once, and tasks may be repeated; save the input as a file")
			}
			source.Path = input.Absolute(source.Path)
			files = append(files, source.Path)
		}
		planned = append(planned, source)
	}
	return planned, files, nil
}

// Register says how a kind of job is planned from its options, and opened from
// its plan. Call it from init.
func Register[Options any](kind string, plan func(ctx context.Context, work string, taskSize int64, options Options) error, open func(*stage.Work) (stage.Job, error)) {
	stage.RegisterPlanner(func(ctx context.Context, work, _ string, _ []string, taskSize int64, options Options) error {
		return plan(ctx, work, taskSize, options)
	})
	stage.Register(kind, open)
}

// PlanTasks prepares the folder work so that "chessmill stage" can do the job
// that options describe, a task at a time. A task searches about taskSize positions,
// rows or games; 0 chooses a size. The functions and the logger in options are not used.
func PlanTasks[Options any](ctx context.Context, work string, taskSize int64, options Options) error {
	return stage.PlanTasks(ctx, work, "", nil, taskSize, options)
}
