package loop

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/chessmill/chessmill/internal/sys/output"
	"github.com/chessmill/chessmill/internal/sys/stage"
	"github.com/chessmill/chessmill/train"
)

// A Folder holds all that one run writes.
type Folder string

// DatasetPath returns the folder of the dataset.
func (f Folder) DatasetPath() string { return f.path("shards") }

// BestPath returns the copy of the best round's checkpoint.
func (f Folder) BestPath() string { return f.path("best.safetensors") }

// ReportPath returns the place of the report, which the caller writes in OnRound.
func (f Folder) ReportPath() string { return f.path("report.html") }

func (f Folder) findsPath() string          { return f.path("interesting.epd") }
func (f Folder) roundPath(round int) string { return f.path(fmt.Sprint("round-", round)) }
func (f Folder) path(name string) string    { return filepath.Join(string(f), name) }

// files are what a run writes beside the dataset and the rounds' folders.
func (f Folder) files() []string { return []string{f.ReportPath(), f.BestPath(), f.findsPath()} }

// checkFree fails if f has files that a run would overwrite, unless force is set and they are an
// earlier run's.
func (f Folder) checkFree(force bool, further ...string) error {
	if _, err := train.ReadConfig(f.roundPath(0)); err == nil || len(f.unfinished()) > 0 || exists(f.historyPath()) {
		if !force {
			return fmt.Errorf("%s holds a run already: choose another --out, or replace it with --force", f)
		}
		return nil
	}
	for _, path := range append(f.files(), further...) {
		if exists(path) {
			return fmt.Errorf("%s is in the way, and is not from an earlier run: move it, or choose another --out", path)
		}
	}
	return nil
}

// unfinished lists the work folders of the runs in f that have not ended.
func (f Folder) unfinished() []string { return stage.ResumeDirs(f.path(kind)) }

// holds reports whether a file is among those of an earlier run in the folder.
func (f Folder) holds(path string) bool {
	if f == "" || path == "" {
		return false
	}
	for round := 0; exists(f.roundPath(round)); round++ {
		if output.SameFile(filepath.Dir(path), f.roundPath(round)) {
			return true
		}
	}
	return output.SameFile(filepath.Dir(path), f.path("generations")) || slices.ContainsFunc(f.files(), func(file string) bool { return output.SameFile(path, file) })
}

// removeEarlierRun deletes an earlier run's files, but not the new run's work folder.
func (f Folder) removeEarlierRun(work string) error {
	for _, dir := range f.unfinished() {
		if dir == work {
			continue
		}
		if err := stage.Remove(dir); err != nil {
			return err
		}
	}
	for _, path := range f.files() {
		if err := os.Remove(path); err != nil && exists(path) {
			return err
		}
	}
	for round := 0; exists(f.roundPath(round)); round++ {
		if err := train.Remove(f.roundPath(round)); err != nil {
			return err
		}
		_ = os.Remove(f.roundPath(round)) // stays if it holds the user's files
	}
	return f.removeSelfplay()
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
