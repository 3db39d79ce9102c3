package table

import (
	"errors"
	"fmt"
	"io"

	flatbuffers "github.com/google/flatbuffers/go"
)

// object is a flatbuffer table. Its methods panic on bytes that are out of
// bounds, which Open and File.Read turn into errors.
type object struct{ flatbuffers.Table }

func rootOf(b []byte) object {
	return object{flatbuffers.Table{Bytes: b, Pos: flatbuffers.GetUOffsetT(b)}}
}

func vtableOffset(slot int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*slot) }

// field returns the place of a slot's value within the table, or 0.
func (o object) field(slot int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(o.Offset(vtableOffset(slot)))
}

func (o object) at(pos flatbuffers.UOffsetT) object {
	return object{flatbuffers.Table{Bytes: o.Bytes, Pos: o.Indirect(pos)}}
}

func (o object) child(slot int) object { return o.at(o.Pos + o.field(slot)) }

func (o object) int8(slot int) int8   { return o.GetInt8Slot(vtableOffset(slot), 0) }
func (o object) int64(slot int) int64 { return o.GetInt64Slot(vtableOffset(slot), 0) }
func (o object) text(slot int) string { return string(o.structs(slot, 1)) }

// structs returns the bytes of a vector whose elements have the given size.
func (o object) structs(slot, size int) []byte {
	field := o.field(slot)
	if field == 0 {
		return nil
	}
	return o.Bytes[o.Vector(field):][:o.VectorLen(field)*size]
}

func (o object) children(slot int) []object {
	var children []object
	for i := range len(o.structs(slot, 4)) / 4 {
		children = append(children, o.at(o.Vector(o.field(slot))+flatbuffers.UOffsetT(4*i)))
	}
	return children
}

// indexArrow fills in f.spans from an Arrow footer, and returns the names of
// the columns and the list of checksums.
func (f *File) indexArrow(footer []byte) (names []string, checksums string) {
	const schemaFields, fieldName = 1, 0
	root := rootOf(footer)
	for _, field := range root.child(footerSchema).children(schemaFields) {
		names = append(names, field.text(fieldName))
	}
	for b := root.structs(footerBatches, 24); len(b) > 0; b = b[24:] {
		size := int64(le.Uint32(b[8:])) + int64(le.Uint64(b[16:]))
		f.spans = append(f.spans, span{offset: int64(le.Uint64(b)), size: size})
	}
	for _, pair := range root.children(footerMetadata) {
		if pair.text(pairKey) == checksumsKey {
			checksums = pair.text(pairValue)
		}
	}
	return names, checksums
}

// countArrowRows reads each batch's length from its header.
func (f *File) countArrowRows(r io.ReaderAt) error {
	for i, s := range f.spans {
		header := make([]byte, min(s.size, 1<<14))
		if _, err := r.ReadAt(header, s.offset); err != nil {
			return err
		}
		f.spans[i].rows = int(rootOf(header[8:]).child(messageHeader).int64(batchLength))
	}
	return nil
}

// batchReader walks through the buffers of a record batch.
type batchReader struct {
	body    []byte
	buffers []byte // those not yet taken
	decode  func(dst, src []byte) error
}

func (f *File) decodeArrow(data []byte, rows int, columns []*Column, scratch *Scratch) error {
	batch := rootOf(data[8:]).child(messageHeader)
	r := batchReader{body: data[8+le.Uint32(data[4:]):], buffers: batch.structs(batchBuffers, 16)}
	if batch.field(batchCompression) != 0 {
		r.decode = decodeLZ4
		if batch.child(batchCompression).int8(compressionCodec) == codecZstd {
			r.decode = decodeZstd
		}
	}
	for i, c := range columns {
		field := &f.schema.Fields[i]
		bitmap, offsets, values := r.column(field.Type)
		if c == nil {
			continue
		}
		if f.sealed {
			bitmap = nil // we store the null value under every null
		}
		if err := r.read(field, c, rows, bitmap, offsets, values, scratch); err != nil {
			return fmt.Errorf("column %s: %w", field.Name, err)
		}
	}
	return nil
}

func (r *batchReader) next() []byte {
	offset, length := le.Uint64(r.buffers), le.Uint64(r.buffers[8:])
	r.buffers = r.buffers[16:]
	return r.body[offset:][:length]
}

// column takes the stored buffers of the next column.
func (r *batchReader) column(t Type) (bitmap, offsets, values []byte) {
	bitmap = r.next()
	if t.hasOffsets() {
		offsets = r.next()
	}
	if t.isList() || t.isFixed() {
		r.next() // the items' own bitmap
	}
	return bitmap, offsets, r.next()
}

func (r *batchReader) read(f *Field, c *Column, rows int, bitmap, offsets, values []byte, s *Scratch) error {
	var err error
	switch {
	case f.Type == Bool:
		s.bitmap, err = r.inflate(s.bitmap, values, (rows+7)/8)
		c.Data = Resize(c.Data, rows)
		for i := range c.Data {
			c.Data[i] = bit(err == nil && isSet(s.bitmap, i))
		}
	case f.Type.hasOffsets():
		s.bitmap, err = r.inflate(s.bitmap, offsets, 4*(rows+1))
		if err != nil {
			return err
		}
		c.Offsets = Resize(c.Offsets, rows+1)
		copy(Bytes(c.Offsets), s.bitmap)
		for i := range rows {
			if c.Offsets[i] < 0 || c.Offsets[i] > c.Offsets[i+1] {
				return errors.New("offsets out of order")
			}
		}
		c.Data, err = r.inflate(c.Data, values, int(c.Offsets[rows])*f.Type.itemSize())
	default:
		c.Data, err = r.inflate(c.Data, values, rows*f.rowSize())
	}
	if err != nil || len(bitmap) == 0 {
		return err
	}
	s.bitmap, err = r.inflate(s.bitmap, bitmap, (rows+7)/8)
	if err == nil {
		fillNulls(f, c, s.bitmap)
	}
	return err
}

// inflate returns the first size bytes of a stored buffer, in dst if they fit.
func (r *batchReader) inflate(dst, stored []byte, size int) ([]byte, error) {
	if size == 0 {
		return dst[:0], nil
	}
	length, compressed := int64(len(stored)), r.decode != nil
	if compressed {
		length, stored = int64(le.Uint64(stored)), stored[8:]
		if length == -1 {
			length, compressed = int64(len(stored)), false
		}
	}
	if length < int64(size) || length > maxBuffer {
		return dst, fmt.Errorf("a buffer holds %d bytes instead of %d", length, size)
	}
	dst = Resize(dst, size)
	if !compressed {
		copy(dst, stored)
		return dst, nil
	}
	if length == int64(size) {
		return dst, r.decode(dst, stored)
	}
	padded := make([]byte, length) // other writers may round a buffer up
	err := r.decode(padded, stored)
	copy(dst, padded)
	return dst, err
}
