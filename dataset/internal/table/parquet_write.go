package table

import (
	"bytes"
	"errors"

	"github.com/apache/arrow/go/v16/parquet"
	"github.com/apache/arrow/go/v16/parquet/compress"
	"github.com/apache/arrow/go/v16/parquet/file"
	"github.com/apache/arrow/go/v16/parquet/metadata"
	"github.com/apache/arrow/go/v16/parquet/schema"
)

const parquetMagic = "PAR1"

// Definition levels. Every column is optional, as pyarrow's are by default,
// and so is a list's item.
const (
	levelValue     = 1
	levelEmptyList = 1
	levelItem      = 3
)

// parquetScratch holds a column in the form that Arrow's Parquet code wants:
// without its nulls, and with small integers widened.
type parquetScratch struct {
	leaf             *schema.Column // that is being read
	bitmap           []byte
	defined, repeats []int16
	bools            []bool
	ints             []int32
	longs            []int64
	floats           []float32
	arrays           []parquet.ByteArray
}

func parquetNode(name string, t Type) schema.Node {
	optional := parquet.Repetitions.Optional
	var logical schema.LogicalType = schema.NoLogicalType{}
	physical := parquet.Types.ByteArray
	switch t {
	case ListInt8, ListInt16:
		item := parquetNode("element", map[Type]Type{ListInt8: Int8, ListInt16: Int16}[t])
		list := schema.MustGroup(schema.NewGroupNode("list", parquet.Repetitions.Repeated, schema.FieldList{item}, -1))
		return schema.Must(schema.NewGroupNodeLogical(name, optional, schema.FieldList{list}, schema.ListLogicalType{}, -1))
	case Bool:
		physical = parquet.Types.Boolean
	case Int8, Int16, Int32:
		physical, logical = parquet.Types.Int32, schema.NewIntLogicalType(int8(8*t.itemSize()), true)
	case Int64:
		physical = parquet.Types.Int64
	case Float32:
		physical = parquet.Types.Float
	case String:
		logical = schema.StringLogicalType{}
	}
	return schema.Must(schema.NewPrimitiveNodeLogical(name, optional, logical, physical, -1, -1))
}

func parquetSchema(s *Schema) (*schema.Schema, *parquet.WriterProperties) {
	options := []parquet.WriterProperty{
		parquet.WithCompression(parquetCodec(s.Compression)),
		parquet.WithDictionaryDefault(false),
		parquet.WithStats(false),
		// Arrow's code for the levels of version 1 pages takes quadratic time.
		// That for version 2 needs every list to fit in a batch.
		parquet.WithDataPageVersion(parquet.DataPageV2),
		parquet.WithBatchSize(1 << 13),
	}
	nodes := make(schema.FieldList, len(s.Fields))
	for i, f := range s.Fields {
		nodes[i] = parquetNode(f.Name, f.Type)
		// A version 2 page takes its count of nulls from the statistics, and Polars relies on it.
		if f.Nullable && f.Type.isList() {
			options = append(options, parquet.WithStatsFor(f.Name+".list.element", true))
		} else if f.Type == Int64 || f.Nullable {
			options = append(options, parquet.WithStatsFor(f.Name, true))
		}
	}
	root := schema.MustGroup(schema.NewGroupNode("schema", parquet.Repetitions.Required, nodes, -1))
	return schema.NewSchema(root), parquet.NewWriterProperties(options...)
}

// encodeParquet writes a row group as the first of a file, and a footer for it alone.
func (c *Chunk) encodeParquet(s *Schema, rows int, columns []Column) (err error) {
	c.file.Reset()
	c.file.WriteString(parquetMagic)
	nodes, props := parquetSchema(s)
	footer := metadata.NewFileMetadataBuilder(nodes, props, nil)
	group := footer.AppendRowGroup()
	var written int64
	for i := range s.Fields {
		meta := group.NextColumnChunk()
		pages, err := file.NewPageWriter(&c.file, compress.Codecs.Uncompressed, 0, meta, 0, int16(i), props.Allocator(), false, nil, nil)
		if err != nil {
			return err
		}
		column := file.NewColumnChunkWriter(meta, pageWriter{pages, parquetCodec(s.Compression)}, props)
		if err := errors.Join(c.scratch.write(column, &s.Fields[i], &columns[i], rows), column.Close()); err != nil {
			return err
		}
		written += column.TotalBytesWritten()
	}
	group.SetNumRows(rows)
	if err := group.Finish(written, 0); err != nil {
		return err
	}
	c.data = c.file.Bytes()[len(parquetMagic):]
	c.footer, err = footer.Finish()
	return err
}

func (p *parquetScratch) write(column file.ColumnChunkWriter, f *Field, c *Column, rows int) (err error) {
	var repeats []int16
	present := p.setLevels(f, c, rows)
	if f.Type.isList() {
		repeats, present = p.repeats, nil // a null list has no items to leave out
	}
	switch w := column.(type) {
	case *file.BooleanColumnChunkWriter:
		_, err = w.WriteBatch(Values[bool](c.Data), p.defined, nil)
	case *file.Int64ColumnChunkWriter:
		_, err = w.WriteBatch(Values[int64](c.Data), p.defined, nil)
	case *file.Float32ColumnChunkWriter:
		p.floats = appendPresent(p.floats[:0], Values[float32](c.Data), present)
		_, err = w.WriteBatch(p.floats, p.defined, nil)
	case *file.Int32ColumnChunkWriter:
		switch f.Type.itemSize() {
		case 1:
			p.ints = appendPresent(p.ints[:0], Values[int8](c.Data), present)
		case 2:
			p.ints = appendPresent(p.ints[:0], Values[int16](c.Data), present)
		default:
			p.ints = appendPresent(p.ints[:0], Values[int32](c.Data), present)
		}
		_, err = w.WriteBatch(p.ints, p.defined, repeats)
	case *file.ByteArrayColumnChunkWriter:
		p.arrays = p.arrays[:0]
		for i, size := 0, f.rowSize(); i < rows; i++ {
			if f.Type.isFixed() {
				p.arrays = append(p.arrays, c.Data[i*size:(i+1)*size])
			} else if p.defined[i] == levelValue {
				p.arrays = append(p.arrays, c.At(i))
			}
		}
		_, err = w.WriteBatch(p.arrays, p.defined, nil)
	}
	return err
}

// setLevels computes a column's levels. If it has nulls, it returns the bitmap
// of the other rows.
func (p *parquetScratch) setLevels(f *Field, c *Column, rows int) (present []byte) {
	p.defined, p.repeats = p.defined[:0], p.repeats[:0]
	if f.Nullable {
		p.bitmap, _ = validity(p.bitmap, f, c, rows)
		present = p.bitmap
	}
	for i := range rows {
		switch {
		case !f.Type.isList():
			p.defined = append(p.defined, int16(bit(present == nil || isSet(present, i))))
		case c.Offsets[i] == c.Offsets[i+1]:
			p.defined, p.repeats = append(p.defined, levelEmptyList*int16(bit(!f.Nullable))), append(p.repeats, 0)
		default:
			for item := range c.Offsets[i+1] - c.Offsets[i] {
				p.defined, p.repeats = append(p.defined, levelItem), append(p.repeats, int16(min(item, 1)))
			}
		}
	}
	return present
}

type number interface {
	int8 | int16 | int32 | int64 | float32
}

func appendPresent[To, From number](dst []To, values []From, present []byte) []To {
	for i, v := range values {
		if present == nil || isSet(present, i) {
			dst = append(dst, To(v))
		}
	}
	return dst
}

// parquetFrame moves each chunk's row group into the footer of an empty file.
type parquetFrame struct {
	footer   *metadata.FileMetaData
	metadata string
}

func newParquetFrame(s *Schema) (frame, error) {
	nodes, props := parquetSchema(s)
	footer, err := metadata.NewFileMetadataBuilder(nodes, props, nil).Finish()
	return &parquetFrame{footer, s.Metadata}, err
}

func (f *parquetFrame) head() []byte { return []byte(parquetMagic) }

func (f *parquetFrame) add(c *Chunk, offset int64) {
	group, shift := c.footer.RowGroups[0], offset-int64(len(parquetMagic))
	group.FileOffset, group.Ordinal = &offset, nil
	for _, column := range group.Columns {
		column.FileOffset += shift
		column.MetaData.DataPageOffset += shift
		column.MetaData.EncodingStats = nil // listed in no fixed order
		if statistics := column.MetaData.Statistics; statistics != nil {
			statistics.DistinctCount = nil // Arrow gives 0 without counting
		}
	}
	f.footer.RowGroups = append(f.footer.RowGroups, group)
	f.footer.NumRows += group.NumRows
}

func (f *parquetFrame) tail(checksums string) ([]byte, error) {
	pairs := metadata.NewKeyValueMetadata()
	if err := errors.Join(pairs.Append(metadataKey, f.metadata), pairs.Append(checksumsKey, checksums)); err != nil {
		return nil, err
	}
	f.footer.FileMetaData.KeyValueMetadata = pairs
	var out bytes.Buffer
	if _, err := f.footer.WriteTo(&out, nil); err != nil {
		return nil, err
	}
	return append(le.AppendUint32(out.Bytes(), uint32(out.Len())), parquetMagic...), nil
}
