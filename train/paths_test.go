package train_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/train"
)

func TestMain(m *testing.M) {
	cache := must(os.MkdirTemp("", "cache"))
	defer os.RemoveAll(cache)
	_ = os.Setenv("XDG_CACHE_HOME", cache)
	m.Run()
}

func TestARunNamesNoOutsideFolderAndStillResumes(t *testing.T) {
	home, source := t.TempDir(), fixture.Dataset(t, fixture.Games(t, 0, 20))
	work, private := filepath.Join(home, "work"), filepath.Join(home, "private", "theirs")
	fixture.Check(t, os.CopyFS(filepath.Join(work, "data", "mine"), os.DirFS(source)))
	fixture.Check(t, os.CopyFS(private, os.DirFS(fixture.Dataset(t, fixture.Games(t, 20, 40)))))
	t.Chdir(work)
	config := small(filepath.Join(work, "data", "mine"))
	first := must(train.Run(t.Context(), filepath.Join(work, "runs", "a"), config))
	config.Datasets, config.Init = append(config.Datasets, private), first.BestPath()
	second := must(train.Run(t.Context(), "runs/b", config))
	saved := string(must(os.ReadFile(filepath.Join(second.Dir, "config.toml"))))
	if !strings.Contains(saved, "['../../data/mine', 'theirs']") || !strings.Contains(saved, "'../a/best.safetensors'") {
		t.Errorf("got %s", saved)
	}

	more := func(c *train.Config) { c.Epochs++ }
	t.Chdir("runs")
	must(resume(t.Context(), "b", more))
	t.Chdir(home)
	fixture.Check(t, os.Rename("work", "moved"))
	must(resume(t.Context(), "moved/runs/a", more))
	_, err := resume(t.Context(), "moved/runs/b", more)
	wantError(t, err, "no longer at theirs: name it as an argument")
}
