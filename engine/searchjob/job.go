// Package searchjob is what mining, labelling and the puzzle finder share: they
// start engines, search in tasks, and record which engine did it.
package searchjob

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/chessmill/chessmill/internal/sys/logfile"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/engine/searcher"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

// PhaseSearch is the phase whose tasks leave a [Receipt].
const PhaseSearch = "search"

// Job is the part of a stage.Job that runs search tasks.
type Job struct {
	Plan
	Work *stage.Work
	Pool searcher.Pool // of a local job; on a cluster each task starts its own
}

// Receipt is what a search task leaves beside its journal.
type Receipt struct {
	Engine  Use
	Resumed int64          // the positions or games that an earlier attempt had searched
	Games   dataset.Counts // if the task read the input itself
}

// StartLocal starts the engines of a local job. The caller closes j.Pool.
func (j *Job) StartLocal(ctx context.Context, engines Engines, log *slog.Logger) (err error) {
	j.Pool, err = engines.Start(ctx, log)
	if err == nil {
		j.Labeller = engines.labeller(j.Pool[0])
	}
	return err
}

// Begin plans or resumes a local job. settings are all that decides its results.
func (j *Job) Begin(kind, prefix string, settings ...any) error {
	dir, err := stage.ResumeDir(prefix, settings)
	if err == nil {
		j.Work, err = stage.Local{Dir: dir, Kind: kind, Settings: settings, Journaled: true}.Begin()
	}
	return err
}

// Finish runs a local job to its end.
func Finish[Summary any](ctx context.Context, work *stage.Work, job stage.Job, progress stage.Progress) (summary Summary, err error) {
	result, err := work.Finish(ctx, job, stage.Resources{}, progress)
	if err != nil {
		return summary, err
	}
	return result.(Summary), nil
}

// WithEngines gives search the engines for one task, and ends them afterwards.
func (j *Job) WithEngines(ctx context.Context, engines Engines, r stage.Resources, search func(searcher.Pool) error) (use Use, err error) {
	pool := j.Pool
	if pool == nil {
		if engines.Workers == 0 {
			engines = engines.WithWorkers(max(r.Threads/engines.threads(), 1))
		}
		if pool, err = engines.Start(ctx, nil); err != nil {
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

// Total adds up the search tasks.
func (j *Job) Total() (Receipt, error) {
	tasks, err := stage.Receipts[Receipt](j.Work, PhaseSearch)
	if len(tasks) == 1 {
		return tasks[0], err
	}
	return Receipt{Engine: sum(j.Labeller.Engine, tasks)}, err
}

// TaskLog shows an engine's faults on standard error, which a scheduler keeps for each task.
func TaskLog() *slog.Logger { return slog.New(logfile.Handler(os.Stderr, slog.LevelError)) }

// OrSilent returns log, or if that is nil, a logger that discards everything.
func OrSilent(log *slog.Logger) *slog.Logger {
	if log == nil {
		return slog.New(slog.DiscardHandler)
	}
	return log
}
