package stage

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/chessmill/chessmill/internal/sys/dirlock"
)

const (
	resultName     = "result.json"
	receiptSuffix  = ".json"
	committingName = "committing"
)

func (w *Work) receiptPath(phase string, task int) string {
	return w.Path(phase, fmt.Sprintf("%06d%s", task, receiptSuffix))
}

// Pending lists the tasks of a phase that are not finished.
func (w *Work) Pending(p *Phase) []int {
	pending := []int{}
	if w.hasReceipt(w.Path(p.Name + receiptSuffix)) {
		return pending
	}
	for task := range p.Tasks {
		if !w.hasReceipt(w.receiptPath(p.Name, task)) {
			pending = append(pending, task)
		}
	}
	return pending
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Receipts returns the receipts of a finished phase, by task.
func Receipts[T any](w *Work, phase string) ([]T, error) {
	var receipts []T
	err := w.readReceipt(w.Path(phase+receiptSuffix), &receipts)
	return receipts, err
}

// gather joins the receipts of a finished phase in one file, so that thousands
// of later tasks need not each read thousands.
func (w *Work) gather(p *Phase) error {
	path := w.Path(p.Name + receiptSuffix)
	if w.hasReceipt(path) {
		return nil
	}
	receipts := make([]json.RawMessage, p.Tasks)
	for task := range receipts {
		if err := w.readReceipt(w.receiptPath(p.Name, task), &receipts[task]); err != nil {
			return err
		}
	}
	return w.writeReceipt(path, receipts)
}

// Status is the state of a phase.
type Status struct {
	Name    string `json:"name"`
	Tasks   int    `json:"tasks"`
	Pending []int  `json:"pending"`

	phase *Phase
}

// Status lists the phases up to the first that has pending tasks. Later ones
// are not known before that is finished.
func (w *Work) Status(job Job) ([]Status, error) {
	all := []Status{}
	for n := 0; !w.Committed(); n++ {
		p, err := job.Phase(n)
		if p == nil || err != nil {
			return all, err
		}
		all = append(all, Status{p.Name, p.Tasks, w.Pending(p), p})
		if len(all[n].Pending) > 0 {
			break
		}
		if err := w.gather(p); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// RunTask runs one task, unless it is finished.
func (w *Work) RunTask(ctx context.Context, job Job, phase string, task int, r Resources, progress Progress) error {
	err := w.findAndRun(ctx, job, phase, task, r, progress)
	if w.Committed() {
		return nil // another process ran the task, and the commit may have deleted its files
	}
	return err
}

func (w *Work) findAndRun(ctx context.Context, job Job, phase string, task int, r Resources, progress Progress) error {
	all, err := w.Status(job)
	if err != nil {
		return err
	}
	var names []string
	for _, s := range all {
		names = append(names, s.Name)
		switch {
		case s.Name != phase:
		case task < 0 || task >= s.Tasks:
			return fmt.Errorf("stage %s has %d tasks, counted from 0, so there is no task %d", phase, s.Tasks, task)
		case slices.Contains(s.Pending, task):
			r.Advance, r.Release = s.phase.meter(progress, 0, s.phase.size(task)), func() {}
			return w.run(ctx, s.phase, task, r)
		default:
			return nil
		}
	}
	return fmt.Errorf("no stage %q can run yet; the stages so far are %s", phase, strings.Join(names, ", "))
}

func (w *Work) run(ctx context.Context, p *Phase, task int, r Resources) error {
	if err := os.MkdirAll(w.Path(p.Name), 0o777); err != nil {
		return err
	}
	receipt, err := p.Run(ctx, task, r)
	if err != nil {
		return err
	}
	return w.Record(p.Name, task, receipt)
}

// Record marks a task as finished.
func (w *Work) Record(phase string, task int, receipt any) error {
	return w.writeReceipt(w.receiptPath(phase, task), receipt)
}

func (p *Phase) size(task int) int64 {
	if p.Size == nil {
		return 1
	}
	return p.Size(task)
}

// meter returns an Advance function that counts on from done.
func (p *Phase) meter(progress Progress, done, total int64) func(int64) {
	if progress == nil {
		return func(int64) {}
	}
	activity := cmp.Or(p.Activity, p.Name)
	if !p.Resumes {
		progress(activity, done, total)
	}
	var mu sync.Mutex // so that progress needs no lock, and never sees done fall
	return func(amount int64) {
		mu.Lock()
		defer mu.Unlock()
		done += amount
		progress(activity, done, total)
	}
}

// RunAll runs every pending task of every phase in this process.
func (w *Work) RunAll(ctx context.Context, job Job, r Resources, progress Progress) error {
	for {
		all, err := w.Status(job)
		if err != nil || len(all) == 0 || len(all[len(all)-1].Pending) == 0 {
			return err
		}
		if err := w.runPhase(ctx, all[len(all)-1], r, progress); err != nil {
			return err
		}
	}
}

func (w *Work) runPhase(parent context.Context, s Status, r Resources, progress Progress) error {
	p, atOnce := s.phase, 1
	if p.AtOnce != nil {
		atOnce = max(min(p.AtOnce(r), len(s.Pending)), 1)
	}
	var total, left int64
	for task := range p.Tasks {
		total += p.size(task)
	}
	for _, task := range s.Pending {
		left += p.size(task)
	}
	share := Resources{Threads: (r.Threads + atOnce - 1) / atOnce, Memory: r.Memory / int64(atOnce), Advance: p.meter(progress, total-left, total)}

	group, ctx := errgroup.WithContext(parent)
	group.SetLimit(3 * atOnce) // otherwise any number of tasks could be waiting for a slow disk
	working := semaphore.NewWeighted(int64(atOnce))
	for _, task := range s.Pending {
		if working.Acquire(ctx, 1) != nil {
			break
		}
		group.Go(func() error {
			r := share
			r.Release = sync.OnceFunc(func() { working.Release(1) })
			err := w.run(ctx, p, task, r)
			if err == nil { // after a failure, no further task may begin
				r.Release()
			}
			return err
		})
	}
	return cmp.Or(group.Wait(), parent.Err())
}

// Committing reports whether an attempt at the commit has begun. An output that
// exists may then be the job's own, and may have replaced one of its inputs.
func (w *Work) Committing() bool { return exists(w.Path(committingName)) }

func (w *Work) beginCommit(ctx context.Context, job Job) (result any, err error) {
	if err := os.WriteFile(w.Path(committingName), nil, 0o666); err != nil {
		return nil, err
	}
	return job.Commit(ctx)
}

// Committed reports whether the job has ended.
func (w *Work) Committed() bool { return exists(w.Path(resultName)) }

// Commit ends a job whose tasks are all finished, and returns its result. Only
// that and the plan stay in the folder. A repeated call returns the same.
func (w *Work) Commit(ctx context.Context, job Job) (result json.RawMessage, err error) {
	unlock, err := dirlock.Wait(ctx, w.Dir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if !w.Committed() {
		if err := w.commit(ctx, job); err != nil {
			return nil, err
		}
	}
	_ = w.removeAllBut(planName, resultName, dirlock.Name) // the result is valid even if this fails
	err = readJSON(w.Path(resultName), &result)
	return result, err
}

func (w *Work) commit(ctx context.Context, job Job) error {
	all, err := w.Status(job)
	if err != nil {
		return err
	}
	for _, s := range all {
		if len(s.Pending) > 0 {
			return fmt.Errorf("%d of the %d tasks of stage %s are not finished; run them first", len(s.Pending), s.Tasks, s.Name)
		}
	}
	result, err := w.beginCommit(ctx, job)
	if err != nil {
		return err
	}
	shown, err := json.Marshal(result) // as --json prints it
	if err != nil {
		return err
	}
	return writeJSON(w.Path(resultName), json.RawMessage(shown))
}
