package loop

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/pelletier/go-toml/v2"
	"github.com/zeebo/xxh3"

	"github.com/chessmill/chessmill/internal/sys/atomicfile"
	"github.com/chessmill/chessmill/internal/sys/dirlock"
	"github.com/chessmill/chessmill/internal/sys/output"
	"github.com/chessmill/chessmill/internal/sys/pathname"
	"github.com/chessmill/chessmill/internal/sys/stage"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/model/quantised"
)

const historyFormat = 1

// NetPath returns the best network of a run of self-play, in the form that engines read.
func (f Folder) NetPath() string { return f.path("net.bin") }

func (f Folder) historyPath() string { return f.path("selfplay.json") }

// generation returns the path of what is kept of generation n.
func (f Folder) generation(n int, ending string) string {
	return filepath.Join(f.path("generations"), fmt.Sprintf("%03d%s", n, ending))
}

func (f Folder) checkpoint(n int) string { return f.generation(n, ".safetensors") }
func (f Folder) exported(n int) string   { return f.generation(n, ".bin") }
func (f Folder) rows(n int) string       { return f.generation(n, "-rows") }

// scratch returns the path of a file that is needed only while generation n is under way.
func (f Folder) scratch(n int, name string) string {
	return filepath.Join(f.generation(n, "-work"), name)
}

func (f Folder) makeScratch(n int) error { return os.MkdirAll(f.scratch(n, ""), 0o777) }

func (f Folder) readHistory() (*History, error) {
	h := &History{Folder: f}
	content, err := os.ReadFile(f.historyPath())
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(content, h); err != nil {
		return nil, fmt.Errorf("%s is damaged (%w): start a new run, with --init for its best network", f.historyPath(), err)
	}
	if h.Format > historyFormat {
		return nil, fmt.Errorf("%s has format %d, which is newer than this version reads: update chessmill", f.historyPath(), h.Format)
	}
	return h, nil
}

func (h *History) save() error {
	content, err := json.MarshalIndent(h, "", " ")
	if err != nil {
		return err
	}
	return atomicfile.WriteFile(h.historyPath(), append(content, '\n'))
}

// hashes returns History.Recipe and History.Play. Files count by their content.
func (o *SelfplayOptions) hashes() (recipe, play string, err error) {
	hash := func(settings ...any) string { return fmt.Sprintf("%016x", xxh3.HashString(fmt.Sprintln(settings...))) }
	training, err := toml.Marshal(o.Train)
	recipe = hash(o.Init != "", stage.Digest(o.Init), o.Seed, filepath.Base(o.Program), o.NetOption, o.Options, string(training))
	return recipe, hash(o.Games, o.Nodes, o.Openings.Chess960, stage.Digest(o.Openings.File), o.Openings.RandomPlies), err
}

// openSelfplay locks the run's folder, and takes up the run there or starts it. Without
// Dir, that is the latest numbered folder in which this run is unfinished, or a new one.
func openSelfplay(ctx context.Context, o SelfplayOptions) (s *selfplay, unlock func(), err error) {
	init, err := o.check(ctx)
	if err != nil {
		return nil, nil, err
	}
	recipe, play, err := o.hashes()
	if err != nil {
		return nil, nil, err
	}
	f := Folder(o.Dir)
	for _, earlier := range numberedFolders() {
		if h, err := earlier.readHistory(); f == "" && err == nil && h.Recipe == recipe && h.Play == play && !h.Finished && !earlier.busy() {
			f = earlier
		}
	}
	if f == "" {
		dir, err := atomicfile.MkdirNumbered(runsFolder)
		if f = Folder(dir); err != nil {
			return nil, nil, err
		}
	}
	if unlock, err = dirlock.Lock(string(f)); err != nil {
		return nil, nil, err
	}
	for _, path := range []string{f.historyPath(), f.BestPath(), f.NetPath(), quantised.ShapePath(f.NetPath()), f.ReportPath()} {
		atomicfile.RemoveAbandoned(path)
	}
	atomicfile.RemoveStale(f.path("generations"), generationFile.MatchString)
	s = &selfplay{options: o}
	// Force starts again only with other settings, or if nothing is left to do, so that a higher limit loses nothing.
	if s.History, err = f.readHistory(); err == nil && s.Recipe == recipe && (!o.Force || s.Play == play && (!s.Finished || !s.over())) {
		s.notef("going on with the run in %s, after generation %d", f, len(s.Generations))
		s.Finished, s.Play = false, play
	} else if err == nil && !o.Force {
		err = fmt.Errorf("%s holds a run already, with other settings: give the same flags and config file to go on with it, or choose another --out", f)
	} else if errors.Is(err, fs.ErrNotExist) || o.Force {
		s.History = &History{Folder: f, Format: historyFormat, Recipe: recipe, Play: play, Start: cmp.Or(pathname.Stored(o.Init), "material"), Generations: []Generation{}}
		err = s.clear()
	}
	if err == nil {
		err = s.save()
	}
	if err == nil && init != nil && len(s.Generations) == 0 {
		err = cmp.Or(s.makeScratch(1), s.keep(0, init))
	}
	if err == nil {
		err = s.tidy()
	}
	if err != nil {
		unlock()
		return nil, nil, err
	}
	return s, unlock, nil
}

func (f Folder) busy() bool {
	unlock, err := dirlock.Lock(string(f))
	if err == nil {
		unlock()
	}
	return err != nil
}

// clear makes room for a new run, if Force allows that.
func (s *selfplay) clear() error {
	if s.options.Force && s.holds(s.options.Init) {
		return fmt.Errorf("--force would delete %s, which the run starts from: choose another --out", s.options.Init)
	}
	if err := s.checkFree(s.options.Force, s.NetPath(), quantised.ShapePath(s.NetPath()), s.path("generations")); err != nil {
		return err
	}
	return s.removeEarlierRun("")
}

// keep saves a generation's network, and exports it if a program is to play with it.
func (s *selfplay) keep(n int, network *model.Network) error {
	if err := network.Save(s.checkpoint(n)); err != nil || s.options.Program == "" {
		return err
	}
	return export(network, s.exported(n))
}

func export(network *model.Network, path string) error {
	_, _, err := quantised.Export(network, output.Target{Path: path, Format: ".bin", Force: true}, "")
	return err
}

// tidy brings the best network and the report up to date, and deletes what no later generation needs.
func (s *selfplay) tidy() error {
	const allKept = 100 // networks; of later ones, every tenth is
	done, best := len(s.Generations), s.Best()
	for n := 1; n <= done; n++ {
		unneeded := []string{s.scratch(n, "")}
		if n == done {
			unneeded = append(unneeded, stage.ResumeDirs(s.rows(n)+".selfplay")...)
		} else if n > allKept && n%10 != 0 && n != best {
			unneeded = append(unneeded, s.checkpoint(n), s.exported(n), quantised.ShapePath(s.exported(n)))
		}
		if n <= done+1-s.options.lesson(done+1).window {
			unneeded = append(unneeded, s.rows(n))
		}
		for _, path := range unneeded {
			if err := os.RemoveAll(path); err != nil {
				return err
			}
		}
	}
	if done == 0 {
		return nil
	}
	if !exists(s.checkpoint(best)) { // none has beaten material, which is no network
		best = done
	}
	network, err := model.Load(s.checkpoint(best))
	if err != nil {
		return err
	}
	if err := cmp.Or(network.Save(s.BestPath()), export(network, s.NetPath())); err != nil || s.options.Report == nil {
		return err
	}
	return s.options.Report(s.History)
}

var generationFile = regexp.MustCompile(`^\d{3,}(\.safetensors|\.bin|\.json|-rows.*|-work)$`)

// removeSelfplay deletes what only a run of self-play writes. Its history goes last, so that this can be repeated.
func (f Folder) removeSelfplay() error {
	if !exists(f.historyPath()) {
		return nil
	}
	paths, _ := filepath.Glob(filepath.Join(f.path("generations"), "*"))
	paths = slices.DeleteFunc(paths, func(path string) bool { return !generationFile.MatchString(filepath.Base(path)) })
	if err := atomicfile.WriteFile(f.historyPath(), []byte("{}")); err != nil { // no longer a run that can go on
		return err
	}
	for _, path := range append(paths, f.NetPath(), quantised.ShapePath(f.NetPath()), f.historyPath()) {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	_ = os.Remove(f.path("generations")) // stays if it holds the user's files
	return nil
}
