// Package ordered lets workers run side by side and still deliver in order, so
// that an output does not depend on their number.
package ordered

import (
	"context"
	"errors"
	"io"
	"sync"

	"golang.org/x/sync/errgroup"
)

// A Pool does jobs in parallel, and emits them in the order that they came.
type Pool[Job any] struct {
	Workers int
	// Ahead is how many jobs each worker may run ahead of the oldest one that is
	// not emitted yet. More keeps the workers busy during a slow job.
	Ahead int

	// Next returns the next job, or io.EOF. The workers call it in turn, so a job
	// is done on the thread that made it. iter.Pull makes one of a sequence.
	Next func() (Job, error)
	// Work does a job. worker counts from 0.
	Work func(ctx context.Context, worker int, job Job) error
	// Emit gets the finished jobs one at a time.
	Emit func(Job) error
}

type ticket[Job any] struct {
	job  Job
	done chan struct{}
}

// A queue holds the jobs that are begun and not yet emitted.
type queue[Job any] struct {
	tickets chan ticket[Job]

	mu  sync.Mutex
	end error // what Next ended with
}

// Run returns when all jobs are emitted, or with the first error.
func (p Pool[Job]) Run(ctx context.Context) error {
	workers := max(p.Workers, 1)
	q := &queue[Job]{tickets: make(chan ticket[Job], workers*max(p.Ahead, 1))}
	group, ctx := errgroup.WithContext(ctx)
	for worker := range workers {
		group.Go(func() error { return p.work(ctx, q, worker) })
	}
	group.Go(func() error { return p.emit(ctx, q) })
	return group.Wait()
}

func (p Pool[Job]) work(ctx context.Context, q *queue[Job], worker int) error {
	for {
		t, err := q.take(ctx, p.Next)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := p.Work(ctx, worker, t.job); err != nil {
			return err
		}
		close(t.done)
	}
}

func (q *queue[Job]) take(ctx context.Context, next func() (Job, error)) (t ticket[Job], err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.end != nil {
		return t, q.end
	}
	if err := ctx.Err(); err != nil {
		return t, err
	}
	t.job, q.end = next()
	if q.end != nil {
		close(q.tickets)
		return t, q.end
	}
	t.done = make(chan struct{})
	select {
	case q.tickets <- t:
		return t, nil
	case <-ctx.Done():
		return t, ctx.Err()
	}
}

func (p Pool[Job]) emit(ctx context.Context, q *queue[Job]) error {
	for {
		var t ticket[Job]
		select {
		case t = <-q.tickets:
		case <-ctx.Done():
			return ctx.Err()
		}
		if t.done == nil {
			return nil
		}
		select {
		case <-t.done:
		case <-ctx.Done():
			return ctx.Err()
		}
		if err := p.Emit(t.job); err != nil {
			return err
		}
	}
}
