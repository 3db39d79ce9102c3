// Package build writes datasets: from files with Run, from a program's own games
// and positions with a Writer, and from another dataset's shards with a Rewriter.
//
// A build reads its input into compact records sorted by game, drops duplicates
// and deals the rows of the rest into ranges of a hash, and sorts those into
// shards. Each step is a set of repeatable tasks, which Run does in one process
// and "chessmill stage" in many. Tasks pass their output on in files or, if Run has
// the room, in memory. The shards are the same either way, and the dataset changes
// all at once or not at all.
package build

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/chessmill/chessmill/internal/sys/stage"
)

// command is the kind of job that planTasks makes.
const command = "build-dataset"

// workName is the folder, within a dataset's, for the files of a build on one machine.
const workName = ".chessmill-work"

func init() {
	stage.RegisterPlanner(planTasks)
	stage.Register(command, func(w *stage.Work) (stage.Job, error) {
		j := &job{plan: new(plan), work: w}
		return j, w.Load(j.plan)
	})
}

// Run builds a dataset in dir from files, URLs, folders, other datasets, or "-" for
// Options.Stdin. If ctx is cancelled or the process is killed, the same call
// later goes on from the inputs that were finished, or starts over if they are small.
func Run(ctx context.Context, dir string, inputs []string, opts Options) (*Summary, error) {
	sources, err := opts.list(ctx, inputs)
	if err != nil {
		return nil, err
	}
	l, err := startLocal(dir, opts, func(p *plan) error { return p.addSources(ctx, inputs, sources, &opts, 0) })
	if err != nil {
		return nil, err
	}
	return l.finish(ctx)
}

// planTasks prepares the folder work so that "chessmill stage" can do what Run
// would, a task at a time. Plain files are cut into pieces of about pieceSize
// bytes. All workers must see the inputs, work and dir under the same paths,
// and run the binary that made the plan.
func planTasks(ctx context.Context, work, dir string, inputs []string, pieceSize int64, opts Options) error {
	sources, err := opts.list(ctx, inputs)
	if err != nil {
		return err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	if err := stage.CheckOutputs(work, dir); err != nil {
		return err
	}
	if w, err := stage.Open(work); err == nil && (w.Committed() || exists(w.Path(outcomeName))) {
		return checkSameCall(w, dir, inputs, opts)
	}
	f, err := claim(dir, opts.Append, opts.Force)
	if err != nil {
		return err
	}
	defer f.unlock()
	p, err := newPlan(f, &opts)
	if err != nil {
		return err
	}
	if err := p.addSources(ctx, inputs, sources, &opts, max(pieceSize, 1)); err != nil {
		return err
	}
	if p.once {
		return errors.New("a pipe can be read only once, and tasks may be repeated; save the input as a file")
	}
	p.Call = describeCall(dir, inputs, opts)
	if _, err := stage.Plan(work, command, p.files, p); err != nil {
		return err
	}
	return noteReplaced(work, f.current)
}

// checkSameCall lets a job be planned again once its commit has begun, when the
// dataset is no longer what the plan started from.
func checkSameCall(w *stage.Work, dir string, inputs []string, opts Options) error {
	var p plan
	if err := w.Load(&p); err != nil || p.Call != describeCall(dir, inputs, opts) || w.CheckInputs() != nil {
		return fmt.Errorf("%s %w, which is finished; delete the folder or name another", w.Dir, stage.ErrOtherPlan)
	}
	return nil
}

// A local build runs in one process, which holds the dataset's lock throughout.
type local struct {
	job
	opts Options
}

func startLocal(dir string, opts Options, addInput func(*plan) error) (*local, error) {
	f, err := claim(dir, opts.Append, opts.Force)
	if err != nil {
		return nil, err
	}
	l := &local{job: job{folder: f}, opts: opts}
	l.hooks.opts = &l.opts
	l.plan, err = newPlan(f, &opts)
	if err == nil {
		err = addInput(l.plan)
	}
	if err == nil {
		l.store.init(opts.resources().Memory, chunkMemory(l.Form))
		err = l.planWork()
	}
	if err != nil {
		f.unlock()
		return nil, err
	}
	return l, nil
}

// planWork takes up the work that an interrupted build left, if that had the
// same plan, and otherwise starts afresh.
func (l *local) planWork() (err error) {
	l.work, err = stage.Local{Dir: l.folder.path(workName), Kind: command, Inputs: l.files, Settings: l.plan, Once: l.once}.Begin()
	if err == nil && l.work.Resumable() {
		done := len(l.Reads) - len(l.work.Pending(l.readPhase()))
		l.hooks.note(fmt.Sprintf("resuming an interrupted build: %d of %d parts of the input are read already", done, len(l.Reads)))
	}
	return err
}

// Commit implements stage.Job for a process that holds the dataset's lock already.
func (l *local) Commit(ctx context.Context) (any, error) { return l.commit(ctx) }

// finish runs the tasks that are left and commits.
func (l *local) finish(ctx context.Context) (*Summary, error) {
	defer l.folder.unlock()
	summary, err := l.work.Finish(ctx, l, l.opts.resources(), l.opts.Progress)
	if err == nil {
		return summary.(*Summary), nil
	}
	if l.work.Resumable() {
		l.hooks.note("what was finished is kept in " + l.work.Dir + "; the same command goes on from there")
	}
	return nil, err
}

func (l *local) abandon() {
	l.work.Abandon()
	l.folder.unlock()
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
