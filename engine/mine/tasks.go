package mine

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/internal/sys/atomicfile"
	"github.com/chessmill/chessmill/internal/sys/logfile"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

// What the staged forms of mining and labelling share.

const (
	phaseRead   = "read"
	phaseSearch = "search"
	phaseWrite  = "write"
)

// plannedEngine is the engine of a plan. Every task must find the same one.
type plannedEngine struct {
	Labeller *dataset.Labeller
	// TaskSize is the positions that a task searches.
	TaskSize int64
}

// plan checks the engine, makes its paths valid in any folder, and chooses a
// task size if none is given: about half a minute of one core, but smaller for
// a small job and larger for a huge one. positions is 0 if it is unknown.
func (e *Engines) plan(ctx context.Context, lines int, taskSize, positions int64) (plannedEngine, error) {
	const nodesPerTask, nodesToStartASearch, minTasks, maxTasks = 20_000_000, 100, 16, 20_000
	if taskSize <= 0 {
		taskSize = nodesPerTask / (e.nodesEach() + nodesToStartASearch)
		if positions > 0 {
			taskSize = max(min(taskSize, positions/minTasks), positions/maxTasks)
		}
	}
	if filepath.Base(e.Program) != e.Program {
		e.Program = absolute(e.Program)
	}
	e.Weights = absolute(e.Weights)
	labeller, err := e.meet(ctx, lines)
	return plannedEngine{labeller, max(taskSize, 1)}, err
}

// files returns those of the engine's that must not change while a plan lasts.
func (e *Engines) files() []string {
	if e.Weights == "" {
		return nil
	}
	return []string{e.Weights}
}

// searchTask has search write a task's entries to a file, which appears whole or not at all.
func searchTask[Entry any](ctx context.Context, engines Engines, lines int, planned string, r stage.Resources, path string,
	search func(pool uci.Pool, emit func(*Entry) error) error,
) (EngineUse, error) {
	if engines.Workers == 0 {
		engines.Workers = max(r.Threads/engines.threads(), 1)
	}
	pool, err := engines.start(ctx, lines, orSilent(nil))
	if err != nil {
		return EngineUse{}, err
	}
	defer pool.Close()
	if name := pool[0].Name(); name != planned {
		return EngineUse{}, fmt.Errorf("the plan was made with %s, but this machine has %s; install the same engine everywhere", planned, name)
	}
	began := time.Now()
	err = atomicfile.Write(path, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		return search(pool, func(e *Entry) error { return encoder.Encode(e) })
	})
	return closePool(pool, time.Since(began).Seconds()), err
}

// taskLog shows an engine's faults on standard error, which a scheduler keeps for each task.
func taskLog() *slog.Logger { return slog.New(logfile.Handler(os.Stderr, slog.LevelError)) }

func never() bool { return false }

func taskFile(w *stage.Work, phase string, task int) string {
	return w.Path(phase, fmt.Sprintf("%06d.jsonl", task))
}

// totalUse adds up the search tasks, as if one engine had done them all.
func totalUse(w *stage.Work, name string) (EngineUse, error) {
	tasks, err := stage.Receipts[EngineUse](w, phaseSearch)
	total, busy := EngineUse{Name: name, Workers: 1}, 0.0
	for _, use := range tasks {
		seconds := use.Seconds * float64(use.Workers)
		total.Searches += use.Searches
		total.Nodes += use.Nodes
		total.Restarts += use.Restarts
		total.CPUSeconds += use.CPUSeconds
		total.Seconds += seconds
		busy += use.BusyShare * seconds
	}
	total.BusyShare = busy / max(total.Seconds, 1e-9)
	return total, err
}
