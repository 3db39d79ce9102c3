package feed

import (
	"context"
	"sync/atomic"

	"github.com/chessmill/chessmill/internal/sys/ordered"
)

// A limit shares out --max-games among the chunks, in input order.
type limit struct {
	most    int // 0 for no limit
	order   ordered.Turnstile
	taken   int64
	reached atomic.Bool
	piece   int // the piece in which the limit was reached

	// wanted is cancelled when the limit is reached, which stops a download that is under
	// way.
	wanted context.Context
	enough context.CancelFunc
}

// claim counts a chunk's games towards the limit, and returns how many games were
// still wanted before that chunk.
func (l *limit) claim(ctx context.Context, j job, games int64) (int64, error) {
	if err := l.order.Wait(ctx, j.ticket); err != nil {
		return 0, err
	}
	defer l.order.Pass(j.ticket)
	wanted := int64(l.most) - l.taken
	l.taken += games
	if wanted > 0 && games >= wanted {
		l.piece = j.piece
		l.reached.Store(true)
		l.enough()
	}
	return wanted, nil
}
