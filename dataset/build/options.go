package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/sys/limit"
	"github.com/chessmill/chessmill/internal/sys/stage"
	"github.com/chessmill/chessmill/pgn"
)

// Options say what to build. Start from Defaults.
type Options struct {
	// Form is not used when appending to a dataset that exists. A setting that is
	// left as in Defaults is taken from the datasets among the inputs, except for
	// Dedupe. An empty Compression is otherwise lz4 for Arrow and zstd for Parquet.
	dataset.Form
	// Given names, by their flags, settings that hold even at their default values:
	// "flip" turns a flipped input back to White's view.
	Given []string `json:",omitempty"`
	Seed  uint64
	// Buckets is the number of training shards; 0 is one for each million rows.
	Buckets   int
	SkipDraws bool
	Filters   filter.Options
	Reading   dataset.Reading
	Strict    bool // makes the first faulty game an error
	// License, such as "cc0-1.0", goes into the manifest and the card. Without it
	// an append keeps the dataset's, and a copy that of its sources.
	License string `json:",omitempty"`
	// Labeller is where the scores come from that a Writer's AddMined and AddLabelled get.
	Labeller *dataset.Labeller

	// Append adds a generation to the dataset, or creates it. Force replaces it.
	// Without either, a dataset that exists is an error.
	Append, Force bool

	// Nothing below changes the output.

	Threads int   `json:"-"` // 0 means every core
	Memory  int64 `json:"-"` // in bytes; 0 means 1 GiB

	// Stdin is read for the input "-", and StdinName, if set, names it in the dataset.
	Stdin     io.Reader `json:"-"`
	StdinName string    `json:"-"`

	Progress func(stage string, done, total int64) `json:"-"`
	// These are called one at a time.
	Fault func(*pgn.Fault)  `json:"-"` // a game or record is skipped as faulty
	Note  func(text string) `json:"-"`
	Warn  func(text string) `json:"-"`
}

// Defaults returns the options of build-dataset without any flag.
func Defaults() Options {
	return Options{Seed: 1, Form: dataset.Form{
		Layout:   dataset.Dense,
		Settings: dataset.Settings{FileFormat: "arrow", ChunkSize: 5000, Val: 0.05, Test: 0.05},
	}}
}

// Validate reports an option that is out of range, by the name of its flag.
func (o *Options) Validate() error {
	if o.Buckets < 0 || o.Buckets > maxShards {
		return fmt.Errorf("--buckets must be from 1 to %d", maxShards)
	}
	_, err := filter.New(o.Filters, o.Seed)
	return cmp.Or(o.checkOwnForm(), o.form().Validate(), feed.Validate(formats.Options(o.Reading)), limit.CheckThreads("threads", o.Threads), checkLicense(o.License), err)
}

// checkOwnForm refuses a view, history or layout that was asked for, and that a published spec does not have.
func (o *Options) checkOwnForm() error {
	if own := o.Own().Layout; o.Layout != own && (o.Layout == dataset.Sparse || slices.Contains(o.Given, "layout")) {
		return fmt.Errorf("the spec %s is always stored %s: leave out --layout", o.Spec, own)
	}
	asked := o.Encoding
	if !asked.Flip && !slices.Contains(o.Given, "flip") {
		asked.Flip = asked.Own().Flip
	}
	return asked.Validate()
}

func (o *Options) form() dataset.Form {
	form := o.Own()
	if form.Compression == "" {
		form.Compression = "lz4"
		if form.FileFormat == "parquet" {
			form.Compression = "zstd"
		}
	}
	if form.SplitBy == "game" {
		form.SplitBy = ""
	}
	if form.ValSince != "" {
		form.Val = 0
	}
	if form.TestSince != "" {
		form.Test = 0
	}
	return form
}

func (o *Options) resources() stage.Resources {
	return stage.Resources{Threads: cmp.Or(max(o.Threads, 0), runtime.GOMAXPROCS(0)), Memory: cmp.Or(max(o.Memory, 0), 1<<30)}
}

func (o *Options) list(ctx context.Context, inputs []string) ([]input.Source, error) {
	if len(inputs) == 0 {
		return nil, errors.New("no input is named")
	}
	if err := o.Validate(); err != nil {
		return nil, err
	}
	finder := feed.NewFinder(formats.Options(o.Reading), o.Stdin, func(name string) {
		(&hooks{opts: o}).note("passing over " + name + ": not a file of games or positions that chessmill can read")
	}).WithContext(ctx)
	if o.StdinName != "" && len(inputs) == 1 && inputs[0] == input.Stdin {
		source, err := finder.FromReader(o.StdinName, o.Stdin)
		return []input.Source{source}, err
	}
	return finder.List(inputs)
}

// hooks calls the functions in Options, if there are any, one at a time.
type hooks struct {
	mu   sync.Mutex
	opts *Options
}

func (h *hooks) note(text string) {
	if h.opts != nil {
		call(&h.mu, h.opts.Note, text)
	}
}

// warn passes the text to Options.Warn or, if that is nil, appends it to warnings.
func (h *hooks) warn(warnings []string, text string) []string {
	if h.opts == nil || h.opts.Warn == nil {
		return append(warnings, text)
	}
	call(&h.mu, h.opts.Warn, text)
	return warnings
}

func (h *hooks) fault(f *pgn.Fault) {
	if h.opts != nil {
		call(&h.mu, h.opts.Fault, f)
	}
}

func call[T any](mu *sync.Mutex, hook func(T), value T) {
	if hook != nil {
		mu.Lock()
		defer mu.Unlock()
		hook(value)
	}
}

// Summary says what one build or append did.
type Summary struct {
	Dir   string                  `json:"out"`
	Games dataset.Counts          `json:"games"`
	Rows  map[dataset.Split]int64 `json:"rows"`
	// Removed counts the positions of valid games that gave no row, by reason.
	Removed map[string]int64 `json:"removed"`
	Faults  int64            `json:"faults"` // the lines added to skipped.jsonl
	Shards  int              `json:"shards"`
	Bytes   int64            `json:"bytes"`
	// Total is the rows of the whole dataset, with those of earlier generations.
	Total map[dataset.Split]int64 `json:"total_rows"`
	// Warnings is filled only if Options.Warn is nil.
	Warnings []string `json:"warnings,omitempty"`
}
