package mine

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/internal/dev/ucitest"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

func openWork(t *testing.T, dir string) (*stage.Work, stage.Job) {
	t.Helper()
	work, err := stage.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	job, err := work.Job()
	if err != nil {
		t.Fatal(err)
	}
	return work, job
}

// runStages runs each phase's tasks backwards, each as if in a new process, and
// commits twice, as after a kill just before the end. It returns the tasks run.
func runStages(t *testing.T, dir string) (tasks int) {
	t.Helper()
	work, job := openWork(t, dir)
	for {
		phases, err := work.Status(job)
		if err != nil {
			t.Fatal(err)
		}
		last := phases[len(phases)-1]
		if len(last.Pending) == 0 {
			break
		}
		for _, task := range slices.Backward(last.Pending) {
			work, job := openWork(t, dir)
			if err := work.RunTask(t.Context(), job, last.Name, task, stage.Resources{Threads: 1 + task%2}, nil); err != nil {
				t.Fatal(err)
			}
			tasks++
		}
	}
	if _, err := job.Commit(t.Context()); err != nil {
		t.Fatal(err)
	}
	if _, err := work.Commit(t.Context(), job); err != nil {
		t.Fatal(err)
	}
	return tasks
}

func TestStagedMiningGivesTheSameBytes(t *testing.T) {
	games := randomGames(t, *position(t, "1r2k1r1/pppppppp/8/8/8/8/PPPPPPPP/1R2K1R1 w - - 0 1"), 10, 60)
	t.Chdir(filepath.Dir(games))
	whole, staged, work := newJob(t, "games.pgn", builtIn), newJob(t, "games.pgn", builtIn), t.TempDir()
	for _, o := range []*Options{&whole, &staged} {
		o.Dataset, o.Engines.Workers = filepath.Join(o.WorkDir, "shards"), 0
		o.Filters.MaxGames, o.Filters.PerGame = 9, 20
		o.Model, o.Disagree = materialNetwork, 0.1
	}
	mustRun(t, whole)
	for range 2 {
		if err := Plan(t.Context(), work, 50, staged); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(t.TempDir())
	if tasks := runStages(t, work); tasks < 5 {
		t.Errorf("only %d tasks", tasks)
	}
	expectSameFiles(t, staged.WorkDir, whole.WorkDir)
}

func TestStagedLabellingGivesTheSameBytes(t *testing.T) {
	source := buildDataset(t, randomGames(t, board.Start(), 10, 60), func(b *build.Options) { b.Buckets = 2 })
	whole, staged, work := newLabelJob(t, source, builtIn), newLabelJob(t, source, builtIn), t.TempDir()
	whole.KeepHash, staged.KeepHash = true, true
	mustLabel(t, whole)
	if err := PlanLabel(t.Context(), work, 50, staged); err != nil {
		t.Fatal(err)
	}
	runStages(t, work)
	expectSameFiles(t, staged.Out, whole.Out)
	if err := PlanLabel(t.Context(), work, 50, staged); err != nil {
		t.Errorf("planning the finished job again: %v", err)
	}
}

func TestTaskRefusesAnotherEngine(t *testing.T) {
	o, dir := newLabelJob(t, buildDataset(t, randomGames(t, board.Start(), 1, 4), nil), ucitest.Program(t, "")), t.TempDir()
	if err := PlanLabel(t.Context(), dir, 0, o); err != nil {
		t.Fatal(err)
	}
	write(t, os.Getenv(ucitest.ScriptVariable), []byte("on uci\nid name Scripted 2.0\nuciok"))
	work, job := openWork(t, dir)
	if err := work.RunAll(t.Context(), job, stage.Resources{}, nil); err == nil || !strings.Contains(err.Error(), "has Scripted 2.0") {
		t.Errorf("got %v", err)
	}
}
