package table

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v16/arrow/memory"
	"github.com/apache/arrow/go/v16/parquet/compress"
	"github.com/apache/arrow/go/v16/parquet/file"
	"github.com/apache/arrow/go/v16/parquet/metadata"
)

// columnSpan is where a column lies in its row group. It is all that is kept
// of Parquet's metadata, which would be too large for thousands of files.
type columnSpan struct {
	offset, levels int64
	codec          compress.Compression
}

// indexParquet does for a Parquet footer what indexArrow does.
func (f *File) indexParquet(footer []byte) (h header) {
	meta, err := metadata.NewFileMetaData(footer, nil)
	if err != nil {
		panic(err)
	}
	f.parquet = meta.Schema
	for i := range meta.Schema.NumColumns() {
		field := meta.Schema.ColumnRoot(i)
		h.names, h.types = append(h.names, field.Name()), append(h.types, parquetType(field, meta.Schema.Column(i)))
	}
	for _, group := range meta.RowGroups {
		s := span{rows: int(group.NumRows)}
		for i, column := range group.Columns {
			m := column.MetaData
			offset := m.DataPageOffset
			if m.GetDictionaryPageOffset() > 0 {
				offset = m.GetDictionaryPageOffset()
			}
			if i == 0 {
				s.offset = offset
			}
			s.columns = append(s.columns, columnSpan{offset - s.offset, m.NumValues, compress.Compression(m.Codec)})
			s.size = offset + m.TotalCompressedSize - s.offset
		}
		f.spans = append(f.spans, s)
	}
	if value := meta.KeyValueMetadata().FindValue(checksumsKey); value != nil {
		h.checksums = *value
	}
	if value := meta.KeyValueMetadata().FindValue(metadataKey); value != nil {
		h.metadata = *value
	}
	return h
}

var pageBuffers = sync.Pool{New: func() any { return memory.NewResizableBuffer(memory.DefaultAllocator) }}

func (f *File) decodeParquet(data []byte, s span, columns []*Column, p *parquetScratch) error {
	for i, c := range columns {
		if c == nil {
			continue
		}
		leaf := f.places[i]
		at, field := s.columns[leaf], &f.schema.Fields[i]
		pages, err := newPageReader(data[at.offset:s.columnEnd(leaf)], at.levels, at.codec)
		if err != nil {
			return err
		}
		column := file.NewColumnReader(f.parquet.Column(leaf), pages, memory.DefaultAllocator, &pageBuffers)
		if err := p.read(column, field, c, s.rows, int(at.levels)); err != nil {
			return fmt.Errorf("column %s: %w", field.Name, err)
		}
	}
	return nil
}

func (s *span) columnEnd(i int) int64 {
	if i+1 < len(s.columns) {
		return s.columns[i+1].offset
	}
	return s.size
}

type batchSource[T any] interface {
	ReadBatch(size int64, values []T, defined, repeats []int16) (int64, int, error)
}

// readAll reads all of a column's levels into p, and returns its values.
func readAll[T any](p *parquetScratch, r batchSource[T], values []T) ([]T, error) {
	values = Resize(values, len(p.defined))
	levels, n, err := r.ReadBatch(int64(len(p.defined)), values, p.defined, p.repeats)
	if err == nil && int(levels) != len(p.defined) {
		err = errors.New("values are missing")
	}
	p.assumeOptional()
	return values[:n], err
}

// assumeOptional makes the levels those of our own files, if another writer
// declared a column or its items to be required.
func (p *parquetScratch) assumeOptional() {
	ours, theirs := int16(levelValue), p.leaf.MaxDefinitionLevel()
	if p.leaf.MaxRepetitionLevel() > 0 {
		ours = levelItem
	}
	if theirs == ours {
		return
	}
	for i, level := range p.defined {
		if theirs == 0 || level == theirs {
			p.defined[i] = ours
		} else {
			p.defined[i] = 0 // an empty list of ours is a null
		}
	}
}

func (p *parquetScratch) hasForbiddenNulls(f *Field) bool {
	return !f.Nullable && slices.Contains(p.defined, 0) || f.Type.isList() && slices.Contains(p.defined, levelItem-1)
}

func (p *parquetScratch) read(column file.ColumnChunkReader, f *Field, c *Column, rows, levels int) (err error) {
	if levels > maxBuffer || !f.Type.isList() && levels != rows {
		return fmt.Errorf("%d values in %d rows", levels, rows)
	}
	p.defined, p.repeats = Resize(p.defined, levels), Resize(p.repeats, levels)
	p.leaf = column.Descriptor()
	switch r := column.(type) {
	case *file.BooleanColumnChunkReader:
		p.bools, err = readAll(p, r, p.bools)
		c.Data = append(c.Data[:0], Bytes(p.bools)...)
	case *file.Int64ColumnChunkReader:
		p.longs, err = readAll(p, r, p.longs)
		c.Data = append(c.Data[:0], Bytes(p.longs)...)
	case *file.Float32ColumnChunkReader:
		p.floats, err = readAll(p, r, p.floats)
		spread(c, p.floats, p.defined, float32(math.NaN()))
	case *file.Int32ColumnChunkReader:
		p.ints, err = readAll(p, r, p.ints)
		if err == nil {
			p.narrow(f, c)
		}
	case *file.ByteArrayColumnChunkReader:
		p.arrays, err = readAll(p, r, p.arrays)
		if err == nil {
			p.join(c)
		}
	}
	if err == nil && p.hasForbiddenNulls(f) {
		return errNulls
	}
	if f.Type.hasOffsets() && len(c.Offsets) != rows+1 || !f.Type.hasOffsets() && len(c.Data) != rows*f.rowSize() {
		return errors.Join(err, errors.New("values are missing or have the wrong size"))
	}
	return err
}

// narrow turns Parquet's 32-bit integers into the field's own type.
func (p *parquetScratch) narrow(f *Field, c *Column) {
	defined := p.defined
	if f.Type.isList() {
		c.Offsets, defined = c.Offsets[:0], nil
		var items int32
		for i, level := range p.defined {
			if p.repeats[i] == 0 {
				c.Offsets = append(c.Offsets, items)
			}
			items += int32(bit(level == levelItem))
		}
		c.Offsets = append(c.Offsets, items)
	}
	switch f.Type.itemSize() {
	case 1:
		spread(c, p.ints, defined, int8(f.Null))
	case 2:
		spread(c, p.ints, defined, int16(f.Null))
	default:
		spread(c, p.ints, defined, int32(f.Null))
	}
}

// spread stores values in c, with null wherever a level says there is none.
func spread[To, From number](c *Column, values []From, defined []int16, null To) {
	n := max(len(values), len(defined))
	c.Data = Resize(c.Data, n*len(Bytes([]To{null})))
	out := Values[To](c.Data)
	for i := range out {
		if defined != nil && defined[i] != levelValue {
			out[i] = null
		} else {
			out[i], values = To(values[0]), values[1:]
		}
	}
}

// join stores the byte arrays that were read end to end in c.
func (p *parquetScratch) join(c *Column) {
	c.Reset()
	arrays := p.arrays
	for _, level := range p.defined {
		if level == levelValue {
			c.Data, arrays = append(c.Data, arrays[0]...), arrays[1:]
		}
		c.EndString()
	}
}
