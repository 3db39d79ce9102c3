// Package stage runs a long job as phases of repeatable tasks, whose state is
// a folder of files. One process may run all the tasks ([Local]), or any number
// of processes may run one each over a shared file system ([Plan]). The [Job]
// is the same either way.
//
// A task is finished once its receipt exists. It must write its other output
// under names of its own, or atomically and with the same bytes every time;
// then it can be killed, or run twice at once, without harm.
//
// A job that makes a stream of costly results, such as searches, writes them to
// a [Journal] for each task. On one machine it is best planned as a single
// task: its workers then start once and never wait for a task's end, and the
// journal lets it resume anywhere.
package stage

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/chessmill/chessmill/internal/sys/atomicfile"
	"github.com/chessmill/chessmill/internal/sys/dirlock"
)

const planName = "plan.json"

// ErrOtherPlan is wrapped by Plan's error for a folder that holds other work.
var ErrOtherPlan = errors.New("holds another job")

// Work is a folder with a plan in it.
type Work struct {
	Dir string
	plan

	// Only a local job has these.
	local  Local
	unlock func()
	memo   receiptMemo
}

type plan struct {
	Kind     string          `json:"kind"`
	Local    bool            `json:"local,omitempty"`
	Version  string          `json:"version"`
	Inputs   []fingerprint   `json:"inputs"`
	Settings json.RawMessage `json:"settings"`
	Sum      string          `json:"sum"` // a checksum of the other fields
}

func (p plan) sum() string {
	p.Sum = ""
	data, _ := marshal(p) // Settings is JSON already
	return fmt.Sprintf("%016x", xxh3.Hash(data))
}

// read loads a plan. Its checksum tells a damaged plan from another job's, but can be
// checked only if this build of the program wrote it.
func (p *plan) read(path string) error {
	if err := readJSON(path, p); err != nil {
		return err
	}
	if p.Version == "" || p.Version == version() && p.Sum != p.sum() {
		return damaged(path, errors.New("it is not as it was written"))
	}
	return nil
}

// A fingerprint changes when its file does.
type fingerprint struct {
	Path     string `json:"path"`
	Bytes    int64  `json:"bytes"`
	Modified int64  `json:"modified"`
}

func fingerprintOf(path string) (fingerprint, error) {
	info, err := os.Stat(path)
	if err != nil {
		return fingerprint{}, err
	}
	return fingerprint{path, info.Size(), info.ModTime().UnixNano()}, nil
}

// version identifies this build of the program. The start of an executable holds Go's
// build id.
var version = sync.OnceValue(func() string {
	name := "unknown"
	if info, ok := debug.ReadBuildInfo(); ok {
		name = info.Main.Version
	}
	path, _ := os.Executable()
	f, err := os.Open(path)
	if err != nil {
		return name
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, 64<<10))
	return fmt.Sprintf("%s, build %016x", name, xxh3.Hash(start))
})

// Plan prepares dir for a job of a registered kind. inputs are the files that
// must not change until it ends. If dir holds the very same plan, its finished
// tasks are kept; if it holds another, the error wraps ErrOtherPlan.
func Plan(dir, kind string, inputs []string, settings any) (*Work, error) {
	w, err := newWork(dir, plan{Kind: kind}, inputs, settings)
	if err != nil {
		return nil, err
	}
	if err := w.establish(); err != nil {
		return nil, err
	}
	return w, nil
}

func newWork(dir string, p plan, inputs []string, settings any) (w *Work, err error) {
	w = &Work{Dir: dir, plan: p}
	w.Version = version()
	for _, path := range inputs {
		input, err := fingerprintOf(path)
		if err != nil {
			return nil, err
		}
		w.Inputs = append(w.Inputs, input)
	}
	w.Settings, err = marshal(settings)
	w.Sum = w.sum()
	return w, err
}

// establish writes the plan, or checks that the folder has the same one.
func (w *Work) establish() error {
	var old plan
	if err := old.read(w.Path(planName)); errors.Is(err, fs.ErrNotExist) {
		return w.create()
	} else if err != nil {
		return err
	}
	if difference := w.differenceFrom(&old); difference != "" {
		return fmt.Errorf("%s %w, with %s; finish that one, delete the folder or name another", w.Dir, ErrOtherPlan, difference)
	}
	return nil
}

func (p *plan) differenceFrom(old *plan) string {
	switch {
	case p.Kind != old.Kind || p.Local != old.Local:
		return "another command"
	case p.Version != old.Version:
		return "another version of chessmill"
	case !slices.Equal(p.Inputs, old.Inputs):
		return "other inputs, or inputs that have changed since"
	case !bytes.Equal(p.Settings, old.Settings):
		return "other settings"
	}
	return ""
}

// create prepares a new work folder. It must be empty, because Commit deletes what is
// in it.
func (w *Work) create() error {
	if err := os.MkdirAll(w.Dir, 0o777); err != nil {
		return err
	}
	entries, err := os.ReadDir(w.Dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !atomicfile.IsTemp(entry.Name()) && entry.Name() != dirlock.Name {
			return fmt.Errorf("%s %w's files, such as %s; name a new or empty folder", w.Dir, ErrOtherPlan, entry.Name())
		}
	}
	return writeJSON(w.Path(planName), w.plan)
}

// CheckOutputs refuses an output within the work folder, which Commit would
// delete along with the tasks' files. Empty paths stand for no output.
func CheckOutputs(work string, outputs ...string) error {
	for _, output := range outputs {
		if output == "" {
			continue
		}
		if path, err := filepath.Rel(resolve(work), resolve(output)); err == nil && filepath.IsLocal(path) {
			return fmt.Errorf("%s lies in the work folder %s, which is emptied when the job ends; choose another place for one of them", output, work)
		}
	}
	return nil
}

// resolve makes a path absolute, and follows the links in the part of it that exists.
func resolve(path string) string {
	path, _ = filepath.Abs(path)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}

// Open reads the plan in dir. It refuses one that another version made, and
// one whose inputs have changed.
func Open(dir string) (*Work, error) {
	w := &Work{Dir: dir}
	if err := w.read(w.Path(planName)); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s holds no plan; make one with 'chessmill stage plan'", dir)
	} else if err != nil {
		return nil, err
	}
	if w.Local {
		return nil, fmt.Errorf("%s belongs to an interrupted %s; type that command again to resume it", dir, w.Kind)
	}
	if w.Version != version() {
		return nil, fmt.Errorf("the plan in %s was made by chessmill version %s, and this is %s; use one binary everywhere",
			dir, w.Version, version())
	}
	if w.Committed() || w.Committing() {
		return w, nil
	}
	if err := w.CheckInputs(); err != nil {
		return nil, err
	}
	return w, nil
}

// CheckInputs reports an input that has changed since the plan was made.
func (w *Work) CheckInputs() error {
	for _, planned := range w.Inputs {
		if now, _ := fingerprintOf(planned.Path); now != planned {
			return fmt.Errorf("%s has changed or gone since the plan was made; delete %s and plan again", planned.Path, w.Dir)
		}
	}
	return nil
}

// Remove deletes a work folder. The plan goes first, so that a folder which
// is only half deleted is not resumed.
func Remove(dir string) error {
	_ = os.Remove(filepath.Join(dir, planName))
	return os.RemoveAll(dir)
}

// Load decodes the settings that Plan was given.
func (w *Work) Load(settings any) error { return unmarshal(w.Settings, settings) }

// Path returns the path of a file within the folder.
func (w *Work) Path(names ...string) string { return filepath.Join(w.Dir, filepath.Join(names...)) }
