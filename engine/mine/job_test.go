package mine

import (
	"path/filepath"
	"testing"

	"github.com/chessmill/chessmill/engine/internal/jobtest"
)

func TestStagedMiningGivesTheSameBytes(t *testing.T) {
	games := jobtest.RandomGames(t, *jobtest.Position(t, "1r2k1r1/pppppppp/8/8/8/8/PPPPPPPP/1R2K1R1 w - - 0 1"), 10, 60)
	t.Chdir(filepath.Dir(games))
	whole, staged, work := newJob(t, "games.pgn", builtIn), newJob(t, "games.pgn", builtIn), t.TempDir()
	for _, o := range []*Options{&whole, &staged} {
		o.Dataset, o.Engines.Workers = filepath.Join(o.WorkDir, "shards"), 0
		o.Filters.MaxGames, o.Filters.PerGame = 9, 20
		o.Model, o.Disagree = materialNetwork, 0.1
	}
	mustRun(t, whole)
	for range 2 {
		if err := planTasks(t.Context(), work, 50, staged); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(t.TempDir())
	if tasks := jobtest.RunStages(t, work); tasks < 5 {
		t.Errorf("only %d tasks", tasks)
	}
	jobtest.ExpectSameFiles(t, staged.WorkDir, whole.WorkDir)
}
