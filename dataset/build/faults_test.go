package build_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/dataset/internal/card"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/sys/dirlock"
)

func forcing(o *build.Options) { o.Force, o.Seed = true, 2 }

func checkFails(t *testing.T, dir string, opts build.Options, input, message string) {
	t.Helper()
	if _, err := build.Run(t.Context(), dir, []string{input}, opts); err == nil || !strings.Contains(err.Error(), message) {
		t.Errorf("got %v, want an error about %q", err, message)
	}
}

func TestOneWriterAtATime(t *testing.T) {
	input, dir := writeGames(t, randomGames(20, 10)...), t.TempDir()
	first := must(build.NewWriter(t.Context(), dir, options(nil)))
	if _, err := build.Run(t.Context(), dir, []string{input}, options(forcing)); !errors.Is(err, dirlock.ErrBusy) {
		t.Errorf("a second writer gets %v", err)
	}
	must(0, first.Add("", randomGames(21, 1)[0], nil))
	must(first.Commit())
	run(t, dir, options(appending), input)
}

func TestOthersFilesAreSafe(t *testing.T) {
	input := writeGames(t, randomGames(22, 10)...)
	for _, name := range []string{"README.md", "manifest.json", "train/photo.jpg"} {
		dir := t.TempDir()
		path := filepath.Join(dir, name)
		must(0, errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte("{}"), 0o666)))
		checkFails(t, dir, options(forcing), input, "chessmill did not write it")
		if left := must(os.ReadDir(dir)); len(left) != 1 || string(must(os.ReadFile(path))) != "{}" {
			t.Errorf("beside %s: %v", name, left)
		}
	}

	dir := run(t, t.TempDir(), options(func(o *build.Options) { o.Buckets, o.FileFormat = 3, "parquet" }), input).Dir
	notes := filepath.Join(dir, "train", "notes.txt")
	must(0, os.WriteFile(notes, nil, 0o666))
	checkFails(t, dir, options(nil), input, "--force")
	must(build.Run(t.Context(), dir, []string{input}, options(forcing)))
	must(0, os.Remove(notes))
	checkWhole(t, dir)
}

func TestAnEditedCardIsKept(t *testing.T) {
	dir := run(t, t.TempDir(), options(nil), writeGames(t, randomGames(30, 10)...)).Dir
	read := func(name string) string { return string(must(os.ReadFile(filepath.Join(dir, name)))) }
	edited := strings.Replace(read("README.md"), "---\n", "---\nlicense: cc0-1.0\n", 1)
	must(0, os.WriteFile(filepath.Join(dir, "README.md"), []byte(edited), 0o666))
	for i, change := range []func(*build.Options){appending, forcing} {
		summary := must(build.Run(t.Context(), dir, []string{writeGames(t, randomGames(uint64(31+i), 10)...)}, options(change)))
		if len(summary.Warnings) != 1 || !strings.Contains(summary.Warnings[0], "README.1.md") {
			t.Errorf("the warnings are %q", summary.Warnings)
		}
		if read("README.md") != edited || read("README.1.md") != string(card.Render(&must(dataset.Open(dir)).Manifest)) {
			t.Errorf("build %d replaced the edited card, or wrote no new one", i)
		}
	}
}

func TestRefusedBuildRemovesNothing(t *testing.T) {
	input := writeGames(t, randomGames(28, 10)...)
	d := run(t, t.TempDir(), options(nil), input)
	manifest, lock := filepath.Join(d.Dir, dataset.ManifestName), filepath.Join(d.Dir, ".lock")
	respelled := strings.ReplaceAll(string(must(os.ReadFile(manifest))), `"train/`, `"./train/`)
	must(0, errors.Join(os.WriteFile(manifest, []byte(respelled), 0o666), os.WriteFile(lock, nil, 0o666)))
	checkFails(t, d.Dir, options(nil), input, "--force")
	if err := errors.Join(d.Verify(t.Context(), 0), os.Remove(lock)); err != nil {
		t.Error(err)
	}
}

func TestDamageIsNamedAndCanBeReplaced(t *testing.T) {
	input := writeGames(t, randomGames(23, 30)...)
	const shard = "train/0000-00000.arrow"
	for name, damage := range map[string]func(path string) error{
		shard:                    os.Remove,
		"val/0000-00000.arrow":   func(path string) error { return os.Truncate(path, 5000) },
		"games/0000-00000.arrow": func(path string) error { return flipByte(path, 4000) },
		"manifest.json":          func(path string) error { return os.Truncate(path, 100) },
	} {
		dir := run(t, t.TempDir(), options(nil), input).Dir
		path := filepath.Join(dir, name)
		must(0, damage(path))
		if _, err := build.Run(t.Context(), dir, []string{input}, options(appending)); !errors.Is(err, dataset.ErrDamaged) || !strings.Contains(err.Error(), path) {
			t.Errorf("appending after damage to %s: %v", name, err)
		}
		run(t, dir, options(forcing), input)
	}

	dir := run(t, t.TempDir(), options(nil), input).Dir
	must(0, os.Remove(filepath.Join(dir, "manifest.json")))
	checkFails(t, dir, options(appending), input, "no manifest.json")
	must(os.Stat(filepath.Join(dir, shard)))
}

func flipByte(path string, at int) error {
	data := must(os.ReadFile(path))
	data[at] ^= 1
	return os.WriteFile(path, data, 0o666)
}

// A file in the place of a folder stops a replacement half way through its moves.
func TestReplacementThatStopsHalfWay(t *testing.T) {
	input := writeGames(t, randomGames(24, 30)...)
	dir := run(t, t.TempDir(), options(func(o *build.Options) { o.Val = 0 }), input).Dir
	obstacle := filepath.Join(dir, "val")
	must(0, os.WriteFile(obstacle, nil, 0o666))
	checkFails(t, dir, options(forcing), input, obstacle)

	want := run(t, t.TempDir(), options(forcing), input)
	checkRows(t, readRows(t, must(dataset.Open(dir))), readRows(t, want))
	must(0, os.Remove(obstacle))
	checkSameShards(t, run(t, dir, options(appending), input), want)
}

// largeInput is a file that gets a read task of its own.
func largeInput(t *testing.T, seed uint64) string {
	games := randomGames(seed, 5)
	for _, g := range games {
		g.SetTag("Annotator", strings.Repeat("x", 1<<20))
	}
	return writeGames(t, games...)
}

func TestInterruptedBuildKeepsFinishedInputs(t *testing.T) {
	inputs, dir := []string{largeInput(t, 25), largeInput(t, 26)}, t.TempDir()
	interrupt := func() {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		_, err := build.Run(ctx, dir, inputs, options(func(o *build.Options) {
			o.Threads, o.Force, o.Memory = 1, true, 16<<20 // too little to hold the entries
			o.Progress = func(_ string, done, total int64) {
				if done > total*3/4 {
					cancel()
				}
			}
		}))
		if !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v", err)
		}
	}
	finish := func() (notes string) {
		d := run(t, dir, options(func(o *build.Options) { o.Force, o.Note = true, func(text string) { notes += text } }), inputs...)
		checkSameShards(t, d, run(t, t.TempDir(), options(nil), inputs...))
		return notes
	}

	interrupt()
	if !strings.Contains(finish(), "1 of 2 parts") {
		t.Error("the finished input was read again")
	}
	interrupt()
	must(0, os.Rename(largeInput(t, 27), inputs[0]))
	if notes := finish(); notes != "" {
		t.Errorf("after an input changed: %s", notes)
	}
}

func TestAPublishedSpecRefusesAnotherForm(t *testing.T) {
	for flag, change := range map[string]func(*build.Options){
		"history":  func(o *build.Options) { o.History = 3 },
		"--layout": func(o *build.Options) { o.Layout = dataset.Sparse },
	} {
		o := build.Defaults()
		o.Spec = encode.SpecLeela
		if change(&o); o.Validate() == nil || !strings.Contains(o.Validate().Error(), flag) {
			t.Errorf("%s: %v", flag, o.Validate())
		}
	}
}
