package stage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/chessmill/chessmill/internal/sys/dirlock"
)

// Local describes a job that runs in this process alone, and resumes when the
// same command is typed again. Its folder goes when it ends.
type Local struct {
	Dir, Kind string
	// Inputs and Settings identify the job, as in [Plan].
	Inputs   []string
	Settings any

	// Journaled says that the tasks keep their results in journals. All of them
	// run again when the job resumes, and replay those. Such work is costly, so
	// it is kept after any failure, and another job's is never replaced.
	// Without Journaled, finished tasks are kept after an interrupt or a kill.
	Journaled bool
	// Once says that the job cannot be resumed, as when its input is a pipe.
	Once bool
}

// ResumeDir names the folder of a local job by its settings, so that different
// jobs with one prefix do not meet.
func ResumeDir(prefix string, settings any) (string, error) {
	text, err := marshal(settings)
	return fmt.Sprintf("%s-%08x.resume", prefix, uint32(xxh3.Hash(text))), err
}

// ResumeDirs lists the folders that ResumeDir has named with a prefix.
func ResumeDirs(prefix string) (dirs []string) {
	parent, name := filepath.Split(prefix)
	entries, _ := os.ReadDir(cmp.Or(parent, "."))
	for _, entry := range entries {
		if end, ok := strings.CutPrefix(entry.Name(), name); ok && entry.IsDir() && resumeEnding.MatchString(end) {
			dirs = append(dirs, prefix+end)
		}
	}
	return dirs
}

var resumeEnding = regexp.MustCompile(`^-[0-9a-f]{8}\.resume$`)

// Planned reports whether a folder holds a job's plan.
func Planned(dir string) bool { return exists(filepath.Join(dir, planName)) }

// Sweep deletes the folders of local jobs that were killed before they wrote
// their plans, or while they removed them. Such a folder is never resumed.
func Sweep(dirs ...string) {
	for _, dir := range dirs {
		if !exists(dir) || Planned(dir) {
			continue
		}
		if unlock, err := dirlock.Lock(dir); err == nil && Planned(dir) {
			unlock()
		} else if err == nil {
			(&Work{Dir: dir, unlock: unlock}).Abandon()
		}
	}
}

// Digest returns a hash of a file's content to put in a job's settings, so that a
// changed file makes it a different job. A missing file gives 0; the code that reads
// the file reports that.
func Digest(path string) uint64 {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return 0
	}
	file, err := os.Open(path)
	if err != nil {
		return 0
	}
	defer file.Close()
	content := xxh3.New()
	_, _ = io.Copy(content, file)
	return content.Sum64()
}

// Begin locks the folder, and plans the job there or takes up an earlier
// attempt. The caller ends the work with Finish, Close or Abandon.
func (l Local) Begin() (*Work, error) {
	w, err := newWork(l.Dir, plan{Kind: l.Kind, Local: true}, l.Inputs, l.Settings)
	if err != nil {
		return nil, err
	}
	w.local = l
	if w.unlock, err = dirlock.Lock(l.Dir); err != nil {
		return nil, err
	}
	if !l.Once && Planned(l.Dir) {
		err := w.establish()
		if err == nil && l.Journaled {
			err = w.dropReceipts()
		}
		if err == nil {
			return w, nil
		}
		if l.Journaled {
			w.unlock()
			return nil, err
		}
	}
	err = w.empty()
	if err == nil {
		err = w.establish()
	}
	if err != nil {
		w.Abandon()
		return nil, err
	}
	return w, nil
}

// Finish runs the pending tasks of a local job, commits it and returns its
// result. After a failure, what can be resumed stays in the folder.
func (w *Work) Finish(ctx context.Context, job Job, r Resources, progress Progress) (result any, err error) {
	err = w.RunAll(ctx, job, r, progress)
	if err == nil {
		result, err = w.beginCommit(ctx, job)
	}
	if err != nil && (w.local.Journaled || ctx.Err() != nil) {
		w.Close()
	} else {
		w.Abandon()
	}
	return result, err
}

// Resumable reports whether the folder of a local job holds work that a further
// attempt would not repeat.
func (w *Work) Resumable() bool {
	pattern := "*/*" + receiptSuffix
	if w.local.Journaled {
		pattern = "*/*" + journalSuffix
	}
	return !w.local.Once && slices.ContainsFunc(w.glob(pattern), func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.Size() > 0
	})
}

// Close ends an attempt at a local job, and keeps the folder if it is resumable.
func (w *Work) Close() {
	if w.Resumable() {
		w.unlock()
	} else {
		w.Abandon()
	}
}

// Abandon ends a local job and deletes its folder.
func (w *Work) Abandon() {
	_ = w.empty() // the next Begin tries again
	w.unlock()
	_ = os.Remove(w.Dir)
}

// empty deletes all but the lock. The plan goes first, so that a folder which
// is only half emptied is not resumed.
func (w *Work) empty() error {
	_ = os.Remove(w.Path(planName))
	return w.removeAllBut(dirlock.Name)
}

func (w *Work) removeAllBut(names ...string) error {
	entries, err := os.ReadDir(w.Dir)
	for _, entry := range entries {
		if !slices.Contains(names, entry.Name()) {
			err = errors.Join(err, os.RemoveAll(w.Path(entry.Name())))
		}
	}
	return err
}

// dropReceipts makes every task pending again.
func (w *Work) dropReceipts() (err error) {
	for _, receipt := range w.glob("*/*" + receiptSuffix) {
		gathered := filepath.Dir(receipt) + receiptSuffix
		err = errors.Join(err, os.RemoveAll(gathered), os.Remove(receipt))
	}
	return err
}

func (w *Work) glob(pattern string) []string {
	paths, _ := fs.Glob(os.DirFS(w.Dir), pattern)
	for i, path := range paths {
		paths[i] = w.Path(path)
	}
	return paths
}
