package mine

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/chessmill/chessmill/engine/uci"
)

// lookAhead is how many jobs each engine may run ahead of the oldest
// unfinished one, so that a slow search or a slow disk idles none of them.
const lookAhead = 256

// inOrder has the pool's engines do the jobs that produce sends, and hands each
// job to consume once it is done, in the order they were sent. The output
// therefore does not depend on the number of engines.
func inOrder[Job any](ctx context.Context, pool uci.Pool,
	produce func(ctx context.Context, send func(*Job) error) error,
	work func(context.Context, *uci.Engine, *Job) error,
	consume func(*Job) error,
) error {
	type ticket struct {
		job  *Job
		done chan struct{}
	}
	order := make(chan ticket, lookAhead*len(pool))
	todo := make(chan ticket, cap(order)+1) // never full before order is
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(order)
		defer close(todo)
		return produce(ctx, func(job *Job) error {
			t := ticket{job, make(chan struct{})}
			select {
			case order <- t:
				todo <- t
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	})
	group.Go(func() error {
		return pool.Run(ctx, func(ctx context.Context, engine *uci.Engine) error {
			for {
				select {
				case <-ctx.Done():
					return ctx.Err()
				case t, more := <-todo:
					if !more {
						return nil
					}
					if err := work(ctx, engine, t.job); err != nil {
						return err
					}
					close(t.done)
				}
			}
		})
	})
	group.Go(func() error {
		for t := range order {
			select {
			case <-t.done:
			case <-ctx.Done():
				return ctx.Err()
			}
			if err := consume(t.job); err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}
