package stage

import (
	"context"
	"fmt"
)

// A Job is the work that a plan describes: phases of tasks, and then a commit.
type Job interface {
	// Phase returns phase n, from 0, or nil if there are no more. It is called
	// only when the earlier phases are finished, so it may read their receipts.
	Phase(n int) (*Phase, error)
	// Commit puts the output in place and returns a result for JSON. It must
	// succeed when called again after it was killed, however late.
	Commit(ctx context.Context) (result any, err error)
}

// A Phase is tasks that do not depend on each other.
type Phase struct {
	Name  string
	Tasks int
	// Run does a task and returns its receipt, a value for JSON.
	Run func(ctx context.Context, task int, r Resources) (receipt any, err error)

	// AtOnce, if set, says how many tasks should share one process's resources.
	// Otherwise they run one at a time.
	AtOnce func(r Resources) int
	// Activity names the phase in progress reports, as in "writing (rows)", and
	// Size gives a task's amount in that unit. Both may be left out.
	Activity string
	Size     func(task int) int64
	// Resumes says that a task's first Advance reports the work of earlier attempts.
	// Progress starts from there, so that it does not count as speed.
	Resumes bool
}

// Resources are what a task may use. They never change its result.
type Resources struct {
	Threads int
	Memory  int64
	// Advance reports that a further part of the task's Size is done.
	Advance func(amount int64)
	// Release hands the threads and the memory to the next task. After it, this task may
	// only wait for the disk.
	Release func()
}

// Progress is told how far a phase is.
type Progress = func(stage string, done, total int64)

var kinds = map[string]func(*Work) (Job, error){}

// Register says how to make the job for a kind of plan. Call it from init.
func Register(kind string, open func(*Work) (Job, error)) { kinds[kind] = open }

// Job returns the job that the plan stands for.
func (w *Work) Job() (Job, error) {
	open, ok := kinds[w.Kind]
	if !ok {
		return nil, fmt.Errorf("%s holds a plan of the unknown kind %q", w.Dir, w.Kind)
	}
	return open(w)
}
