package feed

import (
	"context"
	"sync"
	"sync/atomic"
)

// A turnstile orders threads by their tickets, which count from 0. A thread that
// has nothing to do in order may pass without waiting.
type turnstile struct {
	mu      sync.Mutex
	next    int
	passed  map[int]bool
	waiting map[int]chan struct{}
}

// wait returns once every earlier ticket has passed.
func (t *turnstile) wait(ctx context.Context, ticket int) error {
	t.mu.Lock()
	if t.next == ticket {
		t.mu.Unlock()
		return nil
	}
	if t.waiting == nil {
		t.waiting = map[int]chan struct{}{}
	}
	turn := make(chan struct{})
	t.waiting[ticket] = turn
	t.mu.Unlock()
	select {
	case <-turn:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t *turnstile) pass(ticket int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.passed == nil {
		t.passed = map[int]bool{}
	}
	for t.passed[ticket] = true; t.passed[t.next]; t.next++ {
		delete(t.passed, t.next)
	}
	if turn, ok := t.waiting[t.next]; ok {
		delete(t.waiting, t.next)
		close(turn)
	}
}

// A limit shares out --max-games among the chunks, in input order.
type limit struct {
	most    int // 0 for no limit
	order   turnstile
	taken   int64
	reached atomic.Bool
	piece   int // in which it was reached
}

// claim takes a chunk's games into account, and returns how many were still
// wanted before it.
func (l *limit) claim(ctx context.Context, j job, games int64) (int64, error) {
	if err := l.order.wait(ctx, j.ticket); err != nil {
		return 0, err
	}
	defer l.order.pass(j.ticket)
	wanted := int64(l.most) - l.taken
	if l.taken += games; wanted > 0 && games >= wanted {
		l.piece = j.piece
		l.reached.Store(true)
	}
	return wanted, nil
}
