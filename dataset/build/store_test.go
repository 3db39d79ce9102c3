package build_test

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

// runCountingSpills also returns how many temporary files the build had when it began to write.
func runCountingSpills(t *testing.T, opts build.Options, input string) (_ *dataset.Dataset, spills int) {
	dir := t.TempDir()
	opts.Progress = func(phase string, done, _ int64) {
		if done > 0 || !strings.HasPrefix(phase, "writing") {
			return
		}
		must(0, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			if filepath.Ext(path) == ".run" {
				spills++
			}
			return err
		}))
	}
	return run(t, dir, opts, input), spills
}

func TestResourcesLeaveTheBytesAlone(t *testing.T) {
	input := writeGames(t, randomGames(3, 3000)...)
	for _, dedupe := range []bool{false, true} {
		with := func(threads int, memory int64) build.Options {
			return options(func(o *build.Options) {
				o.Layout, o.Dedupe, o.Buckets, o.Threads, o.Memory = dataset.Packed, dedupe, 3, threads, memory
			})
		}
		work, dir := t.TempDir(), t.TempDir()
		must(0, stage.PlanTasks(t.Context(), work, dir, []string{input}, 1<<19, with(1, 0)))
		runStaged(t, work)
		must(0, commitStaged(t, work))
		staged := checkWhole(t, dir)

		// The store has no room in 4 MiB. In 7 MiB it takes some rows, and in 12 MiB the entries too.
		for _, r := range []stage.Resources{{Threads: 1, Memory: 4 << 20}, {Threads: 1, Memory: 7 << 20}, {Threads: 2, Memory: 12 << 20}, {Threads: 7, Memory: 1 << 30}} {
			got, spills := runCountingSpills(t, with(r.Threads, r.Memory), input)
			if got.Hash() != staged.Hash() {
				t.Errorf("dedupe %v in %d bytes: the manifest is not the staged build's", dedupe, r.Memory)
				checkSameShards(t, got, staged)
			}
			if r.Memory <= 7<<20 && spills == 0 || r.Memory == 1<<30 && spills > 0 {
				t.Errorf("dedupe %v in %d bytes: %d temporary files", dedupe, r.Memory, spills)
			}
		}
	}
}

func TestInterruptedBuildRepeatsWhatItHeldInMemory(t *testing.T) {
	input := writeGames(t, randomGames(4, 3000)...)
	want := run(t, t.TempDir(), options(nil), input)
	// In 8 MiB the entries are saved, and only the rows are held.
	for memory, resumes := range map[int64]bool{8 << 20: true, 1 << 30: false} {
		ctx, cancel := context.WithCancel(t.Context())
		dir, notes := t.TempDir(), ""
		opts := options(func(o *build.Options) { o.Memory, o.Threads = memory, 1 })
		opts.Progress = func(phase string, done, total int64) {
			if strings.HasPrefix(phase, "writing") && done > total*3/4 {
				cancel()
			}
		}
		_, err := build.Run(ctx, dir, []string{input}, opts)
		if cancel(); !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v", err)
		}
		opts.Progress, opts.Note = nil, func(text string) { notes += text }
		checkSameShards(t, run(t, dir, opts, input), want)
		if strings.Contains(notes, "1 of 1 parts") != resumes {
			t.Errorf("in %d bytes, the notes are %q", memory, notes)
		}
	}
}
