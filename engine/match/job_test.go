package match

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

func TestThreadsAndTasksChangeNoGame(t *testing.T) {
	player := Player{Name: "material"}
	player.Engine.Options = []uci.Option{{Name: "Hash", Value: "1"}}
	for _, margin := range []int{0, 300} { // openings as a series, and drawn by each worker
		options := func(workers int) Options {
			o := quick(t, 5, workers)
			o.Limits, o.Openings.Margin = Limits{Depth: 1}, margin
			return o
		}
		alone, threaded, staged, dir := options(1), options(3), options(0), filepath.Join(t.TempDir(), "work")
		for _, o := range []Options{alone, threaded} {
			_, err := Selfplay(t.Context(), player, o)
			fixture.Check(t, err)
		}
		fixture.Check(t, PlanSelfplay(t.Context(), dir, 3, player, staged))
		work, err := stage.Open(dir)
		fixture.Check(t, err)
		job, err := work.Job()
		fixture.Check(t, err)
		fixture.Check(t, work.RunAll(t.Context(), job, stage.Resources{Threads: 2}, nil))
		_, err = work.Commit(t.Context(), job)
		fixture.Check(t, err)

		want, err := os.ReadFile(alone.Out.Path)
		if fixture.Check(t, err); len(saved(t, alone)) != alone.Games {
			t.Fatalf("margin %d: too few games:\n%s", margin, want)
		}
		for _, o := range []Options{threaded, staged} {
			if got, err := os.ReadFile(o.Out.Path); err != nil || !bytes.Equal(got, want) {
				t.Errorf("margin %d, %d workers: other games, or %v", margin, o.Workers, err)
			}
		}
	}
}
