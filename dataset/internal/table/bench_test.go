package table_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/apache/arrow/go/v16/arrow/ipc"
	"github.com/pierrec/lz4/v4"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/dataset/internal/schema"
	"github.com/chessmill/chessmill/dataset/internal/table"
	"github.com/chessmill/chessmill/internal/dev/fixture"
)

// These benchmarks set each hand-written part of the package beside the library
// that it stands in for, on one chunk of shuffled Lichess rows.

// A sample is the first training shard of a dataset, and its first chunk.
type sample struct {
	path, seal string
	schema     *schema.Rows[dataset.Batch]
	rows       dataset.Batch
	columns    []table.Column
}

func newSample(b *testing.B, layout dataset.Layout) *sample {
	dir, opts := b.TempDir(), build.Defaults()
	opts.Flip, opts.Layout, opts.Filters.MaxGames = true, layout, 3000
	_, err := build.Run(b.Context(), dir, []string{fixture.Lichess(b)}, opts)
	fixture.Check(b, err)
	d := fixture.Open(b, dir)
	chunks, err := d.Chunks(dataset.Train)
	fixture.Check(b, err)
	shard := d.Shards[chunks[0].Shard]
	s := &sample{path: filepath.Join(dir, shard.Path), seal: shard.Footer}
	s.schema = d.RowSchema()
	fixture.Check(b, d.Read(chunks[0], dataset.AllColumns, &s.rows))
	s.columns = make([]table.Column, len(s.schema.Fields))
	var wanted []*table.Column
	for i := range s.columns {
		wanted = append(wanted, &s.columns[i])
	}
	fixture.Check(b, s.open(b).Read(0, wanted, new(table.Scratch)))
	return s
}

func (s *sample) open(b *testing.B) *table.File {
	f, err := table.Open(table.Storage{Path: s.path}, &s.schema.Schema, s.seal)
	fixture.Check(b, err)
	return f
}

// race lets two sides take turns, and reports the best time of each. A side that
// writes returns its number of bytes.
func race(b *testing.B, name string, ours, library func() (size int)) {
	b.Run(name, func(b *testing.B) {
		best, sizes := [2]time.Duration{time.Hour, time.Hour}, [2]int{}
		for b.Loop() {
			for i, side := range []func() int{ours, library} {
				began := time.Now()
				sizes[i] = side()
				best[i] = min(best[i], time.Since(began))
			}
		}
		b.ReportMetric(float64(best[0].Microseconds()), "µs")
		b.ReportMetric(float64(best[1].Microseconds()), "library-µs")
		if sizes[0] > 0 {
			b.ReportMetric(float64(sizes[0]), "B")
			b.ReportMetric(float64(sizes[1]), "library-B")
		}
	})
}

// libraryFrames writes a frame for each buffer with our settings, and returns their size.
func libraryFrames(b *testing.B, buffers ...[]byte) func() int {
	var out bytes.Buffer
	w := lz4.NewWriter(nil)
	fixture.Check(b, w.Apply(lz4.ChecksumOption(false), lz4.BlockSizeOption(lz4.Block256Kb)))
	return func() int {
		out.Reset()
		for _, buffer := range buffers {
			w.Reset(&out)
			_, err := w.Write(buffer)
			fixture.Check(b, errors.Join(err, w.Close()))
		}
		return out.Len()
	}
}

func wordFrames(buffers ...[]byte) func() int {
	var out []byte
	return func() int {
		out = out[:0]
		for _, buffer := range buffers {
			out = table.WordFrame(out, buffer)
		}
		return len(out)
	}
}

func BenchmarkEncodeLZ4(b *testing.B) {
	dense, packed, sparse := newSample(b, dataset.Dense), newSample(b, dataset.Packed), newSample(b, dataset.Sparse)
	var out []byte
	planes := table.Values[uint64](table.Bytes(dense.rows.Board))
	signs := table.Signs{Positive: planes, Negative: make([]uint64, len(planes))}
	race(b, "signs/dense", func() int {
		out = table.SignFrame(out[:0], signs)
		return len(out)
	}, libraryFrames(b, dense.columns[0].Data))

	words := func(name string, columns []table.Column) {
		var buffers [][]byte
		for _, c := range columns {
			buffers = append(buffers, c.Data)
		}
		race(b, "words/"+name, wordFrames(buffers...), libraryFrames(b, buffers...))
	}
	words("packed", packed.columns[:1])
	words("sparse", sparse.columns[:2])
	words("others", dense.columns[1:])
}

// BenchmarkArrowFraming writes and reads a record batch of packed rows.
// Only our side has checksums, and finds the nulls.
func BenchmarkArrowFraming(b *testing.B) {
	s := newSample(b, dataset.Packed)
	stored, err := os.Open(s.path)
	fixture.Check(b, err)
	defer stored.Close()
	reader, err := ipc.NewFileReader(stored)
	fixture.Check(b, err)
	record, err := reader.RecordAt(0)
	fixture.Check(b, err)

	for compression, options := range map[string][]ipc.Option{"none": nil, "lz4": {ipc.WithLZ4()}, "zstd": {ipc.WithZstd()}} {
		var ours, theirs bytes.Buffer
		var chunk table.Chunk
		form := s.schema.Schema
		form.Compression = compression
		w, err := table.NewWriter(&ours, &form)
		fixture.Check(b, err)
		library := ipc.NewWriter(&theirs, append(options, ipc.WithSchema(record.Schema()))...)
		race(b, "write/"+compression, func() int {
			ours.Reset()
			fixture.Check(b, errors.Join(chunk.Encode(&form, s.rows.Len, s.columns), w.Append(&chunk)))
			return ours.Len()
		}, func() int {
			theirs.Reset()
			fixture.Check(b, library.Write(record))
			return theirs.Len()
		})
	}

	file := s.open(b)
	var scratch schema.Scratch
	for name, columns := range map[string]dataset.Columns{"all": dataset.AllColumns, "training": dataset.Board | dataset.Value | dataset.Eval} {
		race(b, "read/"+name, func() int {
			fixture.Check(b, s.schema.Read(file, 0, uint32(columns), &s.rows, &scratch))
			return 0
		}, func() int {
			_, err := reader.Record(0) // Arrow cannot leave columns out
			fixture.Check(b, err)
			return 0
		})
	}
}
