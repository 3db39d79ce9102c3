package arrowfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/apache/arrow/go/v16/arrow/ipc"
	"github.com/apache/arrow/go/v16/arrow/memory"
	flatbuffers "github.com/google/flatbuffers/go"
)

// Arrow's own readers allocate whatever a length in the file says, which in a damaged
// one ends the process. The messages are therefore cut out and checked here. The numbers
// of fields are those of Message.fbs, Schema.fbs and File.fbs.

const continuation = "\xff\xff\xff\xff"

var (
	errCutOff    = errors.New("it ends too soon")
	errMalformed = errors.New("a message is malformed")
)

// A node is a table of a flatbuffer. Its methods panic on a malformed one.
type node struct{ flatbuffers.Table }

func root(data []byte) node {
	return node{flatbuffers.Table{Bytes: data, Pos: flatbuffers.GetUOffsetT(data)}}
}

func slot(field int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*field) }

func (n node) at(offset flatbuffers.UOffsetT) node {
	return node{flatbuffers.Table{Bytes: n.Bytes, Pos: n.Indirect(offset)}}
}

func (n node) child(field int) (node, bool) {
	if offset := flatbuffers.UOffsetT(n.Offset(slot(field))); offset != 0 {
		return n.at(n.Pos + offset), true
	}
	return node{}, false
}

// vector returns the bytes of a vector whose items have the given size, and their offset.
func (n node) vector(field, itemSize int) (items []byte, start flatbuffers.UOffsetT) {
	offset := flatbuffers.UOffsetT(n.Offset(slot(field)))
	if offset == 0 {
		return nil, 0
	}
	start = n.Vector(offset)
	return slices.Clip(n.Bytes)[start:][:n.VectorLen(offset)*itemSize], start
}

const (
	schemaMessage     = 1
	dictionaryMessage = 2
	unionType         = 14
)

func beginsWithSchema(data []byte) (is bool) {
	defer func() { _ = recover() }()
	message := root(data)
	const v4, v5 = 3, 4
	version := message.GetInt16Slot(slot(0), 0)
	return message.GetByteSlot(slot(1), 0) == schemaMessage && (version == v4 || version == v5)
}

// checkFields makes sure that the fields and their metadata fit the message. Each takes
// room of its own, so a field that holds itself runs out of that.
func checkFields(parent node, field, depth int, room *int) {
	const maxDepth = 64
	fields, start := parent.vector(field, 4)
	metadata, _ := parent.vector(field+1, 4)
	if *room -= len(fields) + len(metadata); *room < 0 || depth > maxDepth {
		panic(errMalformed)
	}
	for i := 0; i < len(fields); i += 4 {
		child := parent.at(start + flatbuffers.UOffsetT(i))
		if union, ok := child.child(3); ok && child.GetByteSlot(slot(2), 0) == unionType {
			union.vector(1, 4)
		}
		checkFields(child, 5, depth+1, room)
	}
}

// check returns the length of the message's body.
func check(data []byte) int64 {
	message := root(data)
	header, _ := message.child(2)
	switch message.GetByteSlot(slot(1), 0) {
	case schemaMessage:
		checkFields(header, 1, 0, new(len(data)))
		return 0
	case dictionaryMessage:
		header, _ = header.child(1)
	}
	buffers, _ := header.vector(2, 16)
	counts, _ := header.vector(4, 8) // of the buffers of string views
	for count := range slices.Chunk(counts, 8) {
		if binary.LittleEndian.Uint64(count) > uint64(len(buffers)/16) {
			panic(errMalformed)
		}
	}
	return message.GetInt64Slot(slot(3), 0)
}

// messages is an ipc.MessageReader. In a file it follows the footer, since writers
// differ in what lies between the messages and in where they put dictionaries.
type messages struct {
	stream io.Reader

	file   *io.SectionReader
	schema []byte
	blocks []byte // of dictionaries, then of batches
}

const blockSize = 24

func fileMessages(file *io.SectionReader) (*messages, error) {
	tail := make([]byte, 4+len(fileMagic))
	end := file.Size() - int64(len(tail))
	if _, err := file.ReadAt(tail, max(end, 0)); err != nil {
		return nil, err
	}
	size := int64(binary.LittleEndian.Uint32(tail))
	if string(tail[4:]) != fileMagic || size > end {
		return nil, errCutOff
	}
	data, err := readExactly(io.NewSectionReader(file, end-size, size), size)
	if err != nil {
		return nil, err
	}
	footer := root(data)
	schema, _ := footer.child(1)
	dictionaries, _ := footer.vector(2, blockSize)
	batches, _ := footer.vector(3, blockSize)

	// A message whose header is the schema in the footer that follows it.
	message := []byte{
		16, 0, 0, 0, // the offset of the table
		10, 0, 12, 0, 8, 0, 10, 0, 4, 0, 0, 0, // its vtable
		12, 0, 0, 0, 0, 0, 0, 0, 4, 0, schemaMessage, 0, 0, 0, 0, 0, // vtable, header, version, type
	}
	const header = 20
	binary.LittleEndian.PutUint32(message[header:], uint32(len(message)-header)+uint32(schema.Pos))
	return &messages{file: file, schema: append(message, data...), blocks: slices.Concat(dictionaries, batches)}, nil
}

// readExactly takes memory only as the bytes arrive.
func readExactly(r io.Reader, size int64) ([]byte, error) {
	if size > maxBatch {
		return nil, errLargeBatch
	}
	data := bytes.NewBuffer(make([]byte, 0, min(max(size, 0), 64<<20)+bytes.MinRead))
	n, err := data.ReadFrom(io.LimitReader(r, size))
	if err == nil && n != size {
		err = errCutOff
	}
	return data.Bytes(), err
}

func (m *messages) Retain()  {}
func (m *messages) Release() {}

func (m *messages) Message() (*ipc.Message, error) {
	switch {
	case m.file == nil:
		return readMessage(m.stream)
	case m.schema != nil:
		schema := m.schema
		m.schema = nil
		return withBody(schema, nil)
	case len(m.blocks) == 0:
		return nil, io.EOF
	}
	offset := int64(binary.LittleEndian.Uint64(m.blocks))
	m.blocks = m.blocks[blockSize:]
	message, err := readMessage(io.NewSectionReader(m.file, offset, m.file.Size()-offset))
	if errors.Is(err, io.EOF) {
		err = errMalformed
	}
	return message, err
}

func readMessage(r io.Reader) (*ipc.Message, error) {
	word := make([]byte, 4)
	_, err := io.ReadFull(r, word)
	if err == nil && string(word) == continuation {
		word, err = readExactly(r, 4)
	}
	if err != nil {
		return nil, err // a stream need not have an end mark
	}
	size := binary.LittleEndian.Uint32(word)
	if size == 0 {
		if n, _ := io.ReadFull(r, word); string(word[:n]) == continuation {
			return nil, errJoined
		}
		return nil, io.EOF
	}
	data, err := readExactly(r, int64(size))
	if err != nil {
		return nil, err
	}
	return withBody(data, r)
}

func withBody(data []byte, r io.Reader) (*ipc.Message, error) {
	body, err := readExactly(r, check(data))
	if err != nil {
		return nil, err
	}
	return ipc.NewMessage(memory.NewBufferBytes(data), memory.NewBufferBytes(body)), nil
}
