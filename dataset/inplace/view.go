package inplace

import (
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/dataset/internal/schema"
	"github.com/chessmill/chessmill/dataset/internal/spill"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/pgn"
)

// A view implements dataset.View. A chunk's Shard is its section, and its Index its segment.
type view struct {
	opts     build.Options
	filter   *filter.Filter
	schema   *schema.Rows[dataset.Batch]
	sources  []input.Source
	segments []segment
	whole    [spill.Games]tally // has the checksums of all segments in turn

	readers []sync.Pool  // of *reader, by source
	latest  atomic.Int64 // the segment whose rows were read last
}

type reader struct {
	expander
	file  *feed.SpanReader
	spans []formats.Span
}

func onlyChains(int, *pgn.Game) error { return errors.ErrUnsupported }

func (v *view) Chunks(section int) (chunks []dataset.Chunk) {
	for i := range v.segments {
		if rows := v.segments[i].size(section); rows > 0 {
			chunks = append(chunks, dataset.Chunk{Shard: section, Index: i, Rows: rows})
		}
	}
	return chunks
}

// walk visits a split's entries in a segment, and checks that they are those of the first pass.
func (v *view) walk(index, section int, visit func(*expander, *entry)) (err error) {
	s := &v.segments[index]
	source, want := v.sources[s.file], &s.splits[section]
	if want.rows == 0 {
		return nil
	}
	r, ok := v.readers[s.file].Get().(*reader)
	if !ok {
		r = &reader{expander: expander{view: v}}
		if r.file, err = feed.NewSpanReader(source, formats.Options(v.opts.Reading), v.filter); err != nil {
			return err
		}
	}
	defer v.readers[s.file].Put(r)

	var found tally
	take := func(e *entry) error {
		if int(e.section) == section && found.entries < want.entries { // --max-games may have ended the first pass within the span
			found.add(e.id)
			visit(&r.expander, e)
		}
		return nil
	}
	r.spans = s.appendSpans(r.spans[:0], section)
	err = r.file.Read(r.spans, feed.Worker{
		Chain:  func(_ int, c *formats.Chain) error { return take(r.ofChain(c)) },
		Record: func(_ int, record *formats.Record) error { return take(r.ofRecord(record)) },
	})
	if err == nil && found.checksum != want.checksum || errors.Is(err, input.ErrDamaged) || errors.Is(err, io.EOF) {
		return fmt.Errorf("%s has changed since it was first read: leave a file alone while it is in use", source.Name())
	}
	return err
}

func (v *view) Read(c dataset.Chunk, columns dataset.Columns, b *dataset.Batch) error {
	if c.Shard == spill.Games {
		games, err := v.Games(c, "", nil)
		*b = dataset.Batch{Len: len(games)}
		for i := range games {
			b.GameID, b.Source = append(b.GameID, games[i].ID), append(b.Source, games[i].Source)
		}
		return err
	}
	v.latest.Store(int64(c.Index))
	v.schema.Select(b, uint32(columns), c.Rows)
	b.Len = 0
	return v.walk(c.Index, c.Shard, func(x *expander, e *entry) { x.addRows(e, b, c.Rows) })
}

func (v *view) Games(c dataset.Chunk, only dataset.Split, wanted func(int64) bool) (games []dataset.Game, err error) {
	file := v.sources[v.segments[c.Index].file].StoredName()
	for section, split := range spill.Splits[:spill.Games] {
		if only != "" && only != split {
			continue
		}
		err = v.walk(c.Index, section, func(x *expander, e *entry) {
			if (wanted == nil || wanted(e.id)) && x.countRows(e) > 0 {
				games = append(games, dataset.Game{Game: *e.Clone(), ID: e.id, Split: split, Source: e.source, File: file})
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return games, nil
}

// Game searches outwards from the segment that was read last, as callers ask about rows that they hold.
func (v *view) Game(id int64) (*dataset.Game, error) {
	latest := int(v.latest.Load())
	for step := range 2 * len(v.segments) {
		index := latest + (step+1)/2*(1-step%2*2)
		if index < 0 || index >= len(v.segments) {
			continue
		}
		games, err := v.Games(dataset.Chunk{Index: index}, "", func(other int64) bool { return other == id })
		if err != nil {
			return nil, err
		} else if len(games) > 0 {
			return &games[0], nil
		}
	}
	return nil, fmt.Errorf("%s has no game %d", v.sources[0].Name(), id)
}
