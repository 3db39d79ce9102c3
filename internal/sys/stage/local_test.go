package stage

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/internal/sys/dirlock"
)

var errFailed = errors.New("failed")

// squares is a job of two tasks, each of which journals the squares of three numbers.
type squares struct {
	work *Work
	// before is called for each number that is about to be squared.
	before func(n int) error
}

func (s squares) Phase(n int) (*Phase, error) {
	if n > 0 {
		return nil, nil
	}
	return &Phase{Name: "square", Tasks: 2, Run: s.run}, nil
}

func (s squares) run(_ context.Context, task int, _ Resources) (any, error) {
	n := 3 * task
	journal, err := OpenJournal(s.work, "square", task, func(*int) error { n++; return nil })
	if err != nil {
		return nil, err
	}
	for ; n < 3*task+3 && err == nil; n++ {
		err = s.before(n)
		if square := n * n; err == nil {
			err = journal.Add(&square)
		}
	}
	return nil, journal.Close(err)
}

func (s squares) Commit(context.Context) (any, error) {
	var all []int
	collect := func(n *int) error { all = append(all, *n); return nil }
	err := errors.Join(ReadJournal(s.work, "square", 0, collect), ReadJournal(s.work, "square", 1, collect))
	return all, err
}

// attempt runs the job until it comes to the number stop, where it fails or is
// interrupted. It returns the numbers that it squared.
func attempt(t *testing.T, l Local, stop int, interrupt bool) (squared []int) {
	t.Helper()
	work, err := l.Begin()
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result, err := work.Finish(ctx, squares{work, func(n int) error {
		if n != stop {
			squared = append(squared, n)
			return nil
		}
		if interrupt {
			cancel()
		}
		return errFailed
	}}, Resources{}, nil)
	if stop >= 0 && !errors.Is(err, errFailed) || stop < 0 && (err != nil || !slices.Equal(result.([]int), []int{0, 1, 4, 9, 16, 25})) {
		t.Fatalf("got %v, %v", result, err)
	}
	return squared
}

func TestWhatASecondAttemptRepeats(t *testing.T) {
	for name, c := range map[string]struct {
		local     Local
		stop      int
		interrupt bool
		from      int // the first number of the second attempt
	}{
		"journaled, interrupted": {Local{Journaled: true}, 4, true, 4},
		"journaled, failed":      {Local{Journaled: true}, 2, false, 2},
		"journaled, not begun":   {Local{Journaled: true}, 0, true, 0},
		"interrupted":            {Local{}, 4, true, 3},
		"failed":                 {Local{}, 4, false, 0},
		"once":                   {Local{Once: true}, 4, true, 0},
	} {
		c.local.Dir = filepath.Join(t.TempDir(), "work")
		attempt(t, c.local, c.stop, c.interrupt)
		if exists(c.local.Dir) != (c.from > 0) {
			t.Errorf("%s: the folder is kept: %t", name, exists(c.local.Dir))
		}
		if got := attempt(t, c.local, -1, false); len(got) != 6-c.from || exists(c.local.Dir) {
			t.Errorf("%s: squared %v; the folder is kept: %t", name, got, exists(c.local.Dir))
		}
	}
}

func TestAnotherJobsFolder(t *testing.T) {
	cheap, costly := Local{Dir: t.TempDir(), Settings: 1}, Local{Dir: t.TempDir(), Settings: 1, Journaled: true}
	attempt(t, cheap, 4, true)
	attempt(t, costly, 4, true)
	cheap.Settings = 2
	if got := attempt(t, cheap, -1, false); len(got) != 6 {
		t.Errorf("squared only %v", got)
	}
	other := costly
	other.Settings = 2
	if _, err := other.Begin(); !errors.Is(err, ErrOtherPlan) {
		t.Errorf("got %v", err)
	}
	if _, err := Open(costly.Dir); err == nil || !strings.Contains(err.Error(), "type that command again") {
		t.Errorf("opening it for a cluster gave %v", err)
	}
	if got := attempt(t, costly, -1, false); len(got) != 2 {
		t.Errorf("squared %v", got)
	}
}

func TestOneAttemptAtATime(t *testing.T) {
	l := Local{Dir: t.TempDir()}
	work, err := l.Begin()
	if err != nil {
		t.Fatal(err)
	}
	defer work.Abandon()
	if _, err := l.Begin(); !errors.Is(err, dirlock.ErrBusy) {
		t.Errorf("got %v", err)
	}
}

func TestJournalCutAnywhere(t *testing.T) {
	const whole = "0\n1\n4\n"
	for size := range len(whole) + 1 {
		l := Local{Dir: t.TempDir(), Journaled: true}
		attempt(t, l, 3, true)
		if err := os.Truncate((&Work{Dir: l.Dir}).journalPath("square", 0), int64(size)); err != nil {
			t.Fatal(err)
		}
		if got := attempt(t, l, -1, false); got[0] != size/2 {
			t.Errorf("cut to %d bytes: squared %v", size, got)
		}
	}
}
