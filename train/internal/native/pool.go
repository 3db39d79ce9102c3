package native

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chessmill/chessmill/internal/kernel"
)

// spinTime is how long a thread polls before it sleeps. A phase can be as short
// as the time it takes to wake a thread.
const spinTime = 200 * time.Microsecond

// A worker is one thread's scratch memory.
type worker struct {
	inputs kernel.Sparse
	rows   []kernel.Row // for gradients on their way to the optimiser

	panelDelta matrix // for fusedUpdates

	// For a perspective network: a panel's gradient, which is zero between tasks, and a part's deltas.
	gradient, delta []kernel.Row
	// The same for two panels in fixed point, and the sums for their output weights.
	pairGradient matrix
	fixedDelta   []kernel.FixedRow
	outSums      [][2]kernel.Row
}

func newWorker() *worker { return &worker{rows: kernel.Aligned[kernel.Row](4 * kernel.Width)} }

// A pool shares tasks between its caller and its helpers. The caller waits only
// for tasks that were begun, so a helper whose core is busy holds nothing up.
type pool struct {
	caller  *worker
	wake    chan struct{} // has room for a signal to each helper
	current atomic.Pointer[job]
	helpers sync.WaitGroup
	close   func()
}

// A job is the tasks of one call of run.
type job struct {
	tasks      int64
	do         func(w *worker, task int)
	next, done atomic.Int64
	finished   chan struct{}
}

func newPool(threads int) *pool {
	p := &pool{caller: newWorker(), wake: make(chan struct{}, threads-1)}
	p.close = sync.OnceFunc(func() {
		close(p.wake)
		p.helpers.Wait()
	})
	for range threads - 1 {
		p.helpers.Go(p.help)
	}
	return p
}

func (p *pool) threads() int { return cap(p.wake) + 1 }

// run calls do for each task, lowest first, and returns when all are done.
func (p *pool) run(tasks int, do func(w *worker, task int)) {
	j := &job{tasks: int64(tasks), do: do, finished: make(chan struct{})}
	p.current.Store(j)
	for range cap(p.wake) - len(p.wake) {
		p.wake <- struct{}{}
	}
	j.work(p.caller)
	if !spin(func() bool { return j.done.Load() == j.tasks }) {
		<-j.finished
	}
}

func (p *pool) help() {
	w := newWorker()
	for range p.wake {
		for {
			j := p.current.Load()
			j.work(w)
			if !spin(func() bool { return p.current.Load() != j }) {
				break
			}
		}
	}
}

func (j *job) work(w *worker) {
	for task := j.next.Add(1) - 1; task < j.tasks; task = j.next.Add(1) - 1 {
		j.do(w, int(task))
		done := j.done.Add(1)
		if done == j.tasks {
			close(j.finished)
		}
	}
}

// spin polls ready for up to spinTime, and lets other goroutines run meanwhile.
func spin(ready func() bool) bool {
	for start := time.Now(); time.Since(start) < spinTime; runtime.Gosched() {
		for range 1000 {
			if ready() {
				return true
			}
		}
	}
	return false
}
