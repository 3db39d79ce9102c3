package build

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/internal/card"
	"github.com/chessmill/chessmill/dataset/internal/spill"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/sys/atomicfile"
	"github.com/chessmill/chessmill/internal/sys/dirlock"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

// The files beside the manifest.
const (
	movesName  = "moves.txt"
	cardName   = "README.md"
	faultsName = "skipped.jsonl"
)

// The move table is written first, because it shows that a folder is a dataset's
// even if the manifest is damaged or not there yet.
var sideFiles = []string{movesName, cardName, faultsName}

var shardName = regexp.MustCompile(`^\d{4}-\d{5}\.(arrow|parquet)$`)

func moveTable(s encode.Spec) string { return strings.Join(s.Moves(), "\n") + "\n" }

// A folder is the place of a dataset, locked for writing.
type folder struct {
	dir    string
	unlock func()

	current *dataset.Dataset // what is there, or nil
	openErr error            // why current is nil
	base    *dataset.Dataset // current, if it is appended to
}

// claim locks a folder and checks that a dataset may be written there.
func claim(dir string, appending, force bool) (*folder, error) {
	f, err := lockFolder(dir)
	if err != nil {
		return nil, err
	}
	if err := f.prepare(appending, force); err != nil {
		f.unlock()
		return nil, err
	}
	return f, nil
}

// lockFolder also finishes or undoes what a killed writer had begun there.
func lockFolder(dir string) (*folder, error) {
	if dir == "" {
		return nil, errors.New("the dataset's folder has no name")
	}
	unlock, err := dirlock.Lock(dir)
	if err != nil {
		return nil, err
	}
	f := &folder{dir: dir, unlock: unlock}
	f.current, f.openErr = dataset.Open(dir)
	if f.current != nil && isInterim(&f.current.Manifest) {
		if err := f.resume(); err != nil {
			unlock()
			return nil, err
		}
		f.current, f.openErr = dataset.Open(dir)
	}
	f.tidy()
	if f.outcomeOf(f.path(workName)) != nil {
		_ = stage.Remove(f.path(workName))
	}
	stage.Sweep(f.path(workName))
	return f, nil
}

// Recover finishes or undoes a commit into dir that was killed. Every writer does
// so first, which may move the shards. So a job that reads the dataset that it
// will replace calls Recover before it opens that.
func Recover(dir string) error {
	if !exists(filepath.Join(dir, dataset.ManifestName)) {
		return nil
	}
	f, err := lockFolder(dir)
	if err == nil {
		f.unlock()
	}
	return err
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, filepath.FromSlash(name)) }

// place returns where a side file goes. People add to a card, so one that has
// been edited stays, and the new one takes the first of README.1.md and so on
// that is missing or unedited.
func (f *folder) place(name string) string {
	path := f.path(name)
	for n := 1; name == cardName && isEditedCard(path); n++ {
		path = f.path(fmt.Sprintf("README.%d.md", n))
	}
	return path
}

func isEditedCard(path string) bool {
	text, _ := os.ReadFile(path)
	return exists(path) && !card.IsUnedited(text)
}

// holds reports whether the manifest there has the given hash.
func (f *folder) holds(hash string) bool { return f.current != nil && f.current.Hash() == hash }

func (f *folder) isOurs() bool {
	text, _ := os.ReadFile(f.path(movesName))
	return f.current != nil || slices.ContainsFunc(encode.Specs(), func(s encode.Spec) bool { return string(text) == moveTable(s) })
}

// prepare checks that the options allow writing over what is in the folder.
func (f *folder) prepare(appending, force bool) error {
	switch hasManifest := exists(f.path(dataset.ManifestName)); {
	case !f.isOurs():
		return f.checkUnused()
	case !hasManifest && !force && len(f.unlisted(nil)) > 0:
		return fmt.Errorf("%s holds shards but no %s: restore that, or replace them with --force", f.dir, dataset.ManifestName)
	case !hasManifest:
		return nil
	case appending && f.current == nil:
		return f.openErr
	case appending:
		f.base = f.current
	case !force:
		return fmt.Errorf("%s already holds a dataset: add to it with --append, replace it with --force, or choose another folder", f.dir)
	}
	return nil
}

// checkUnused makes sure that a dataset would neither replace other files
// nor share their folders.
func (f *folder) checkUnused() error {
	names := append([]string{dataset.ManifestName}, sideFiles...)
	for _, split := range spill.Splits {
		entries, _ := os.ReadDir(f.path(string(split)))
		for _, entry := range entries {
			names = append(names, string(split)+"/"+entry.Name())
		}
	}
	for _, name := range names {
		if exists(f.path(name)) {
			return fmt.Errorf("%s is in the way, and chessmill did not write it, so not even --force replaces it; move it or choose another folder", f.path(name))
		}
	}
	return nil
}

// tidy removes what an earlier writer left and the manifest does not list.
func (f *folder) tidy() {
	atomicfile.RemoveStale(f.dir, func(name string) bool { return name == dataset.ManifestName })
	switch {
	case f.current != nil:
		f.prune(&f.current.Manifest)
	case !exists(f.path(dataset.ManifestName)) && exists(f.path(incomingName)) && f.isOurs():
		// The first build was cut short while it moved its files into place.
		f.prune(new(dataset.Manifest))
		for i := range sideFiles {
			_ = os.Remove(f.place(sideFiles[len(sideFiles)-1-i]))
		}
	}
	_ = os.RemoveAll(f.path(incomingName))
}

// unlisted returns the files that are named like shards but are not among those given.
func (f *folder) unlisted(shards []dataset.Shard) (paths []string) {
	listed := map[string]bool{}
	for _, s := range shards {
		listed[path.Clean(filepath.ToSlash(s.Path))] = true // another program may have written the manifest
	}
	for _, split := range spill.Splits {
		entries, _ := os.ReadDir(f.path(string(split)))
		for _, entry := range entries {
			if name := string(split) + "/" + entry.Name(); shardName.MatchString(entry.Name()) && !listed[name] {
				paths = append(paths, f.path(name))
			}
		}
	}
	return paths
}

func (f *folder) prune(m *dataset.Manifest) {
	for _, file := range f.unlisted(m.Shards) {
		_ = os.Remove(file) // the next writer tries again
	}
	for _, split := range spill.Splits {
		if info, err := os.Lstat(f.path(string(split))); err == nil && info.IsDir() {
			_ = os.Remove(f.path(string(split))) // if it is empty
		}
	}
}
