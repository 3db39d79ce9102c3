package table

import (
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
func (o object) int32(slot int) int32 { return o.GetInt32Slot(vtableOffset(slot), 0) }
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

// lookUp returns the value of a key in a vector of pairs, or "".
func (o object) lookUp(slot int, key string) string {
	for _, pair := range o.children(slot) {
		if pair.text(pairKey) == key {
			return pair.text(pairValue)
		}
	}
	return ""
}

// indexArrow fills in f.spans from an Arrow footer, and returns the rest of that.
func (f *File) indexArrow(footer []byte) header {
	const schemaFields, schemaMetadata = 1, 2
	root := rootOf(footer)
	schema := root.child(footerSchema)
	h := header{metadata: schema.lookUp(schemaMetadata, metadataKey), checksums: root.lookUp(footerMetadata, checksumsKey)}
	var place arrowPlace
	for _, field := range schema.children(schemaFields) {
		h.names, h.types = append(h.names, field.text(fieldName)), append(h.types, arrowType(field))
		place.kind = field.int8(fieldKind)
		f.arrow = append(f.arrow, place)
		place.pass(field)
	}
	for b := root.structs(footerBatches, 24); len(b) > 0; b = b[24:] {
		size := int64(le.Uint32(b[8:])) + int64(le.Uint64(b[16:]))
		f.spans = append(f.spans, span{offset: int64(le.Uint64(b)), size: size})
	}
	return h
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
	body     []byte
	buffers  []byte // those not yet taken
	nodes    []byte // likewise
	variadic []byte // for each column of views that is left, its number of buffers
	decode   func(dst, src []byte) error
	lz4      bool // decode is decodeLZ4
}

func (f *File) decodeArrow(data []byte, rows int, columns []*Column, scratch *Scratch) error {
	batch := rootOf(data[8:]).child(messageHeader)
	r := batchReader{body: data[8+le.Uint32(data[4:]):], buffers: batch.structs(batchBuffers, 16)}
	r.nodes, r.variadic = batch.structs(batchNodes, 16), batch.structs(batchVariadic, 8)
	if batch.field(batchCompression) != 0 {
		r.decode, r.lz4 = decodeLZ4, true
		if batch.child(batchCompression).int8(compressionCodec) == codecZstd {
			r.decode, r.lz4 = decodeZstd, false
		}
	}
	for i, c := range columns {
		if c == nil {
			continue
		}
		field := &f.schema.Fields[i]
		stored := r.column(field.Type, f.arrow[f.places[i]])
		if f.sealed {
			stored.bitmap = nil // we store the null value under every null
		}
		if err := r.read(field, c, rows, &stored, scratch); err != nil {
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

// nextNode returns the number of nulls in the next array.
func (r *batchReader) nextNode() uint64 {
	nulls := le.Uint64(r.nodes[8:])
	r.nodes = r.nodes[16:]
	return nulls
}

// An arrowColumn is the stored buffers of a column.
type arrowColumn struct {
	kind                    int8
	hasNulls, hasNullItems  bool
	bitmap, offsets, values []byte
	texts                   [][]byte // that views point into
}

// column returns the column at a place. It moves only its own copy of the reader.
func (r batchReader) column(t Type, at arrowPlace) arrowColumn {
	kind := at.kind
	r.nodes, r.buffers = r.nodes[16*at.nodes:], r.buffers[16*at.buffers:]
	for range at.views {
		r.buffers, r.variadic = r.buffers[16*le.Uint64(r.variadic):], r.variadic[8:]
	}
	c := arrowColumn{kind: kind, hasNulls: r.nextNode() > 0, bitmap: r.next()}
	if t.hasOffsets() && kind != kindStringView {
		c.offsets = r.next()
	}
	if t.isList() || t.isFixed() {
		r.next() // the items' own bitmap
		c.hasNullItems = r.nextNode() > 0
	}
	c.values = r.next()
	if kind == kindStringView {
		for range le.Uint64(r.variadic) {
			c.texts = append(c.texts, r.next())
		}
	}
	return c
}

func (r *batchReader) read(f *Field, c *Column, rows int, stored *arrowColumn, s *Scratch) (err error) {
	switch {
	case stored.hasNulls && !f.Nullable || stored.hasNullItems:
		return errNulls
	case f.Type == Bool:
		s.bitmap, err = r.inflate(s.bitmap, stored.values, (rows+7)/8)
		c.Data = Resize(c.Data, rows)
		for i := range c.Data {
			c.Data[i] = bit(err == nil && isSet(s.bitmap, i))
		}
	case stored.kind == kindStringView:
		err = r.readViews(c, rows, stored)
	case f.Type.hasOffsets():
		if err := r.readOffsets(c, rows, stored, s); err != nil {
			return err
		}
		c.Data, err = r.inflate(c.Data, stored.values, int(c.Offsets[rows])*f.Type.itemSize())
	case r.readSigns(c.Signs, stored.values, rows*f.rowSize()):
		c.Data = c.Data[:0]
	default:
		c.Data, err = r.inflate(c.Data, stored.values, rows*f.rowSize())
	}
	if err != nil || len(stored.bitmap) == 0 {
		return err
	}
	s.bitmap, err = r.inflate(s.bitmap, stored.bitmap, (rows+7)/8)
	if err == nil {
		fillNulls(f, c, s.bitmap)
	}
	return err
}

// readSigns fills s from a stored tensor of this size, if there is a quick way to.
func (r *batchReader) readSigns(s Signs, stored []byte, size int) bool {
	return r.lz4 && size > 0 && s.size() == size && le.Uint64(stored) == uint64(size) && s.readFrame(stored[8:])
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
