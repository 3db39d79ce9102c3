package table

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/apache/arrow/go/v16/arrow"
	"github.com/apache/arrow/go/v16/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"
)

// Arrow's own writer encodes a file on one goroutine, and its reader decodes
// every column into new memory. So Arrow encodes the schema, and the record
// batches and the footer are put together here. These are the slots of the
// tables in Arrow's Message.fbs and File.fbs.
const (
	messageVersion, messageType, messageHeader, messageBodyLength = 0, 1, 2, 3
	batchLength, batchNodes, batchBuffers, batchCompression       = 0, 1, 2, 3
	footerVersion, footerSchema, footerBatches, footerMetadata    = 0, 1, 3, 4
	batchVariadic                                                 = 4
	compressionCodec                                              = 0
	pairKey, pairValue                                            = 0, 1

	metadataV5      = 4
	typeRecordBatch = 3
	codecLZ4        = 0
	codecZstd       = 1

	arrowMagic   = "ARROW1"
	continuation = 0xFFFFFFFF
	endOfStream  = "\xff\xff\xff\xff\x00\x00\x00\x00"
)

func arrowField(f Field) arrow.Field {
	types := arrow.PrimitiveTypes
	out := arrow.Field{Name: f.Name, Nullable: true}
	switch f.Type {
	case Tensor:
		shape, _ := json.Marshal(map[string][]int{"shape": f.Shape})
		if out.Type = arrow.FixedSizeListOf(int32(f.items()), types.Int8); f.Unsigned {
			out.Type = arrow.FixedSizeListOf(int32(f.items()), types.Uint8)
		}
		out.Metadata = arrow.NewMetadata(
			[]string{ipc.ExtensionTypeKeyName, ipc.ExtensionMetadataKeyName},
			[]string{"arrow.fixed_shape_tensor", string(shape)})
	case Words:
		out.Type = arrow.FixedSizeListOf(int32(f.items()), types.Uint64)
	default:
		out.Type = map[Type]arrow.DataType{
			Bool: arrow.FixedWidthTypes.Boolean, Float32: types.Float32, String: arrow.BinaryTypes.String,
			Int8: types.Int8, Int16: types.Int16, Int32: types.Int32, Int64: types.Int64,
			ListInt8: arrow.ListOf(types.Int8), ListInt16: arrow.ListOf(types.Int16),
		}[f.Type]
	}
	return out
}

// arrowBody gathers the buffers of a record batch.
type arrowBody struct {
	compression string
	data        []byte
	start       int        // of the body in data, which leaves room for the header
	nodes       [][2]int64 // length, nulls
	buffers     [][2]int64 // offset, length

	bitmap []byte
	words  *wordCompressor
	signs  *signCompressor
}

func (b *arrowBody) addColumn(f *Field, c *Column, rows int) {
	var nulls int
	if f.Nullable {
		b.bitmap, nulls = validity(b.bitmap, f, c, rows)
	}
	b.addNode(rows, nulls)
	if f.Type.hasOffsets() {
		b.addBuffer(Bytes(c.Offsets))
	}
	if f.Type.isList() {
		b.addNode(len(c.Data)/f.Type.itemSize(), 0)
	} else if f.Type.isFixed() {
		b.addNode(rows*f.items(), 0)
	}
	switch {
	case f.Type == Bool:
		b.bitmap = Resize(b.bitmap, (rows+7)/8)
		markDifferent(b.bitmap, c.Data, 0)
		b.addBuffer(b.bitmap)
	case c.Signs.size() > 0 && b.compression == "lz4":
		start := len(b.data)
		b.data = b.signs.appendFrame(le.AppendUint64(b.data, uint64(c.Signs.size())), c.Signs)
		b.endBuffer(start)
	default:
		b.addBuffer(c.Data)
	}
}

// addNode starts an array. If it has nulls, b.bitmap marks them.
func (b *arrowBody) addNode(length, nulls int) {
	b.nodes = append(b.nodes, [2]int64{int64(length), int64(nulls)})
	if nulls == 0 {
		b.addBuffer(nil)
	} else {
		b.addBuffer(b.bitmap)
	}
}

func (b *arrowBody) addBuffer(data []byte) {
	start := len(b.data)
	switch {
	case len(data) == 0 || b.compression == "none":
		b.data = append(b.data, data...)
	case b.compression == "zstd":
		b.data = appendZstd(le.AppendUint64(b.data, uint64(len(data))), data)
	default:
		b.data = b.words.appendFrame(le.AppendUint64(b.data, uint64(len(data))), data)
	}
	b.endBuffer(start)
}

func (b *arrowBody) endBuffer(start int) {
	b.buffers = append(b.buffers, [2]int64{int64(start - b.start), int64(len(b.data) - start)})
	b.data = padTo8(b.data)
}

func padTo8(b []byte) []byte { return append(b, make([]byte, -len(b)&7)...) }

func (c *Chunk) encodeArrow(s *Schema, rows int, columns []Column) {
	if c.builder == nil {
		c.builder, c.body.words, c.body.signs = flatbuffers.NewBuilder(2048), new(wordCompressor), new(signCompressor)
	}
	b := &c.body
	b.compression = s.Compression
	b.nodes, b.buffers = b.nodes[:0], b.buffers[:0]
	b.start = 256 + 96*len(s.Fields) // a field has at most two nodes and four buffers
	b.data = Resize(b.data, b.start)
	for i := range s.Fields {
		b.addColumn(&s.Fields[i], &columns[i], rows)
	}
	header := b.header(c.builder, rows)
	c.headerSize = 8 + len(header) // a multiple of 8, as it holds such numbers
	c.data = b.data[b.start-c.headerSize:]
	le.PutUint32(c.data, continuation)
	le.PutUint32(c.data[4:], uint32(len(header)))
	copy(c.data[8:], header)
}

// header returns the message that describes the body.
func (b *arrowBody) header(fb *flatbuffers.Builder, rows int) []byte {
	fb.Reset()
	nodes, buffers := pairVector(fb, b.nodes), pairVector(fb, b.buffers)
	var compression flatbuffers.UOffsetT
	if b.compression != "none" {
		fb.StartObject(2)
		if b.compression == "zstd" {
			fb.PrependInt8Slot(compressionCodec, codecZstd, codecLZ4)
		}
		compression = fb.EndObject()
	}

	fb.StartObject(4)
	fb.PrependInt64Slot(batchLength, int64(rows), 0)
	fb.PrependUOffsetTSlot(batchNodes, nodes, 0)
	fb.PrependUOffsetTSlot(batchBuffers, buffers, 0)
	fb.PrependUOffsetTSlot(batchCompression, compression, 0)
	batch := fb.EndObject()

	fb.StartObject(4)
	fb.PrependInt64Slot(messageBodyLength, int64(len(b.data)-b.start), 0)
	fb.PrependUOffsetTSlot(messageHeader, batch, 0)
	fb.PrependInt16Slot(messageVersion, metadataV5, 0)
	fb.PrependByteSlot(messageType, typeRecordBatch, 0)
	fb.Finish(fb.EndObject())
	return fb.FinishedBytes()
}

func pairVector(fb *flatbuffers.Builder, pairs [][2]int64) flatbuffers.UOffsetT {
	fb.StartVector(16, len(pairs), 8)
	for _, p := range slices.Backward(pairs) {
		fb.PrependInt64(p[1])
		fb.PrependInt64(p[0])
	}
	return fb.EndVector(len(pairs))
}

type arrowFrame struct {
	schema []byte     // the schema's message, with its 8-byte prefix
	blocks [][3]int64 // offset, header size, body size
}

func newArrowFrame(s *Schema) (frame, error) {
	fields := make([]arrow.Field, len(s.Fields))
	for i, f := range s.Fields {
		fields[i] = arrowField(f)
	}
	meta := arrow.NewMetadata([]string{metadataKey}, []string{s.Metadata})
	var stream bytes.Buffer
	if err := ipc.NewWriter(&stream, ipc.WithSchema(arrow.NewSchema(fields, &meta))).Close(); err != nil {
		return nil, err
	}
	return &arrowFrame{schema: bytes.TrimSuffix(stream.Bytes(), []byte(endOfStream))}, nil
}

func (f *arrowFrame) head() []byte { return append(padTo8([]byte(arrowMagic)), f.schema...) }

func (f *arrowFrame) add(c *Chunk, offset int64) {
	f.blocks = append(f.blocks, [3]int64{offset, int64(c.headerSize), int64(len(c.data) - c.headerSize)})
}

func (f *arrowFrame) tail(checksums string) ([]byte, error) {
	fb := flatbuffers.NewBuilder(4096)

	// Offsets in a flatbuffer are relative, so the schema's message can be
	// copied in whole and its table referred to where it lies.
	message := f.schema[8:]
	fb.Prep(8, len(message))
	for _, b := range slices.Backward(message) {
		fb.PlaceByte(b)
	}
	schema := fb.Offset() - rootOf(message).child(messageHeader).Pos

	key, value := fb.CreateString(checksumsKey), fb.CreateString(checksums)
	fb.StartObject(2)
	fb.PrependUOffsetTSlot(pairKey, key, 0)
	fb.PrependUOffsetTSlot(pairValue, value, 0)
	pair := fb.EndObject()
	fb.StartVector(4, 1, 4)
	fb.PrependUOffsetT(pair)
	pairs := fb.EndVector(1)

	fb.StartVector(24, len(f.blocks), 8)
	for _, b := range slices.Backward(f.blocks) {
		fb.PrependInt64(b[2])
		fb.PrependInt64(b[1]) // an int32 and its padding
		fb.PrependInt64(b[0])
	}
	blocks := fb.EndVector(len(f.blocks))

	fb.StartObject(5)
	fb.PrependUOffsetTSlot(footerSchema, schema, 0)
	fb.PrependUOffsetTSlot(footerBatches, blocks, 0)
	fb.PrependUOffsetTSlot(footerMetadata, pairs, 0)
	fb.PrependInt16Slot(footerVersion, metadataV5, 0)
	fb.Finish(fb.EndObject())

	footer := fb.FinishedBytes()
	tail := append([]byte(endOfStream), footer...)
	return append(le.AppendUint32(tail, uint32(len(footer))), arrowMagic...), nil
}
