package train

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"github.com/chessmill/chessmill/internal/sys/atomicfile"
	"github.com/chessmill/chessmill/internal/sys/dirlock"
	"github.com/chessmill/chessmill/internal/sys/text"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train/internal/backend"
	"github.com/chessmill/chessmill/train/source"
)

// The files of a run, which docs/run-folder.md describes.
const (
	configFile  = "config.toml"
	bestFile    = "best.safetensors"
	metricsFile = "metrics.jsonl"
	resumeFile  = "resume.safetensors"
)

var runFile = regexp.MustCompile(`^(config\.toml|metrics\.jsonl|report\.html|events\.out\.tfevents\.chessmill|(best|resume|epoch_\d+)\.safetensors)$`)

// ErrExists is returned, wrapped, for a folder that holds a run's files already.
var ErrExists = errors.New("holds a run already")

// A folder is a run on disk.
type folder struct {
	dir    string
	unlock func()
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f *folder) checkpoint(epoch int) string {
	return f.path(fmt.Sprintf("epoch_%d.safetensors", epoch))
}

// runFiles lists the files in dir that a run writes.
func runFiles(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, entry := range entries {
		if runFile.MatchString(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// lockFolder keeps other trainers out of dir until the folder's unlock.
func lockFolder(dir string) (*folder, error) {
	unlock, err := dirlock.Lock(dir)
	if err != nil {
		return nil, err
	}
	atomicfile.RemoveStale(dir, runFile.MatchString)
	return &folder{dir: dir, unlock: unlock}, nil
}

// claimFolder locks the folder of a new run: dir, or else the next of runs/001,
// runs/002 and so on. With force, it may hold an earlier run, which is returned.
func claimFolder(dir string, force bool) (f *folder, earlier []string, err error) {
	if dir == "" {
		dir, err = atomicfile.MkdirNumbered("runs")
		if err != nil {
			return nil, nil, err
		}
	}
	f, err = lockFolder(dir)
	if err != nil {
		return nil, nil, err
	}
	earlier, err = runFiles(dir)
	if len(earlier) > 0 {
		if !force {
			err = fmt.Errorf("%s %w (%s)", dir, ErrExists, earlier[0])
		} else if _, notOurs := ReadConfig(dir); notOurs != nil {
			err = fmt.Errorf("%s holds %s but no config.toml that a run wrote, so it is left alone: choose another folder", dir, earlier[0])
		}
	}
	if err != nil {
		f.unlock()
		return nil, nil, err
	}
	return f, earlier, nil
}

// Remove deletes the run in dir, and leaves the folder and its other files.
// If dir's config.toml is not one that a run wrote, it deletes nothing.
func Remove(dir string) error {
	if names, err := runFiles(dir); err != nil || len(names) == 0 {
		return err
	}
	f, names, err := claimFolder(dir, true)
	if err != nil {
		return err
	}
	defer f.close()
	return f.removeRun(names)
}

// removeUnusedInputs deletes the datasets that were built for runs which the folder does not hold.
func (f *folder) removeUnusedInputs() {
	config, err := ReadConfig(f.dir)
	if _, missing := os.Stat(f.path(configFile)); err == nil || errors.Is(missing, fs.ErrNotExist) {
		source.RemoveUnused(f.dir, config.inputs(f.dir))
	}
}

func (f *folder) close() {
	f.removeUnusedInputs()
	f.unlock()
}

// A claim takes a folder when it is first needed, so that an early error leaves nothing behind.
type claim struct {
	take   func() (*folder, error)
	folder *folder
}

func (c *claim) dir() (_ string, err error) {
	if c.folder == nil {
		if c.folder, err = c.take(); err != nil {
			return "", err
		}
	}
	return c.folder.dir, nil
}

func (c *claim) release() {
	if c.folder != nil {
		c.folder.close()
	}
}

// removeRun deletes the state first and the settings last. If it is interrupted,
// what is left is a run that resumes from its start.
func (f *folder) removeRun(names []string) error {
	middle := slices.DeleteFunc(names, func(name string) bool { return name == resumeFile || name == configFile })
	for _, name := range slices.Concat([]string{resumeFile}, middle, []string{configFile}) {
		if err := os.Remove(f.path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// configTables is a config.toml.
type configTables struct {
	Train Config `toml:"train"`
}

// ReadConfig returns the settings of the run in dir, for Resume.
func ReadConfig(dir string) (Config, error) {
	config, err := readStoredConfig(dir)
	config.findPaths(dir)
	return config, err
}

func readStoredConfig(dir string) (Config, error) {
	path := filepath.Join(dir, configFile)
	content, err := text.ReadConfig(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Config{}, fmt.Errorf("%s holds no run, as it has no %s: name a run's folder, or start a new run", dir, configFile)
	}
	if err != nil {
		return Config{}, err
	}
	tables := configTables{DefaultConfig()}
	tables.Train.ClockResults = true // in a run that does not say
	if err := toml.Unmarshal(content, &tables); err != nil {
		return Config{}, fmt.Errorf("%s: %w", path, err)
	}
	// People name their own recipes config.toml too, and Resume would write over one.
	if len(tables.Train.DatasetHashes) == 0 {
		return Config{}, fmt.Errorf("%s holds no run, as its %s has no dataset-hash: name a run's folder, or start a new run with --config %s", dir, configFile, path)
	}
	return tables.Train, nil
}

// stillAuto matches the settings that have not been chosen yet, which are left to their default.
var stillAuto = regexp.MustCompile(`(?m)^(eval-scale|eval-weight|lr|weight-decay) = -1\.0\n`)

func (f *folder) saveConfig(c Config) error {
	c.storePaths(f.dir)
	content, err := toml.Marshal(configTables{c})
	if err != nil {
		return err
	}
	return atomicfile.WriteFile(f.path(configFile), stillAuto.ReplaceAll(content, nil))
}

// saveEpoch writes the latest of the status's epochs. The epoch is finished once
// the state, which comes last, is saved. Until then, resuming trains it again.
func (f *folder) saveEpoch(status *Status, net *model.Network, state *backend.State) error {
	epoch := status.Epochs[len(status.Epochs)-1]
	if err := net.Save(f.checkpoint(epoch.Epoch)); err != nil {
		return err
	}
	if status.Best().Epoch == epoch.Epoch {
		if err := net.Save(f.path(bestFile)); err != nil {
			return err
		}
	}
	if err := f.saveMetrics(status.Epochs); err != nil {
		return err
	}
	return saveState(f.path(resumeFile), len(status.Epochs), net, state)
}

func (f *folder) saveMetrics(epochs []Epoch) error {
	var lines bytes.Buffer
	for _, epoch := range epochs {
		if err := json.NewEncoder(&lines).Encode(epoch); err != nil {
			return err
		}
	}
	return atomicfile.WriteFile(f.path(metricsFile), lines.Bytes())
}

// readMetrics returns the first lines of the metrics.
func (f *folder) readMetrics(count int) ([]Epoch, error) {
	if count == 0 {
		return nil, nil
	}
	path := f.path(metricsFile)
	content, err := text.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, initRemedy)
	}
	var epochs []Epoch
	for line := range bytes.Lines(content) {
		epoch := Epoch{Epoch: -1}
		if len(epochs) == count || json.Unmarshal(line, &epoch) != nil || epoch.Epoch != len(epochs) {
			break
		}
		epochs = append(epochs, epoch)
	}
	if len(epochs) < count {
		return nil, fmt.Errorf("%s: line %d is not that of epoch %d; %s", path, len(epochs)+1, len(epochs), initRemedy)
	}
	return epochs, nil
}

// rollBack undoes what a killed run wrote of an unfinished epoch.
func (f *folder) rollBack(status *Status) error {
	if len(status.Epochs) == 0 {
		return nil
	}
	if err := os.Remove(f.checkpoint(len(status.Epochs))); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// The user may have deleted old checkpoints; then the best one stays as it is.
	if best, err := model.Load(f.checkpoint(status.Best().Epoch)); err == nil {
		if err := best.Save(f.path(bestFile)); err != nil {
			return err
		}
	}
	return f.saveMetrics(status.Epochs)
}
