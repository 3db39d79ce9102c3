package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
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
