package train

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/internal/sys/atomicfile"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/sys/pathname"
	"github.com/chessmill/chessmill/internal/sys/text"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train/source"
)

// People publish runs, so config.toml names a dataset or checkpoint by its path from
// the run's folder, or by its name alone if that path would show other folders.
// The full path is then kept in the user's cache folder, for resuming on this machine.

// paths returns the settings that name files.
func (c *Config) paths() []*string {
	paths := []*string{&c.Init}
	for i := range c.Datasets {
		paths = append(paths, &c.Datasets[i])
	}
	return paths
}

// storePaths gives the paths the form that they have in the config.toml of dir.
func (c *Config) storePaths(dir string) {
	c.Datasets = slices.Clone(c.Datasets)
	run, elsewhere := realPath(dir), map[int]string{}
	before, _ := readStoredConfig(dir) // a run that is resumed from another folder keeps its paths
	for i, path := range c.paths() {
		if *path == "" || input.IsURL(*path) || *path == input.Stdin {
			*path = input.Redact(*path)
			continue
		}
		full, _ := filepath.Abs(*path)
		full = filepath.Join(realPath(filepath.Dir(full)), filepath.Base(full))
		stored := pathname.Stored(*path)
		relative, err := filepath.Rel(run, full)
		relative = filepath.ToSlash(relative)
		named := slices.DeleteFunc(strings.Split(relative, "/"), func(part string) bool { return part == ".." })
		switch {
		case err == nil && slices.Contains(append(before.Datasets, before.Init), text.Escape(relative)):
			stored = relative
		case err != nil || len(named) > 0 && !strings.HasSuffix("/"+stored, "/"+strings.Join(named, "/")):
			elsewhere[i] = text.Escape(full)
		case strings.HasPrefix(relative, "../"):
			stored = relative
		default:
			stored = "./" + relative
		}
		*path = text.Escape(stored)
	}
	if cached := cachedPaths(run); len(elsewhere) > 0 && cached != "" {
		// Without this file, resuming asks for the datasets to be named again.
		content, _ := json.Marshal(elsewhere)
		if os.MkdirAll(filepath.Dir(cached), 0o700) == nil {
			_ = atomicfile.WriteFile(cached, content)
		}
	}
}

// findPaths undoes storePaths.
func (c *Config) findPaths(dir string) {
	run, elsewhere := realPath(dir), map[int]string{}
	if content, err := os.ReadFile(cachedPaths(run)); err == nil {
		_ = json.Unmarshal(content, &elsewhere)
	}
	for i, path := range c.paths() {
		*path = text.Unescape(*path)
		if strings.HasPrefix(*path, "./") || strings.HasPrefix(*path, "../") {
			*path = filepath.Join(run, *path)
			if local, ok := pathname.Local(*path); ok {
				*path = filepath.FromSlash(local)
			}
		} else if full := text.Unescape(elsewhere[i]); full != "" && !input.IsURL(*path) && !filepath.IsAbs(*path) && filepath.Base(full) == filepath.Base(*path) {
			*path = full
		}
	}
}

// cachedPaths returns the file for a run's full paths, or "" if the user has no cache folder.
func cachedPaths(run string) string {
	cache, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(cache, "chessmill", "runs", fmt.Sprintf("%x.json", sha256.Sum256([]byte(run))))
}

// realPath returns a folder's absolute path, without links if it exists.
func realPath(dir string) string {
	dir, _ = filepath.Abs(dir)
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return resolved
	}
	return dir
}

// ConfigOf returns the settings of the run in whose folder a checkpoint lies, or nil.
func ConfigOf(checkpoint string) *Config {
	config, _ := runOf(checkpoint)
	return config
}

// EvalWeightOf returns the eval weight that a checkpoint was trained with, if it or its run says so.
func EvalWeightOf(checkpoint string) (weight float64, known bool) {
	if net, err := model.Load(checkpoint); err == nil && net.Target != nil {
		return net.Target.EvalWeight, true
	}
	if run := ConfigOf(checkpoint); run != nil && checkpoint != "" && run.LastEvalWeight() != Auto {
		return run.LastEvalWeight(), true
	}
	return 0, false
}

func runOf(checkpoint string) (_ *Config, dir string) {
	checkpoint, err := filepath.EvalSymlinks(checkpoint)
	if err != nil {
		return nil, ""
	}
	config, err := ReadConfig(filepath.Dir(checkpoint))
	if err != nil {
		return nil, ""
	}
	return &config, filepath.Dir(checkpoint)
}

// DatasetsOf returns the inputs of the run in whose folder a checkpoint lies,
// and of the runs that Config.Init led it from.
func DatasetsOf(checkpoint string) (inputs []source.Input) {
	for visited := map[string]bool{"": true}; !visited[checkpoint]; {
		visited[checkpoint] = true
		config, dir := runOf(checkpoint)
		if config == nil { // the run command keeps its best checkpoint above its rounds, which share their inputs
			config, dir = runOf(filepath.Join(filepath.Dir(checkpoint), "round-0", filepath.Base(checkpoint)))
		}
		if config != nil {
			inputs, checkpoint = append(inputs, config.inputs(dir)...), config.Init
		}
	}
	return inputs
}
