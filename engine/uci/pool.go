package uci

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/chessmill/chessmill/internal/sys/ordered"
)

// Pool is several engines of one configuration, to be used side by side.
type Pool []*Engine

// StartPool starts n engines at once.
func StartPool(ctx context.Context, config Config, n int) (Pool, error) {
	pool, err := ordered.StartWorkers(ctx, n, func(ctx context.Context) (*Engine, error) { return Start(ctx, config) })
	if err != nil {
		Pool(pool).Close()
		return nil, err
	}
	return pool, nil
}

// Run calls work once for each engine, each in a goroutine of its own, and
// waits for them all. The first error cancels the others and is returned.
func (p Pool) Run(ctx context.Context, work func(context.Context, *Engine) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, e := range p {
		group.Go(func() error { return work(ctx, e) })
	}
	return group.Wait()
}

// Close ends every engine.
func (p Pool) Close() {
	_ = p.Run(context.Background(), func(_ context.Context, e *Engine) error {
		if e != nil {
			e.Close()
		}
		return nil
	})
}

// Stats sums the work of the engines, which must be at rest.
func (p Pool) Stats() (sum Stats) {
	for _, e := range p {
		sum.Searches += e.stats.Searches
		sum.Nodes += e.stats.Nodes
		sum.Restarts += e.stats.Restarts
		sum.Busy += e.stats.Busy
		sum.CPU += e.stats.CPU
	}
	return sum
}

// Retry calls search, and once more if it fails with a [*Fault]: the engine is
// then a new one, so a second fault is likely the position's doing.
func Retry(search func() error) error {
	err := search()
	if _, faulty := errors.AsType[*Fault](err); faulty {
		return search()
	}
	return err
}
