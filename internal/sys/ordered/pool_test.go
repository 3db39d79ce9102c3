package ordered

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"
)

// counting returns a pool of the jobs 0 to n-1, which take uneven times.
func counting(n, workers, ahead int, taken *atomic.Int64) Pool[int] {
	return Pool[int]{
		Workers: workers, Ahead: ahead,
		Next: func() (int, error) {
			if taken.Load() == int64(n) {
				return 0, io.EOF
			}
			return int(taken.Add(1)) - 1, nil
		},
		Work: func(_ context.Context, _, job int) error {
			for range rand.New(rand.NewPCG(1, uint64(job))).IntN(20) {
				runtime.Gosched()
			}
			return nil
		},
		Emit: func(int) error { return nil },
	}
}

func TestJobsAreEmittedInOrderAndFewRunAhead(t *testing.T) {
	for _, size := range [][2]int{{1, 0}, {2, 1}, {7, 3}} {
		workers, ahead := size[0], size[1]
		var taken atomic.Int64
		pool, emitted := counting(500, workers, ahead, &taken), 0
		pool.Emit = func(job int) error {
			if begun := int(taken.Load()) - emitted; job != emitted || begun > workers*max(ahead, 1)+2 {
				t.Errorf("%d workers: job %d came in place %d, with %d begun", workers, job, emitted, begun)
			}
			emitted++
			return nil
		}
		if err := pool.Run(t.Context()); err != nil || emitted != 500 {
			t.Errorf("%d workers emitted %d jobs: %v", workers, emitted, err)
		}
	}
}

func TestAnyErrorEndsTheRun(t *testing.T) {
	broken := errors.New("broken")
	for name, spoil := range map[string]func(*Pool[int]){
		"next": func(p *Pool[int]) { p.Next = func() (int, error) { return 0, broken } },
		"work": func(p *Pool[int]) { p.Work = func(context.Context, int, int) error { return broken } },
		"emit": func(p *Pool[int]) { p.Emit = func(int) error { return broken } },
	} {
		pool := counting(1<<40, 3, 2, new(atomic.Int64))
		spoil(&pool)
		if err := pool.Run(t.Context()); !errors.Is(err, broken) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
