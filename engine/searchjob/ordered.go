package searchjob

import (
	"context"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/chessmill/chessmill/engine/searcher"
	"github.com/chessmill/chessmill/internal/sys/ordered"
)

// InOrder has the pool's engines do the jobs that produce sends, and emits them
// in the order they were sent. produce has its own goroutine, so that no engine
// waits for the input to be read. Each engine may run so many jobs ahead of
// the oldest unfinished one, so that a slow search or disk idles none of them.
func InOrder[Job any](ctx context.Context, pool searcher.Pool, ahead int,
	produce func(ctx context.Context, send func(*Job) error) error,
	work func(context.Context, searcher.Searcher, *Job) error,
	emit func(*Job) error,
) error {
	jobs := make(chan *Job, ahead)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(jobs)
		return produce(ctx, func(job *Job) error {
			select {
			case jobs <- job:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	})
	group.Go(func() error {
		return ordered.Pool[*Job]{
			Workers: len(pool), Ahead: ahead, Emit: emit,
			Next: func() (*Job, error) {
				if job, more := <-jobs; more {
					return job, nil
				}
				return nil, io.EOF
			},
			Work: func(ctx context.Context, worker int, job *Job) error { return work(ctx, pool[worker], job) },
		}.Run(ctx)
	})
	return group.Wait()
}

// LookAhead is how many positions or blocks of rows an engine may run ahead in [InOrder].
const LookAhead = 256

// A Draft is a journal's next entry, while results are added to it.
type Draft[Entry any] struct {
	Entry *Entry // nil until there is a result
	Emit  func(*Entry) error
}

// Finish emits the entry, if there is one.
func (d *Draft[Entry]) Finish() error {
	if d.Entry == nil {
		return nil
	}
	done := d.Entry
	d.Entry = nil
	return d.Emit(done)
}
