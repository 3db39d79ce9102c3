package mine

import (
	"context"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/internal/engine/crew"
	"github.com/chessmill/chessmill/internal/engine/searcher"
)

func init() { crew.Of = func(engines any) crew.Crew { return lent{engines.(*Engines)} } }

// lent is Engines as the puzzle finder uses them.
type lent struct{ *Engines }

func (e lent) Check() error { return e.check() }

func (e lent) Start(ctx context.Context, lines int) (searcher.Pool, *dataset.Labeller, error) {
	pool, err := e.start(ctx, lines, orSilent(nil))
	if err != nil {
		return nil, nil, err
	}
	return pool, e.labeller(pool[0]), nil
}

func (e lent) Pin(ctx context.Context, lines int) ([]string, error) {
	_, err := e.plan(ctx, lines, 1, 0)
	return e.files(), err
}
