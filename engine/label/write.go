package label

import (
	"cmp"
	"context"
	"runtime"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
)

func (l *labeller) newRewriter(engine *dataset.Labeller, work string) (*build.Rewriter, error) {
	rewriter, err := build.NewRewriter(l.data, l.Out, work, engine, l.Force)
	return rewriter, cmp.Or(err, rewriter.AddColumns(l.MultiPV, l.WDL))
}

// rewriteShard writes a shard with its labels, which are in the order of their rows.
func rewriteShard(ctx context.Context, rewriter *build.Rewriter, shard int, all []*labels) (dataset.Shard, error) {
	return rewriter.Shard(ctx, shard, runtime.GOMAXPROCS(0), func(chunk dataset.Chunk, batch *dataset.Batch) error {
		for ; len(all) > 0 && all[0].Chunk == chunk; all = all[1:] {
			for i, eval := range all[0].Eval {
				if row := all[0].First + i; eval != board.NoScore {
					batch.Eval[row], batch.EvalSource[row], batch.Best[row] = eval, rewriter.EvalSource(), all[0].Best[i]
					all[0].storeDetail(i, batch, row)
				}
			}
		}
		return nil
	})
}

// recordOut records the present state of Out, so that the commit does not replace what another program
// writes there later.
func (l *labeller) recordOut(work string) error {
	rewriter, err := l.newRewriter(nil, work)
	if err != nil {
		return err
	}
	return rewriter.Begin()
}

// checkOut fails now, not after hours of search, if the copy cannot be put in place.
func (l *labeller) checkOut(engine *dataset.Labeller, work string) error {
	rewriter, err := l.newRewriter(engine, work)
	if err != nil {
		return err
	}
	return rewriter.Check()
}
