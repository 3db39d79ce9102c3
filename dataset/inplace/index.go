// Package inplace reads other trainers' binary files as a dataset, and writes nothing.
//
// One pass checks the files and cuts them into segments of a few thousand rows. A
// segment is then decoded whenever its rows are read. The rows and their splits are
// those of a build with the same options, except that a game which occurs twice is kept twice.
package inplace

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/dataset/internal/schema"
	"github.com/chessmill/chessmill/dataset/internal/spill"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/internal/sys/input"
)

// CanRead reports whether Open takes the sources.
func CanRead(sources []input.Source) bool {
	return len(sources) > 0 && !slices.ContainsFunc(sources, func(s input.Source) bool { return !feed.HasSpans(s) })
}

// Open reads the sources once, and returns them as a dataset of the given name. Of opts
// it uses the encoding, Val, Test, Seed, SkipDraws, Filters, Reading, Threads and the functions.
func Open(ctx context.Context, name string, sources []input.Source, opts build.Options) (*dataset.Dataset, error) {
	if err := opts.Validate(); err != nil {
		return nil, err
	}
	f, _ := filter.New(opts.Filters, opts.Seed) // Validate has tried it
	v := &view{opts: opts, filter: f, sources: sources, readers: make([]sync.Pool, len(sources))}
	reading := feed.Options{Threads: opts.Threads, Filter: f, Scores: formats.Options(opts.Reading), Progress: opts.Progress, Note: opts.Note, Warn: opts.Warn}
	summary, err := feed.Run(ctx, feed.Whole(sources), reading, func() feed.Worker {
		x := &indexer{expander: expander{view: v}}
		return feed.Worker{Game: onlyChains, Chain: x.chain, Span: x.begin, Record: x.record, InOrder: x.handIn}
	})
	if err != nil {
		return nil, err
	}
	if len(v.segments) == 0 {
		return nil, fmt.Errorf("%s: %w: %d games or positions were read, and none passes the filters", name, build.ErrNoRows, summary.Read)
	}
	// The first rows of a split stand for all of it, in validation and the baselines.
	rand.New(rand.NewPCG(opts.Seed, 0)).Shuffle(len(v.segments), func(i, j int) { v.segments[i], v.segments[j] = v.segments[j], v.segments[i] })
	m := v.manifest(summary)
	v.schema = m.RowSchema()
	return dataset.Viewing(v, name, v.hash(), m), nil
}

// An indexer is one thread's share of the first pass.
type indexer struct {
	expander
	found []segment // in the present chunk
}

func (x *indexer) begin(file int, s formats.Span) {
	x.found = append(x.found, segment{Span: s, file: int32(file)})
}

func (x *indexer) last() *segment { return &x.found[len(x.found)-1] }

func (x *indexer) chain(file int, c *formats.Chain) error {
	if len(x.found) == 0 || c.Span.End != x.last().End && x.last().rows() >= segmentRows {
		x.begin(file, c.Span)
	}
	e := x.ofChain(c)
	x.last().extend(c.Span, e.section)
	x.count(e)
	return nil
}

func (x *indexer) record(_ int, r *formats.Record) error {
	x.count(x.ofRecord(r))
	return nil
}

func (x *indexer) count(e *entry) {
	s := x.last()
	s.splits[e.section].add(e.id)
	if rows := x.countRows(e); rows > 0 {
		s.splits[e.section].rows += int32(rows)
		s.games++
	}
}

// handIn ends the segments at the end of a chunk, since no game goes on beyond that.
func (x *indexer) handIn() error {
	for _, s := range x.found {
		for section := range s.splits {
			x.whole[section].join(s.splits[section])
		}
		if len(s.parts) > mostParts {
			s.parts = nil
		}
		if s.games > 0 {
			x.segments = append(x.segments, s)
		}
	}
	x.found = x.found[:0]
	return nil
}

// hash is the same for the same rows in the same order, wherever the files lie and however
// they are cut. Runs store it, so it must not change.
func (v *view) hash() string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode([]any{v.opts.Filters, v.opts.SkipDraws, v.opts.Seed, v.opts.Val, v.opts.Test})
	for _, split := range v.whole {
		hash.Write(binary.LittleEndian.AppendUint64(nil, split.checksum))
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// manifest lists one shard for each section.
func (v *view) manifest(read feed.Summary) dataset.Manifest {
	o := &v.opts
	m := dataset.Manifest{Format: schema.FormatOf(o.Spec), Form: dataset.Form{Encoding: o.Encoding, Layout: dataset.Packed}, Rows: map[dataset.Split]int64{}}
	m.Val, m.Test, m.FileFormat, m.Compression = o.Val, o.Test, "arrow", "none"
	for section, split := range spill.Splits {
		shard := dataset.Shard{Path: string(split), Split: split}
		for i := range v.segments {
			shard.Rows += int64(v.segments[i].size(section))
		}
		if m.Shards = append(m.Shards, shard); split != dataset.Games {
			m.Rows[split] = shard.Rows
		}
	}
	m.Games = dataset.Counts{Read: read.Read, Kept: m.Shards[spill.Games].Rows, Skipped: read.Skipped}
	if without := read.Kept - m.Games.Kept; without > 0 {
		m.Games.Skipped["no_position_passes"] = without
	}
	m.Generations = []dataset.Generation{{Seed: o.Seed, SkipDraws: o.SkipDraws, Filters: o.Filters, Reading: o.Reading, Games: m.Games, Rows: m.Rows}}
	for _, source := range v.sources {
		m.Inputs = append(m.Inputs, dataset.Input{Path: source.StoredName(), Bytes: source.Size})
	}
	return m
}
