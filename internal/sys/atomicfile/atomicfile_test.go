package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

func checkFolder(t *testing.T, path, want string, files int) {
	t.Helper()
	got, _ := os.ReadFile(path)
	entries, _ := os.ReadDir(filepath.Dir(path))
	if string(got) != want || len(entries) != files {
		t.Errorf("the file holds %q and the folder %v; want %q and %d files", got, entries, want, files)
	}
}

func TestAFailedWriteKeepsTheOldFile(t *testing.T) {
	path, failure := filepath.Join(t.TempDir(), "out"), errors.New("no more")
	if err := WriteFile(path, []byte("old")); err != nil {
		t.Fatal(err)
	}
	err := Write(path, func(w io.Writer) error {
		_, _ = w.Write(make([]byte, 1<<20))
		return failure
	})
	if !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
	checkFolder(t, path, "old", 1)
}

func TestALinkStaysALink(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	if err := errors.Join(WriteFile(target, []byte("old")), os.Symlink(target, link), WriteFile(link, []byte("new"))); err != nil {
		t.Fatal(err)
	}
	checkFolder(t, target, "new", 2)
}

func TestRemoveStaleTakesOnlyTheCallersTemporaryFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	abandoned, err := Create(path)
	if err != nil {
		t.Fatal(err)
	}
	another, err := Create(path + "2")
	if err := errors.Join(err, abandoned.Close(), WriteFile(path, []byte("kept"))); err != nil {
		t.Fatal(err)
	}
	RemoveStale(filepath.Dir(path), func(name string) bool { return name == "out" })
	if err := another.Commit(); err != nil {
		t.Error(err)
	}
	checkFolder(t, path, "kept", 2)
}

func TestErrorsNameTheFinalPath(t *testing.T) {
	path := filepath.Join(t.TempDir(), "missing", "out")
	if err := WriteFile(path, nil); !errors.Is(err, os.ErrNotExist) || !strings.Contains(err.Error(), path+":") {
		t.Errorf("got %v", err)
	}
}

func TestALinkToNothingStaysALink(t *testing.T) {
	dir := t.TempDir()
	link := filepath.Join(dir, "link")
	if err := errors.Join(os.Symlink("target", link), WriteFile(link, []byte("new"))); err != nil {
		t.Fatal(err)
	}
	checkFolder(t, filepath.Join(dir, "target"), "new", 2)
}

func TestOnlyADeadWritersFilesAreAbandoned(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there a closed file must also be old")
	}
	parent := t.TempDir()
	path := filepath.Join(parent, strings.Repeat("é", 120))
	dead, err1 := Create(path)
	live, err2 := Create(path)
	deadDir, err3 := NewTempDir(parent, "sort-")
	liveDir, err4 := NewTempDir(parent, "sort-")
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		t.Fatal(err)
	}
	err := errors.Join(WriteFile(filepath.Join(deadDir.Path, "run"), nil), WriteFile(filepath.Join(liveDir.Path, "run"), nil))
	if err := errors.Join(err, dead.Close(), deadDir.owner.Close()); err != nil {
		t.Fatal(err)
	}
	RemoveAbandoned(path)
	RemoveAbandonedDirs(parent, "sort-")
	_, err = os.Stat(filepath.Join(liveDir.Path, "run"))
	if err := errors.Join(err, live.Commit(), liveDir.Remove()); err != nil {
		t.Error(err)
	}
	checkFolder(t, path, "", 1)
}

func TestRetryWaitsOnlyForAFileInUse(t *testing.T) {
	held, other := errors.New("held"), errors.New("other")
	for _, c := range []struct {
		failure, want error
		limit         time.Duration
		tries         int
	}{{held, nil, time.Minute, 4}, {held, held, -1, 1}, {other, other, time.Minute, 1}} {
		tries := 0
		err := retry(func() error {
			tries++
			if tries < 4 {
				return c.failure
			}
			return nil
		}, func(err error) bool { return errors.Is(err, held) }, c.limit)
		if !errors.Is(err, c.want) || tries != c.tries {
			t.Errorf("%+v: got %v after %d tries", c, err, tries)
		}
	}
}
