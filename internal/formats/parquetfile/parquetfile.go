// Package parquetfile reads tables that are Parquet. It holds one page of each column
// at a time, so the size of a row group does not matter.
package parquetfile

import (
	"bytes"
	"io"
	"strings"
	"sync"

	"github.com/apache/arrow/go/v16/arrow/memory"
	"github.com/apache/arrow/go/v16/parquet"
	pq "github.com/apache/arrow/go/v16/parquet/file"
	"github.com/apache/arrow/go/v16/parquet/schema"

	"github.com/chessmill/chessmill/internal/formats/typed"
)

// Format is the format.
var Format = typed.Container{
	Name: "parquet", Title: "Parquet", Open: open,
	Is: func(head []byte) bool { return bytes.HasPrefix(head, []byte("PAR1")) },
}.Format()

type table struct {
	file   *io.SectionReader
	reader *pq.Reader
	schema typed.Schema

	group   int       // the next one
	left    int64     // rows in the current one
	cursors []*cursor // by column; nil until it is asked for
}

func open(file *typed.File) (typed.Table, error) {
	whole, err := file.Random()
	if err != nil {
		return nil, err
	}
	reader, err := pq.NewParquetReader(whole)
	if err != nil {
		return nil, err
	}
	t := &table{file: whole, reader: reader}
	root := reader.MetaData().Schema.Root()
	for i := range root.NumFields() {
		t.addColumns(root.Field(i).Name(), root.Field(i), 0)
	}
	return t, nil
}

// addColumns names the leaves of a node that lies within depth lists. The rules for
// lists and maps, with their older forms, are those of Parquet's LogicalTypes.md.
func (t *table) addColumns(name string, node schema.Node, depth int) {
	if node.RepetitionType() == parquet.Repetitions.Repeated {
		depth++
	}
	group, ok := node.(*schema.GroupNode)
	if !ok {
		t.schema.Leaf(name)
		return
	}
	if group.NumFields() == 1 && group.Field(0).RepetitionType() == parquet.Repetitions.Repeated {
		entries, isGroup := group.Field(0).(*schema.GroupNode)
		switch group.ConvertedType() {
		case schema.ConvertedTypes.List:
			if isGroup && entries.NumFields() == 1 && entries.Name() != "array" && !strings.HasSuffix(entries.Name(), "_tuple") {
				t.addColumns(name, entries.Field(0), depth+1)
			} else {
				t.addColumns(name, group.Field(0), depth)
			}
			return
		case schema.ConvertedTypes.Map, schema.ConvertedTypes.MapKeyValue:
			if !isGroup || entries.NumFields() != 2 || entries.Field(0).Type() != schema.Primitive ||
				!t.schema.Map(name, depth+1, func() { t.addColumns("", entries.Field(1), depth+1) }) {
				t.addColumns(name, group.Field(0), depth)
			}
			return
		}
	}
	for i := range group.NumFields() {
		t.addColumns(t.schema.Field(name, group.Field(i).Name()), group.Field(i), depth)
	}
}

func (t *table) Columns() []typed.Column { return t.schema.Columns }

func (t *table) Metadata() map[string]string {
	all := map[string]string{}
	for _, pair := range t.reader.MetaData().KeyValueMetadata() {
		all[pair.Key] = pair.GetValue()
	}
	return all
}

func (t *table) Next() error {
	for t.left--; t.left < 0; t.group++ {
		if t.group == t.reader.NumRowGroups() {
			return io.EOF
		}
		t.left, t.cursors = t.reader.MetaData().RowGroups[t.group].NumRows-1, make([]*cursor, len(t.schema.Columns))
	}
	return nil
}

var buffers = sync.Pool{New: func() any { return memory.NewResizableBuffer(memory.DefaultAllocator) }}

func (t *table) AppendCell(dst []byte, column int) ([]byte, error) {
	if t.cursors[column] == nil {
		chunk, err := t.reader.MetaData().RowGroup(t.group - 1).ColumnChunk(column)
		if err != nil {
			return nil, err
		}
		descriptor := t.reader.MetaData().Schema.Column(column)
		pages, err := openPages(t.file, chunk, descriptor)
		if err != nil {
			return nil, err
		}
		t.cursors[column] = newCursor(pq.NewColumnReader(pages.readAs, pages, memory.DefaultAllocator, &buffers), descriptor.LogicalType())
	}
	return t.cursors[column].appendCell(dst)
}
