package stage

import (
	"context"
	"path/filepath"
	"sync"
	"testing"
)

// overlapping is a job whose tasks run four at once. The first four wait for each other.
type overlapping struct{ together sync.WaitGroup }

const squareTasks, squaresAtOnce = 20, 4

func (s *overlapping) Commit(context.Context) (any, error) { return nil, nil }

func (s *overlapping) Phase(n int) (*Phase, error) {
	if n > 0 {
		return nil, nil
	}
	return &Phase{
		Name: "square", Tasks: squareTasks, AtOnce: func(Resources) int { return squaresAtOnce },
		Activity: "squaring", Size: func(int) int64 { return 1 },
		Run: func(_ context.Context, task int, r Resources) (any, error) {
			if task < squaresAtOnce {
				s.together.Done()
				s.together.Wait()
			}
			r.Advance(1)
			r.Release()
			return task * task, nil
		},
	}, nil
}

func TestTasksOnSeveralThreadsAreAllCounted(t *testing.T) {
	w, err := Local{Dir: filepath.Join(t.TempDir(), "work"), Kind: "squares"}.Begin()
	if err != nil {
		t.Fatal(err)
	}
	defer w.Abandon()
	var job overlapping
	job.together.Add(squaresAtOnce)
	var reported int64 // without a lock, as reports must come one at a time
	err = w.RunAll(t.Context(), &job, Resources{Threads: squaresAtOnce}, func(_ string, done, _ int64) { reported = done })
	if err != nil || reported != squareTasks {
		t.Fatalf("%d tasks were reported: %v", reported, err)
	}
	receipts, err := Receipts[int](w, "square")
	if err != nil || len(receipts) != squareTasks {
		t.Fatalf("got %v, %v", receipts, err)
	}
	for task, square := range receipts {
		if square != task*task {
			t.Errorf("task %d has the receipt %d", task, square)
		}
	}
}
