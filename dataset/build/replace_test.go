package build_test

import (
	"strings"
	"testing"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

func TestRowsAddedMeanwhileAreNotReplaced(t *testing.T) {
	writers := map[string]func(source *dataset.Dataset, dir string) (commit func() error){
		"staged build": func(source *dataset.Dataset, dir string) func() error {
			work := t.TempDir()
			must(0, stage.PlanTasks(t.Context(), work, dir, []string{source.Dir}, 1<<20, options(func(o *build.Options) { o.Force = true })))
			runStaged(t, work)
			return func() error { return commitStaged(t, work) }
		},
		"rewrite": func(source *dataset.Dataset, dir string) func() error {
			work := t.TempDir()
			if dir != source.Dir {
				must(0, must(build.NewRewriter(source, dir, work, nil, true)).Begin())
			}
			return func() error {
				return must(build.NewRewriter(source, dir+"/.", work, labeller(10), true)).Commit(t.Context(), nil)
			}
		},
	}
	first, more := writeGames(t, randomGames(50, 5)...), writeGames(t, randomGames(51, 5)...)
	for name, start := range writers {
		for _, out := range []string{"the source", "another dataset", "an empty folder"} {
			source, dir := run(t, t.TempDir(), options(nil), first), t.TempDir()
			switch out {
			case "the source":
				dir = source.Dir
			case "another dataset":
				run(t, dir, options(nil), first)
			}
			commit := start(source, dir)
			meanwhile := run(t, dir, options(appending), more)
			err := commit()
			if err == nil || !strings.Contains(err.Error(), "has changed") || checkWhole(t, dir).Hash() != meanwhile.Hash() {
				t.Errorf("%s into %s: got %v", name, out, err)
			}

			commit = start(must(dataset.Open(source.Dir)), dir)
			must(0, commit())
			must(0, commit())
			if checkWhole(t, dir).Hash() == meanwhile.Hash() {
				t.Errorf("%s into %s: a new start replaced nothing", name, out)
			}
		}
	}
}
