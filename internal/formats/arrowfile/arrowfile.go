// Package arrowfile reads tables that are Arrow IPC: files, also called Feather, and streams.
package arrowfile

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/apache/arrow/go/v16/arrow/ipc"

	"github.com/chessmill/chessmill/internal/formats/typed"
)

// Format is the format.
var Format = typed.Container{Name: "arrow", Title: "Arrow", Is: isArrow, Open: open}.Format()

const (
	fileMagic = "ARROW1"
	// maxBatch bounds a record batch, as it is stored and as it is unpacked.
	maxBatch = 1 << 30
)

var (
	errLargeBatch = typed.Unsupported("a record batch has, or claims to have, more than %d GiB; save the table in smaller batches, or as Parquet", maxBatch>>30)
	errJoined     = typed.Unsupported("a second Arrow stream follows the first; give each as a file of its own")
)

func isArrow(head []byte) bool {
	if bytes.HasPrefix(head, []byte(fileMagic+"\x00\x00")) {
		return true
	}
	// A stream has no magic number. It begins with a schema, which may be longer than the head.
	head = bytes.TrimPrefix(head, []byte(continuation)) // which the oldest streams lack
	return len(head) > 8 && head[0]%4 == 0 && head[3] == 0 && beginsWithSchema(head[4:])
}

type table struct {
	reader  *ipc.Reader
	memory  budget
	schema  typed.Schema
	cells   []cellWriter // of the batch
	row, of int
}

func open(file *typed.File) (typed.Table, error) {
	var source *messages
	if file.Begins(fileMagic) {
		whole, err := file.Random()
		if err != nil {
			return nil, err
		}
		if source, err = fileMessages(whole); err != nil {
			return nil, err
		}
	} else {
		stream, err := file.Sequential()
		if err != nil {
			return nil, err
		}
		source = &messages{stream: stream}
	}
	t := &table{}
	var err error
	if t.reader, err = ipc.NewReaderFromMessageReader(source, ipc.WithAllocator(&t.memory), ipc.WithEnsureNativeEndian(true)); err != nil {
		if text := err.Error(); strings.Contains(text, "not implemented") || strings.Contains(text, "invalid decimal bitwidth") {
			return nil, typed.Unsupported("a column has a type that is not read (%s); save the table as Parquet", text[strings.LastIndex(text, "ipc:")+len("ipc: "):])
		}
		return nil, err
	}
	for _, field := range t.reader.Schema().Fields() {
		addColumns(&t.schema, field.Name, field.Type, 0)
	}
	return t, nil
}

func (t *table) Columns() []typed.Column { return t.schema.Columns }

func (t *table) Metadata() map[string]string {
	metadata, all := t.reader.Schema().Metadata(), map[string]string{}
	for i, key := range metadata.Keys() {
		all[key] = metadata.Values()[i]
	}
	return all
}

func (t *table) Next() error {
	for t.row++; t.row >= t.of; {
		t.memory.left, t.cells = maxBatch, t.cells[:0]
		if !t.reader.Next() {
			if t.memory.exceeded {
				return errLargeBatch
			} else if err := t.reader.Err(); err != nil {
				return errors.Join(err) // never a bare io.EOF
			}
			return io.EOF
		}
		batch := t.reader.Record()
		for _, column := range batch.Columns() {
			t.cells = append(t.cells, cellWriters(column, 0)...)
		}
		t.row, t.of = 0, int(batch.NumRows())
	}
	return nil
}

func (t *table) AppendCell(dst []byte, column int) ([]byte, error) {
	return t.cells[column](dst, t.row), nil
}
