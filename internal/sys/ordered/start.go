package ordered

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/chessmill/chessmill/internal/sys/limit"
)

// StartWorkers calls start n times at once. With an error, it still returns the
// workers that have started, for the caller to end; the others are zero.
func StartWorkers[W any](ctx context.Context, n int, start func(context.Context) (W, error)) ([]W, error) {
	if n < 1 {
		return nil, fmt.Errorf("a pool needs at least one worker, not %d", n)
	}
	if err := limit.CheckThreads("workers", n); err != nil {
		return nil, err
	}
	workers := make([]W, n)
	group, ctx := errgroup.WithContext(ctx)
	for i := range workers {
		group.Go(func() (err error) {
			workers[i], err = start(ctx)
			return err
		})
	}
	return workers, group.Wait()
}
