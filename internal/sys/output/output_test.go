package output

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func checkFile(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %q, %v; want %q", path, got, err, want)
	}
}

func start(t *testing.T, target Target, text string) *File {
	t.Helper()
	f, err := target.Create()
	must(t, err)
	t.Cleanup(f.Discard)
	_, err = io.WriteString(f, text)
	must(t, err)
	return f
}

func TestAnInputIsNeverAnOutput(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need privileges")
	}
	t.Chdir(t.TempDir())
	must(t, os.MkdirAll("data/train", 0o777))
	must(t, os.Mkdir("bin", 0o777))
	for _, name := range []string{"model", "data/train/shard", "data/page.html", "moved", "other", "bin/engine"} {
		must(t, os.WriteFile(name, nil, 0o777))
	}
	must(t, os.Symlink("model", "soft"))
	must(t, os.Symlink("data/train/shard", "soft.html"))
	must(t, os.Link("data/train/shard", "hard"))
	must(t, os.Symlink("../moved", "data/linked"))
	must(t, os.Symlink(".", "data/circle"))
	bin, _ := filepath.Abs("bin")
	t.Setenv("PATH", bin)
	for path, allowed := range map[string]bool{
		"./model": false, "soft": false, "data/train/shard": false, "hard": false, "moved": false, "bin/engine": false, "data/../planned": false,
		"soft.html": false, "other": true, "data/new": true, "data/page.html": false,
	} {
		err := Target{Path: path, Format: ".html", Force: true, Inputs: []string{"", "model", "data", "engine", "planned"}}.Check()
		if allowed != (err == nil) || err != nil && !strings.Contains(err.Error(), "this command uses") {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestANameGetsItsFormatOrARefusal(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, allowed := range map[string]bool{
		"a": true, "a.txt": true, "a.PGN": true, "a.pgn.zst": true, "a.GZ": true, "v1.2": true,
		"a.pgn.bz2": false, "a.xz": false, "a.ZIP": false, "a.parquet": false, "a.csv.gz": false, "a.tar.gz": false, "a.gz.zst": false, "": false, "-": false,
	} {
		if err := (Target{Path: name, Format: ".pgn"}).Check(); allowed != (err == nil) {
			t.Errorf("%q: got %v", name, err)
		}
	}
}

func TestCompression(t *testing.T) {
	for name, open := range map[string]func(io.Reader) (io.Reader, error){
		"a.gz":  func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
		"a.ZST": func(r io.Reader) (io.Reader, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) },
	} {
		for _, text := range []string{"", strings.Repeat("1. e4 *\n", 100_000)} {
			path := filepath.Join(t.TempDir(), name)
			must(t, start(t, Target{Path: path}, text).Commit())
			packed, err := os.ReadFile(path)
			must(t, err)
			r, err := open(strings.NewReader(string(packed)))
			must(t, err)
			if got, err := io.ReadAll(r); err != nil || string(got) != text || len(packed) == 0 {
				t.Errorf("%s: %d bytes unpack to %d of %d, %v", name, len(packed), len(got), len(text), err)
			}
		}
	}
}

func TestRunsAtOnceKeepEveryFile(t *testing.T) {
	t.Chdir(t.TempDir())
	target := Target{Path: "games.pgn", Format: ".pgn"}
	first, second, third := start(t, target, "1"), start(t, target, "2"), start(t, target, "3")
	must(t, first.Commit())
	for i, late := range []*File{second, third} {
		kept := []string{"games-2.pgn", "games-3.pgn"}[i]
		if err := late.Commit(); err == nil || !strings.HasSuffix(err.Error(), "kept as "+kept) {
			t.Errorf("got %v", err)
		}
		late.Discard()
	}
	checkFile(t, "games.pgn", "1")
	checkFile(t, "games-2.pgn", "2")
	checkFile(t, "games-3.pgn", "3")
	if files, _ := os.ReadDir("."); len(files) != 3 {
		t.Errorf("the folder holds %v", files)
	}
}

func TestOnlyTheSameContentTakesAFilesPlace(t *testing.T) {
	old := strings.Repeat("1. e4 *\n", 20_000)
	for _, name := range []string{"a.pgn", "a.pgn.gz", "a.pgn.zst"} {
		for _, text := range []string{old, "", old[1:], old[:len(old)-1], old + "\n", old[:len(old)-1] + "!"} {
			t.Chdir(t.TempDir())
			target := Target{Path: name, Format: ".pgn"}
			must(t, start(t, target, old).Commit())
			stored, err := os.ReadFile(name)
			must(t, err)
			side := start(t, Target{Path: "side"}, "")
			f, err := target.Create()
			must(t, err)
			_, _ = io.WriteString(f, text) // Commit repeats the error
			err = Commit(side, f)
			checkFile(t, name, string(stored))
			if files, _ := os.ReadDir("."); (err == nil) != (text == old) || (len(files) == 2) != (text == old) {
				t.Errorf("%s with %d bytes: %v, and the folder holds %v", name, len(text), err, files)
			}
			target.Checked = true
			if err := start(t, target, text).Commit(); (err == nil) != (text == old) {
				t.Errorf("%s with %d bytes, after a check: %v", name, len(text), err)
			}
			checkFile(t, name, string(stored))
		}
	}
}

func TestAFailedRenameKeepsTheFile(t *testing.T) {
	t.Chdir(t.TempDir())
	f := start(t, Target{Path: "games", Force: true}, "finished")
	must(t, os.MkdirAll("games/in the way", 0o777))
	if err := f.Commit(); err == nil || !strings.HasSuffix(err.Error(), "kept as games-2") {
		t.Errorf("got %v", err)
	}
	f.Discard()
	checkFile(t, "games-2", "finished")
}
