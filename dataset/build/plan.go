package build

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/internal/sys/input"
)

const (
	// A shard's name has four digits for its generation and five for its number.
	maxGenerations = 10_000
	maxShards      = 100_000
	// minReadTask is the bytes of input below which parts share a task.
	minReadTask = 4 << 20
)

// A plan is all that the tasks of a build need to know.
type plan struct {
	Call       string // what was asked for, to recognise a repeated call
	Dir        string
	Force      bool
	Base       string // the hash of the dataset that is appended to, if any
	Generation int
	Remedy     string // the advice to give if an append would lose scores; empty for a Writer

	Form      dataset.Form
	Seed      uint64
	Buckets   int
	SkipDraws bool
	Filters   filter.Options
	Reading   dataset.Reading
	Strict    bool
	License   string

	Labellers []dataset.Labeller // of the finished dataset
	Inputs    []plannedInput
	Reads     [][]part // for each task of the read phase

	files []string // must not change during the build
	once  bool     // some input cannot be read again
}

type plannedInput struct {
	dataset.Input
	Name string // for messages, as Path may have lost its folders
	// Merged is not 0 for a dataset that was built with --dedupe; see noteMerged.
	Merged int `json:",omitempty"`
	// EvalSources maps a dataset's eval_source values to the new ones.
	EvalSources []int16 `json:",omitempty"`
}

// A part is a piece of a file, or a shard of a dataset.
type part struct {
	Input int // in plan.Inputs, or held
	Piece feed.Piece
	Shard int
}

// held is the Input of a part of the dataset that is appended to.
const held = -1

func (p part) isShard() bool { return p.Piece.Holds == formats.Dataset }

// rank orders the part's games among those with the same id.
func (p part) rank() int { return p.Input + 1 }

func describeCall(dir string, inputs []string, opts Options) string {
	text, _ := json.Marshal([]any{dir, inputs, opts})
	return string(text)
}

func newPlan(f *folder, opts *Options) (*plan, error) {
	if err := opts.Validate(); err != nil {
		return nil, err
	}
	p := &plan{
		Dir: f.dir, Force: opts.Force, Form: opts.form(), Seed: opts.Seed, Buckets: opts.Buckets,
		SkipDraws: opts.SkipDraws, Filters: opts.Filters, Reading: opts.Reading, Strict: opts.Strict,
		License: opts.License, Labellers: []dataset.Labeller{},
	}
	if f.base != nil {
		p.Base, p.Form, p.Generation = f.base.Hash(), f.base.Form, len(f.base.Generations)
		p.License, p.Labellers = cmp.Or(p.License, f.base.License), storedLabellers(&p.Form, f.base.Labellers)
		if err := p.addHeld(f.base); err != nil {
			return nil, err
		}
	}
	_, err := chunkWorkers(p.Form, opts.resources())
	return p, err
}

// addHeld plans to read which games and mined rows the dataset has already.
func (p *plan) addHeld(base *dataset.Dataset) error {
	switch {
	case base.Dedupe:
		return fmt.Errorf("%s was built with --dedupe, so nothing can be appended to it; build it again from all its inputs", base.Dir)
	case p.Generation >= maxGenerations:
		return fmt.Errorf("%s has %d generations, the most there can be; give it to build-dataset as input to make one of them", base.Dir, p.Generation)
	}
	for i, shard := range base.Shards {
		if _, err := base.ShardChunks(i); err != nil {
			return err
		}
		rejoined := shard.Generation < len(base.Generations) && base.Generations[shard.Generation].Rejoined > 0
		if shard.Split == dataset.Games || shard.Mined > 0 || rejoined {
			p.addShard(held, base.Dir, base, i)
		}
	}
	return nil
}

func (p *plan) addShard(in int, dir string, d *dataset.Dataset, shard int) {
	source := input.Source{Path: dir, Kind: input.Kind{Holds: formats.Dataset}, Size: d.Shards[shard].Bytes}
	p.addPart(part{Input: in, Piece: feed.Piece{Source: source}, Shard: shard})
}

// addPart adds a part to the last task if that is small, or if the input must
// be read in order, for --max-games or for records that go on in the next file.
func (p *plan) addPart(next part) {
	last := len(p.Reads) - 1
	if last < 0 || p.Filters.MaxGames == 0 && !next.Piece.Continues && (next.Piece.End > 0 || sizeOf(p.Reads[last]) >= minReadTask) {
		p.Reads, last = append(p.Reads, nil), last+1
	}
	p.Reads[last] = append(p.Reads[last], next)
}

func sizeOf(parts []part) (bytes int64) {
	for i := range parts {
		bytes += parts[i].Piece.Bytes()
	}
	return bytes
}

// addSources plans to read the inputs. With a pieceSize, it is for other
// processes: paths are made absolute and large plain files are cut.
func (p *plan) addSources(ctx context.Context, arguments []string, sources []input.Source, opts *Options, pieceSize int64) error {
	p.Inputs = make([]plannedInput, len(sources))
	datasets, err := p.openInputs(sources, opts)
	if err != nil {
		return err
	}
	if p.Base != "" {
		p.Remedy = p.remedy(arguments, datasets)
	}
	for i := range sources {
		source := &sources[i]
		p.Inputs[i].Name = source.Name()
		p.Inputs[i].Input = dataset.Input{Path: storedPath(&p.Form, source.StoredName()), Bytes: source.Size, Generation: p.Generation}
		switch {
		case source.IsPipe(), pieceSize == 0 && !source.ShowsChange():
			p.once = true
		case pieceSize > 0 && source.IsFile():
			source.Path, err = filepath.Abs(source.Path)
		case pieceSize > 0:
			err = source.CheckStorable()
		}
		if err != nil {
			return err
		}
	}
	pieces, err := p.cut(ctx, sources, opts, pieceSize)
	if err != nil {
		return err
	}
	for i, source := range sources {
		if d := datasets[i]; d != nil {
			if err := p.addDataset(i, source.Path, d, opts); err != nil {
				return err
			}
			continue
		}
		if source.IsFile() {
			p.files = append(p.files, source.Path)
		}
		for _, piece := range pieces[i] {
			p.addPart(part{Input: i, Piece: piece})
		}
	}
	p.files = slices.Compact(p.files) // the members of one archive
	return nil
}

// openInputs takes over the settings of the sources that are datasets, and returns
// those by their index.
func (p *plan) openInputs(sources []input.Source, opts *Options) (map[int]*dataset.Dataset, error) {
	byIndex, all := map[int]*dataset.Dataset{}, []*dataset.Dataset(nil)
	for i, source := range sources {
		if source.Holds != formats.Dataset {
			continue
		}
		d, err := dataset.Open(source.Path)
		if err != nil {
			return nil, err
		}
		if d.Dedupe && !p.Form.Dedupe {
			return nil, fmt.Errorf("%s was built with --dedupe, and its merged rows would lose their count; give --dedupe, and build a new dataset", d.Dir)
		}
		byIndex[i], all = d, append(all, d)
	}
	return byIndex, cmp.Or(p.noteMerged(byIndex), p.inherit(all, opts), p.inheritLicense(all, opts))
}

// cut returns the pieces of each source. Cutting a file also gives its hash,
// which no single task could then compute.
func (p *plan) cut(ctx context.Context, sources []input.Source, opts *Options, size int64) ([][]feed.Piece, error) {
	pieces := make([][]feed.Piece, len(sources))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(opts.resources().Threads)
	var done atomic.Int64
	for i, source := range sources {
		pieces[i] = feed.Whole(sources[i : i+1])
		text := source.Size
		if source.Framed {
			text *= 16 // more than PGN ever shrinks
		}
		if size == 0 || text <= size || !feed.CanSplit(source, formats.Options(p.Reading)) || p.Filters.MaxGames > 0 {
			continue
		}
		group.Go(func() (err error) {
			pieces[i], p.Inputs[i].SHA256, err = feed.Split(ctx, source, size)
			if opts.Progress != nil {
				opts.Progress("planning (bytes)", done.Add(source.Size), input.TotalSize(sources))
			}
			return err
		})
	}
	return pieces, group.Wait()
}

// addDataset plans to read d, which the tasks find in dir.
func (p *plan) addDataset(in int, dir string, d *dataset.Dataset, opts *Options) error {
	if err := cmp.Or(p.addColumnsOf(d), p.keepSplitting(d, opts)); err != nil {
		return err
	}
	planned := &p.Inputs[in]
	planned.SHA256, planned.EvalSources = d.Hash(), []int16{0}
	for _, labeller := range d.Labellers {
		source, err := addLabeller(&p.Labellers, storedLabeller(&p.Form, labeller))
		if err != nil {
			return err
		}
		planned.EvalSources = append(planned.EvalSources, source)
	}
	for i, shard := range d.Shards {
		planned.Bytes += shard.Bytes
		p.addShard(in, dir, d, i)
	}
	return nil
}

// addColumnsOf turns on the optional label columns that an input has. An append
// cannot add a column, as it leaves the old shards alone.
func (p *plan) addColumnsOf(d *dataset.Dataset) error {
	wider := p.Form
	wider.MultiPV, wider.WDL = max(wider.MultiPV, d.MultiPV), wider.WDL || d.WDL
	if p.Base != "" && len(wider.RowSchema().Fields) > len(p.Form.RowSchema().Fields) {
		return fmt.Errorf("%s has labels from --multipv or --wdl that %s has no column for; give both as input to a new dataset", d.Dir, p.Dir)
	}
	p.Form = wider
	return nil
}

// addLabeller returns a labeller's eval_source, after adding it if it is new.
func addLabeller(all *[]dataset.Labeller, l dataset.Labeller) (int16, error) {
	if len(l.Options) == 0 {
		l.Options = nil // as it comes back from JSON
	}
	if i := slices.IndexFunc(*all, func(known dataset.Labeller) bool { return reflect.DeepEqual(known, l) }); i >= 0 {
		return int16(i + 1), nil
	}
	if len(*all) == math.MaxInt16 {
		return 0, fmt.Errorf("a dataset can name at most %d labellers", math.MaxInt16)
	}
	*all = append(*all, l)
	return int16(len(*all)), nil
}
