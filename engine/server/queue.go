package server

import "context"

// A queue runs searches one after another, beside the command loop. A script
// may thus send many at once, and "stop" and "isready" still get through.
type queue struct {
	parent context.Context
	jobs   chan func()
	done   chan struct{}

	// ctx ends with the next "stop".
	ctx    context.Context
	cancel context.CancelFunc

	// These are of the latest job. pondering is nil once the expected move is played.
	cancelLatest context.CancelFunc
	infinite     bool
	pondering    chan struct{}
}

// A job is a search. ponder is nil unless it starts by pondering.
type job func(ctx context.Context, ponder <-chan struct{})

func startQueue(parent context.Context) *queue {
	const waiting = 1024
	q := &queue{parent: parent, jobs: make(chan func(), waiting), done: make(chan struct{})}
	q.ctx, q.cancel = context.WithCancel(parent)
	go func() {
		defer close(q.done)
		for run := range q.jobs {
			run()
		}
	}()
	return q
}

func (q *queue) add(run job, infinite, ponder bool) {
	q.stopUnbounded()
	ctx, cancel := context.WithCancel(q.ctx)
	var pondering chan struct{}
	if ponder {
		pondering = make(chan struct{})
	}
	q.cancelLatest, q.infinite, q.pondering = cancel, infinite, pondering
	q.jobs <- func() {
		defer cancel()
		run(ctx, pondering)
	}
}

// addUninterruptible adds work that "stop" and "quit" do not cut short, since scripts send "quit"
// right after it.
func (q *queue) addUninterruptible(run func(context.Context)) {
	q.add(func(context.Context, <-chan struct{}) { run(q.parent) }, false, false)
}

// stopUnbounded stops the latest job if it would never end by itself.
func (q *queue) stopUnbounded() {
	if q.infinite || q.pondering != nil {
		q.cancelLatest()
	}
}

func (q *queue) ponderHit() {
	if q.pondering != nil {
		close(q.pondering)
		q.pondering = nil
	}
}

// stop makes every job so far answer at once.
func (q *queue) stop() {
	q.cancel()
	q.ctx, q.cancel = context.WithCancel(q.parent)
}

// finish waits for all answers.
func (q *queue) finish() {
	q.stopUnbounded()
	close(q.jobs)
	<-q.done
	q.cancel()
}
