package mine

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/internal/engine/searcher"
	"github.com/chessmill/chessmill/internal/sys/logfile"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

// What the jobs of mining and labelling share.

const (
	phaseRead   = "read"
	phaseSearch = "search"
	phaseWrite  = "write"
)

// searchPlan is the part of a plan that concerns the search tasks.
type searchPlan struct {
	// Labeller is the engine, which every task must find the same.
	Labeller *dataset.Labeller
	// TaskSize is the positions that a task searches. It is 0 in a local job,
	// where one task searches them all.
	TaskSize int64
}

// searchJob runs search tasks.
type searchJob struct {
	searchPlan
	work *stage.Work
	pool searcher.Pool // of a local job; on a cluster each task starts its own
}

// searchReceipt is what a search task leaves beside its journal.
type searchReceipt struct {
	Engine  EngineUse
	Resumed int64          // the positions that an earlier attempt had searched
	Games   dataset.Counts // if the task read the input itself
}

func (j *searchJob) local() bool { return j.TaskSize == 0 }

// startLocal starts the engines of a local job. The caller closes j.pool.
func (j *searchJob) startLocal(ctx context.Context, engines *Engines, lines int, log *slog.Logger) (err error) {
	j.pool, err = engines.start(ctx, lines, log)
	if err == nil {
		j.Labeller = engines.labeller(j.pool[0])
	}
	return err
}

// begin plans or resumes a local job. settings are all that decides its results.
func (j *searchJob) begin(kind, prefix string, settings ...any) error {
	dir, err := stage.ResumeDir(prefix, settings)
	if err == nil {
		j.work, err = stage.Local{Dir: dir, Kind: kind, Settings: settings, Journaled: true}.Begin()
	}
	return err
}

// finish runs a local job to its end.
func finish[Summary any](ctx context.Context, work *stage.Work, job stage.Job, progress stage.Progress) (summary Summary, err error) {
	result, err := work.Finish(ctx, job, stage.Resources{}, progress)
	if err != nil {
		return summary, err
	}
	return result.(Summary), nil
}

// plan checks the engine, makes its paths valid in any folder, and chooses a
// task size if none is given: about half a minute of one core, but smaller for
// a small job and larger for a huge one. positions is 0 if it is unknown.
func (e *Engines) plan(ctx context.Context, lines int, taskSize, positions int64) (searchPlan, error) {
	const nodesPerTask, nodesToStartASearch, minTasks, maxTasks = 20_000_000, 100, 16, 20_000
	if taskSize <= 0 {
		taskSize = nodesPerTask / (e.nodesEach() + nodesToStartASearch)
		if positions > 0 {
			taskSize = max(min(taskSize, positions/minTasks), positions/maxTasks)
		}
	}
	e.Program, e.Weights, e.Options = absoluteProgram(e.Program), absolute(e.Weights), slices.Clone(e.Options)
	for i, option := range e.Options {
		if namesNetwork(option) {
			e.Options[i].Value = absolute(option.Value)
		}
	}
	labeller, err := e.describe(ctx, lines)
	return searchPlan{labeller, max(taskSize, 1)}, err
}

// absoluteProgram leaves a bare name for each machine to find on its PATH.
func absoluteProgram(program string) string {
	if filepath.Base(program) == program {
		return program
	}
	return absolute(program)
}

// files returns those of the engine's that must not change while a plan lasts.
func (e *Engines) files() (paths []string) {
	for _, network := range e.networks() {
		paths = append(paths, network.Value)
	}
	return paths
}

// withEngines gives search the engines for one task, and ends them afterwards.
func (j *searchJob) withEngines(ctx context.Context, engines Engines, lines int, r stage.Resources, search func(searcher.Pool) error) (use EngineUse, err error) {
	pool := j.pool
	if pool == nil {
		if engines.Workers == 0 {
			engines.Workers = max(r.Threads/engines.threads(), 1)
		}
		if pool, err = engines.start(ctx, lines, orSilent(nil)); err != nil {
			return use, err
		}
	}
	if name := pool[0].Name(); name != j.Labeller.Engine {
		pool.Close()
		return use, fmt.Errorf("the plan was made with %s, but this machine has %s; install the same engine everywhere", j.Labeller.Engine, name)
	}
	began := time.Now()
	err = search(pool)
	return closePool(pool, time.Since(began).Seconds()), err
}

// taskLog shows an engine's faults on standard error, which a scheduler keeps for each task.
func taskLog() *slog.Logger { return slog.New(logfile.Handler(os.Stderr, slog.LevelError)) }

// searchTotal adds up the search tasks. Several count as if one engine had done them all.
func (j *searchJob) searchTotal() (searchReceipt, error) {
	tasks, err := stage.Receipts[searchReceipt](j.work, phaseSearch)
	if len(tasks) == 1 {
		return tasks[0], err
	}
	total, busy := EngineUse{Name: j.Labeller.Engine, Workers: 1}, 0.0
	for _, task := range tasks {
		use := task.Engine
		seconds := use.Seconds * float64(use.Workers)
		total.Searches += use.Searches
		total.Nodes += use.Nodes
		total.Restarts += use.Restarts
		total.CPUSeconds += use.CPUSeconds
		total.Seconds += seconds
		busy += use.BusyShare * seconds
	}
	total.BusyShare = busy / max(total.Seconds, 1e-9)
	return searchReceipt{Engine: total}, err
}
