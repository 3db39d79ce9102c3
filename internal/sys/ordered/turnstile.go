package ordered

import (
	"context"
	"sync"
)

// A Turnstile orders threads by their tickets, which count from 0. A thread that
// has nothing to do in order may pass without waiting. The zero value is ready.
type Turnstile struct {
	mu      sync.Mutex
	next    int
	passed  map[int]bool
	waiting map[int]chan struct{}
}

// Wait returns once every earlier ticket has passed.
func (t *Turnstile) Wait(ctx context.Context, ticket int) error {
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

// Pass marks a ticket as done, whether or not its turn has come.
func (t *Turnstile) Pass(ticket int) {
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
