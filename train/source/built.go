package source

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/sys/output"
)

// A dataset that a run builds is named for its hash. So the run's settings say where it
// is, and a run that replaces another leaves the other's data alone until it has started.

const unfinished = ".chessmill-input"

var builtName = regexp.MustCompile(`^input_[0-9a-f]{12}$`)

func nameFor(hash string) string { return fmt.Sprintf("input_%.12s", hash) }

// built returns the folder of the dataset that the run built from the input, or "".
func (in Input) built() string {
	if name := nameFor(in.Hash); in.Run != "" && builtName.MatchString(name) {
		if _, err := os.Stat(filepath.Join(in.Run, name)); err == nil {
			return filepath.Join(in.Run, name)
		}
	}
	return ""
}

func (o Opener) build(ctx context.Context, in Input, opts build.Options) (*dataset.Dataset, error) {
	name := input.Redact(in.Path)
	if o.Folder == nil {
		return nil, fmt.Errorf("%s is %w, and cannot be read in place: make one of it with build-dataset", name, dataset.ErrNotDataset)
	}
	run, err := o.Folder()
	if err != nil {
		return nil, err
	}
	scratch := filepath.Join(run, unfinished)
	defer os.RemoveAll(scratch)
	if _, err := build.Run(ctx, scratch, []string{in.Path}, opts); err != nil {
		return nil, err
	}
	d, err := dataset.Open(scratch)
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(run, nameFor(d.Hash()))
	if err := os.RemoveAll(dir); err != nil { // the same rows, but perhaps damaged
		return nil, err
	}
	if err := os.Rename(scratch, dir); err != nil {
		return nil, err
	}
	o.notef("%s: %d training rows, built in %s", name, d.Rows[dataset.Train], dir)
	return dataset.Open(dir)
}

// RemoveUnused deletes the datasets that runs have built in a folder, but for those of the inputs.
func RemoveUnused(run string, inputs []Input) {
	_ = os.RemoveAll(filepath.Join(run, unfinished)) // of a process that was killed
	entries, _ := os.ReadDir(run)
	for _, entry := range entries {
		dir := filepath.Join(run, entry.Name())
		used := slices.ContainsFunc(inputs, func(in Input) bool { return nameFor(in.Hash) == entry.Name() || output.SameFile(in.Path, dir) })
		if builtName.MatchString(entry.Name()) && !used {
			if d, err := dataset.Open(dir); err == nil && nameFor(d.Hash()) == entry.Name() {
				_ = os.RemoveAll(dir)
			}
		}
	}
}

// Changed reports whether the input's files are no longer those from which the run built
// the dataset d. Files that are gone or remote are not missed.
func (in Input) Changed(ctx context.Context, d *dataset.Dataset) bool {
	if in.built() == "" {
		return false
	}
	sources, _ := in.list(ctx, nil)
	sources = slices.DeleteFunc(sources, func(s input.Source) bool { return output.SameFile(s.Path, in.built()) })
	return len(sources) > 0 && !slices.EqualFunc(sources, d.Inputs, isUnchanged)
}

func isUnchanged(s input.Source, was dataset.Input) bool {
	if s.Holds == formats.Dataset {
		d, err := dataset.Open(s.Path)
		return err == nil && d.Hash() == was.SHA256
	}
	if s.Size != was.Bytes || s.Member+s.Sheet != "" || was.SHA256 == "" {
		return s.Size == was.Bytes
	}
	file, err := os.Open(s.Path)
	if err != nil {
		return false
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return err == nil && hex.EncodeToString(hash.Sum(nil)) == was.SHA256
}
