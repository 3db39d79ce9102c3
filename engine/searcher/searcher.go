// Package searcher is how chessmill asks for searches, whichever engine does
// them: a UCI program, or the built-in engine called directly.
package searcher

import (
	"context"
	"sync"

	"github.com/chessmill/chessmill/engine/server"
	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/internal/sys/ordered"
)

// A Searcher is one engine, which serves one goroutine at a time. The methods
// are documented at [uci.Engine], which is the UCI implementation.
type Searcher interface {
	Search(context.Context, uci.Request) (uci.Result, error)
	Name() string
	HasOption(name string) bool
	Settings() []uci.Option
	Stats() uci.Stats
	Close()
}

// A Queuer is a Searcher that can be sent many requests at once, as [uci.Engine] can.
type Queuer interface {
	SearchAll(context.Context, []uci.Request) ([]uci.Result, error)
}

// Config says which engine to start. Without Program or Serve it is the built-in
// one, to which Defaults and Options apply, but not Args, Timeout or Log.
type Config struct {
	uci.Config
	BuiltIn server.Options
	// Static makes the built-in engine answer with its evaluation, and search nothing.
	Static bool
}

// Start starts an engine and sets its options.
func Start(ctx context.Context, config Config) (Searcher, error) {
	if config.Program == "" && config.Serve == nil {
		return startDirect(config)
	}
	engine, err := uci.Start(ctx, config.Config)
	if err != nil {
		return nil, err
	}
	return engine, nil
}

// A Pool is several searchers of one configuration, to be used side by side.
type Pool []Searcher

// StartPool starts n searchers at once.
func StartPool(ctx context.Context, config Config, n int) (Pool, error) {
	if err := checkPool(config, n); err != nil {
		return nil, err
	}
	pool, err := ordered.StartWorkers(ctx, n, func(ctx context.Context) (Searcher, error) { return Start(ctx, config) })
	if err != nil {
		Pool(pool).Close()
		return nil, err
	}
	return pool, nil
}

// Close ends every searcher, all at once, since a program may be slow to quit.
func (p Pool) Close() {
	var closing sync.WaitGroup
	for _, s := range p {
		if s != nil {
			closing.Go(s.Close)
		}
	}
	closing.Wait()
}

// Stats sums the work of the searchers, which must be at rest.
func (p Pool) Stats() (sum uci.Stats) {
	for _, s := range p {
		stats := s.Stats()
		sum.Searches += stats.Searches
		sum.Nodes += stats.Nodes
		sum.Restarts += stats.Restarts
		sum.Busy += stats.Busy
		sum.CPU += stats.CPU
	}
	return sum
}
