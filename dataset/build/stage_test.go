package build_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/internal/dev/pzstd"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

// twice does something two times at once, each as a new process would.
func twice(work string, do func(*stage.Work, stage.Job) error) error {
	var group errgroup.Group
	for range 2 {
		group.Go(func() error {
			w := must(stage.Open(work))
			return do(w, must(w.Job()))
		})
	}
	return group.Wait()
}

// runStaged runs every task twice at once, last first, and returns how many
// tasks the first stage had.
func runStaged(t *testing.T, work string) int {
	for {
		w := must(stage.Open(work))
		stages := must(w.Status(must(w.Job())))
		last := stages[len(stages)-1]
		if len(last.Pending) == 0 {
			return stages[0].Tasks
		}
		for _, task := range slices.Backward(last.Pending) {
			must(0, twice(work, func(w *stage.Work, job stage.Job) error {
				return w.RunTask(t.Context(), job, last.Name, task, stage.Resources{Threads: 2, Memory: 8 << 20}, nil)
			}))
		}
	}
}

func commitStaged(t *testing.T, work string) error {
	return twice(work, func(w *stage.Work, job stage.Job) error {
		_, err := w.Commit(t.Context(), job)
		return err
	})
}

func TestStagedBuildGivesTheSameFiles(t *testing.T) {
	games := randomGames(40, 60)
	input := writeGames(t, slices.Concat(games, games[:9])...)
	must(0, os.WriteFile(input, append(must(os.ReadFile(input)), "[White \"Player A\"]\n\n1. e5 1-0\n"...), 0o666))
	t.Chdir(filepath.Dir(input))
	inputs, earlier := []string{filepath.Base(input)}, writeGames(t, games[50:]...)

	for name, change := range map[string]func(*build.Options){
		"dedupe": func(o *build.Options) { o.Dedupe, o.Buckets = true, 3 },
		"append": appending,
	} {
		work, staged, whole := t.TempDir(), t.TempDir(), t.TempDir()
		if name == "append" {
			run(t, staged, options(nil), earlier)
			run(t, whole, options(nil), earlier)
		}
		must(0, stage.PlanTasks(t.Context(), work, staged, inputs, 8000, options(change)))
		if pieces := runStaged(t, work); pieces < 3 {
			t.Errorf("the input was cut into %d pieces", pieces)
		}
		// A commit that is killed at the very end leaves no result.
		must(must(must(stage.Open(work)).Job()).Commit(t.Context()))
		must(0, stage.PlanTasks(t.Context(), work, staged, inputs, 8000, options(change)))
		must(0, commitStaged(t, work))

		if got, want := checkWhole(t, staged), run(t, whole, options(change), inputs...); got.Hash() != want.Hash() {
			t.Errorf("%s: the manifests differ:\n%+v\n%+v", name, got.Manifest, want.Manifest)
		}
		got, want := must(os.ReadFile(filepath.Join(staged, "skipped.jsonl"))), must(os.ReadFile(filepath.Join(whole, "skipped.jsonl")))
		if string(got) != string(want) || !strings.Contains(string(got), "illegal_move") {
			t.Errorf("%s: skipped.jsonl has %s, want %s", name, got, want)
		}
	}
}

func TestFramesOfAPathOrAURLAreCutIntoTasks(t *testing.T) {
	games := append(must(os.ReadFile(writeGames(t, randomGames(43, 80)...))), "[White \"Player A\"]\n\n1. e5 1-0\n"...)
	t.Chdir(t.TempDir())
	must(0, os.WriteFile("month.pgn.zst", pzstd.Frames(games, 5000), 0o666))
	server := httptest.NewServer(http.FileServer(http.Dir(".")))
	defer server.Close()

	for _, input := range []string{"month.pgn.zst", server.URL + "/month.pgn.zst"} {
		work, staged := t.TempDir(), t.TempDir()
		must(0, stage.PlanTasks(t.Context(), work, staged, []string{input}, 8000, options(nil)))
		if pieces := runStaged(t, work); pieces < 4 {
			t.Errorf("%s was cut into %d pieces", input, pieces)
		}
		must(0, commitStaged(t, work))
		if got, want := checkWhole(t, staged), run(t, t.TempDir(), options(nil), input); got.Hash() != want.Hash() {
			t.Errorf("%s: the manifests differ:\n%+v\n%+v", input, got.Manifest, want.Manifest)
		}
	}
}

func TestStagedAppendRefusesAChangedDataset(t *testing.T) {
	work, dir := t.TempDir(), run(t, t.TempDir(), options(nil), writeGames(t, randomGames(41, 5)...)).Dir
	input := writeGames(t, randomGames(42, 5)...)
	must(0, stage.PlanTasks(t.Context(), work, dir, []string{input}, 1<<20, options(appending)))
	runStaged(t, work)
	meanwhile := run(t, dir, options(appending), input)
	if err := commitStaged(t, work); err == nil || !strings.Contains(err.Error(), "has changed") || checkWhole(t, dir).Hash() != meanwhile.Hash() {
		t.Errorf("got %v", err)
	}
}
