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
	number int // from 0, the caller's
	inputs kernel.Sparse
	rows   []kernel.Row // for gradients on their way to the optimiser

	panelDelta matrix // for fusedUpdates
	moves      *moveScratch

	// For a perspective network: a panel's gradient, which is zero between tasks, and a part's deltas.
	// A move head keeps its table's gradient there.
	gradient, delta []kernel.Row
	// The same for two panels in fixed point, and the sums for their output weights.
	pairGradient matrix
	fixedDelta   []kernel.FixedRow
	outSums      [][2]kernel.Row
}

func newWorker(number int) *worker {
	return &worker{number: number, rows: kernel.Aligned[kernel.Row](4 * kernel.Width)}
}

// A pool shares tasks between its caller and its helpers. The caller waits only
// for tasks that were begun, so a helper whose core is busy holds nothing up.
// Each thread begins with the same tasks in every step, whose weights are then in its cache.
type pool struct {
	caller  *worker
	wake    chan struct{} // has room for a signal to each helper
	current atomic.Pointer[job]
	helpers sync.WaitGroup
	close   func()
}

// A job is the tasks of one call of run.
type job struct {
	tasks    int64
	do       func(w *worker, task int)
	taken    []counter // of each thread's own tasks
	done     atomic.Int64
	finished chan struct{}
}

// A counter has a cache line to itself.
type counter struct {
	atomic.Int64
	_ [56]byte
}

func newPool(threads int) *pool {
	p := &pool{caller: newWorker(0), wake: make(chan struct{}, threads-1)}
	p.close = sync.OnceFunc(func() {
		close(p.wake)
		p.helpers.Wait()
	})
	for i := range threads - 1 {
		p.helpers.Go(func() { p.help(newWorker(1 + i)) })
	}
	return p
}

func (p *pool) threads() int { return cap(p.wake) + 1 }

// run calls do for each task, and returns when all are done.
func (p *pool) run(tasks int, do func(w *worker, task int)) {
	j := &job{tasks: int64(tasks), do: do, taken: make([]counter, p.threads()), finished: make(chan struct{})}
	p.current.Store(j)
	for range cap(p.wake) - len(p.wake) {
		p.wake <- struct{}{}
	}
	j.work(p.caller)
	if !spin(func() bool { return j.done.Load() == j.tasks }) {
		<-j.finished
	}
}

func (p *pool) help(w *worker) {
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

// work takes the thread's own tasks, every n-th of n threads, and then any that the others have left.
func (j *job) work(w *worker) {
	threads, done := int64(len(j.taken)), int64(0)
	for i := range threads {
		owner := (int64(w.number) + i) % threads
		for owner+threads*j.taken[owner].Load() < j.tasks {
			if task := owner + threads*(j.taken[owner].Add(1)-1); task < j.tasks {
				j.do(w, int(task))
				done++
			}
		}
	}
	if done > 0 && j.done.Add(done) == j.tasks {
		close(j.finished)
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
