// Package source opens an input of a run as a dataset. A dataset is used as it is, and
// another trainer's binary file is read in place. Anything else, and a dataset that is
// filtered, is built as a dataset in the run's folder.
package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/dataset/inplace"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/sys/output"
	"github.com/chessmill/chessmill/pgn"
)

// An Input is a dataset, file, folder or address, with the way in which it is read.
type Input struct {
	Path      string
	Filters   filter.Options
	Reading   dataset.Reading
	SkipDraws bool
	// Run and Hash are set for an input of a stored run: its folder, and the hash of the rows.
	Run, Hash string
}

// ToJudgeOn returns the path of the rows that judge a run unless others are named. That is its first input,
// but usual takes the place of an input that is a dataset, if there is one at usual.
func ToJudgeOn(ctx context.Context, inputs []Input, usual string) string {
	if _, err := dataset.Open(usual); len(inputs) == 0 || err == nil && !inputs[0].NeedsNoBuild(ctx) {
		return usual
	}
	return cmp.Or(inputs[0].built(), inputs[0].Path)
}

// Find returns the first of the inputs that path names, or else path as a plain input.
// A dataset that a run filtered is found as it is.
func Find(ctx context.Context, inputs []Input, path string) Input {
	for _, in := range inputs {
		if in.Path != path && !output.SameFile(in.Path, path) {
			continue
		}
		if in.filtered() {
			if _, err := dataset.OpenContext(ctx, path); err == nil {
				break
			}
		}
		return in
	}
	return Input{Path: path}
}

// NeedsNoBuild reports whether the input is read in place, or its run has built it.
func (in Input) NeedsNoBuild(ctx context.Context) bool {
	sources, _ := in.list(ctx, nil)
	return in.built() != "" || inplace.CanRead(sources)
}

func (in Input) filtered() bool { return in.SkipDraws || !reflect.ValueOf(in.Filters).IsZero() }

// Stored returns the dataset that the run built from the input, or else the one at its
// path. It returns nil if other data lies there.
func (in Input) Stored(ctx context.Context) (*dataset.Dataset, error) {
	d, err := dataset.OpenContext(ctx, cmp.Or(in.built(), in.Path))
	switch {
	case err == nil || in.built() != "":
		return d, err
	case in.Path == input.Stdin:
		return nil, nil
	case input.IsURL(in.Path):
		if errors.Is(err, dataset.ErrNotDataset) || filepath.Ext(input.Redact(in.Path)) != "" {
			return nil, nil
		}
		return nil, err
	}
	info, statErr := os.Stat(in.Path)
	if statErr != nil {
		return nil, fmt.Errorf("there is no file %s, and %w", in.Path, err)
	}
	if info.IsDir() {
		if sources, _ := in.list(ctx, nil); len(sources) == 0 || len(sources) == 1 && sources[0].Path == in.Path {
			return nil, err
		}
	}
	return nil, nil
}

// list returns the sources of a local file or folder, and none of what can be read only once.
func (in Input) list(ctx context.Context, passedOver func(name string)) ([]input.Source, error) {
	if info, err := os.Stat(in.Path); err != nil || in.Path == input.Stdin || !info.IsDir() && !info.Mode().IsRegular() {
		return nil, nil //nolint:nilerr // a build says what is wrong with it
	}
	return feed.NewFinder(formats.Options(in.Reading), nil, passedOver).WithContext(ctx).List([]string{in.Path})
}

// An Opener opens inputs. Every field may be left out.
type Opener struct {
	Encoding encode.Encoding // of rows that come from files
	// LeastHistory has a dataset with fewer earlier positions built again.
	LeastHistory int
	// Folder returns the run's folder. Without it, an input that needs a build is an error.
	Folder  func() (string, error)
	Threads int
	Stdin   io.Reader

	Progress   func(stage string, done, total int64)
	Note, Warn func(text string)
	Fault      func(*pgn.Fault)
}

// Open returns the rows of an input.
func (o Opener) Open(ctx context.Context, in Input) (*dataset.Dataset, error) {
	stored, err := in.Stored(ctx)
	if err != nil {
		return nil, err
	}
	return o.Complete(ctx, in, stored)
}

// Complete is Open for a caller that has what Input.Stored returned.
func (o Opener) Complete(ctx context.Context, in Input, stored *dataset.Dataset) (*dataset.Dataset, error) {
	if in.built() != "" || stored != nil && !in.filtered() && stored.History >= o.LeastHistory {
		return stored, nil
	}
	opts := build.Defaults()
	opts.Filters, opts.Reading, opts.SkipDraws = in.Filters, in.Reading, in.SkipDraws
	opts.Layout, opts.StripPaths, opts.Force = dataset.Packed, true, true
	opts.Threads, opts.Stdin, opts.Progress, opts.Note, opts.Warn, opts.Fault = o.Threads, o.Stdin, o.Progress, o.Note, o.Warn, o.Fault
	if stored != nil { // which passes on its other settings
		opts.Dedupe, opts.History = stored.Dedupe, max(stored.History, o.LeastHistory)
		opts.Spec, opts.Given = stored.Boards().Spec, []string{"spec"}
		return o.build(ctx, in, opts)
	}
	opts.Encoding, opts.Flip = o.Encoding, true
	opts.History = max(opts.History, o.LeastHistory)

	var passedOver []string
	sources, err := in.list(ctx, func(name string) { passedOver = append(passedOver, name) })
	if err != nil {
		return nil, err
	} else if !inplace.CanRead(sources) {
		return o.build(ctx, in, opts)
	}
	if o.Folder != nil { // a folder that is taken should show before the files are read
		if _, err := o.Folder(); err != nil {
			return nil, err
		}
	}
	for _, name := range passedOver {
		o.notef("passing over %s: not a file of games or positions that chessmill can read", name)
	}
	d, err := inplace.Open(ctx, in.Path, sources, opts)
	if err == nil {
		o.notef("%s: %d training rows, read in place", in.Path, d.Rows[dataset.Train])
	}
	return d, err
}

func (o Opener) notef(format string, args ...any) {
	if o.Note != nil {
		o.Note(fmt.Sprintf(format, args...))
	}
}
