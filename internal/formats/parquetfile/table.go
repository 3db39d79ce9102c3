package parquetfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v16/parquet"
	"github.com/apache/arrow/go/v16/parquet/compress"
	pq "github.com/apache/arrow/go/v16/parquet/file"

	"github.com/chessmill/chessmill/internal/formats/columns"
	"github.com/chessmill/chessmill/internal/sys/input"
)

// blockRows is how many rows are taken from one column before the next.
const blockRows = 128

// A table yields the rows of a file as text, a page of each column at a time, so
// the size of a row group does not matter.
type table struct {
	reader *pq.Reader
	rows   int64

	wanted  []int
	group   int   // the next one
	left    int64 // rows in the current one
	cursors []cursor
}

// guard turns the library's panics on a damaged file into errors, and says so of
// any error that is not the file system's.
func guard(err *error, where func() string) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("%v", r)
	}
	_, fromSystem := errors.AsType[*fs.PathError](*err)
	if *err != nil && *err != io.EOF && !fromSystem && !errors.Is(*err, errors.ErrUnsupported) { //nolint:errorlint // only a bare EOF is the end
		*err = fmt.Errorf("the Parquet data is %w %s (%s); fetch or copy the file again", input.ErrDamaged, where(), (*err).Error())
	}
}

func openTable(r io.ReaderAt, size int64) (t *table, err error) {
	defer guard(&err, func() string { return "in its footer" })
	properties := parquet.NewReaderProperties(nil)
	properties.BufferedStreamEnabled, properties.BufferSize = true, 256<<10
	reader, err := pq.NewParquetReader(io.NewSectionReader(r, 0, size), pq.WithReadProps(properties))
	if err != nil {
		return nil, fmt.Errorf("%w", err)
	}
	if n := reader.MetaData().Schema.NumColumns(); n == 0 || n > columns.MaxColumns {
		return nil, fmt.Errorf("it has %d columns", n)
	}
	return &table{reader: reader, rows: reader.NumRows()}, nil
}

// names leaves out the levels that Parquet puts into a list.
func (t *table) names() (names []string) {
	schema := t.reader.MetaData().Schema
	for i := range schema.NumColumns() {
		path := schema.Column(i).ColumnPath()
		if schema.Column(i).MaxRepetitionLevel() > 0 {
			path = slices.DeleteFunc(slices.Clone(path), func(step string) bool { return step == "list" || step == "element" || step == "item" })
		}
		names = append(names, strings.Join(path, "."))
	}
	return names
}

func (t *table) rewind(wanted []int) { t.wanted, t.group, t.left = wanted, 0, 0 }

// appendBlock appends the next rows, or returns io.EOF.
func (t *table) appendBlock(dst []byte) (_ []byte, rows int, err error) {
	defer guard(&err, func() string { return fmt.Sprintf("in row group %d", t.group) })
	for t.left <= 0 {
		if t.group == t.reader.NumRowGroups() {
			return dst, 0, io.EOF
		}
		if err := t.openGroup(); err != nil {
			return nil, 0, err
		}
	}
	rows = int(min(t.left, blockRows))
	t.left -= int64(rows)
	for i := range t.cursors {
		start := len(dst)
		dst = append(dst, 0, 0, 0, 0)
		for range rows {
			if dst, err = t.cursors[i].appendCell(dst); err != nil {
				return nil, 0, err
			}
			if len(dst)-start > 4*input.MaxRecord {
				return nil, 0, fmt.Errorf("%d rows of one column have more than %d MiB: %w", rows, 4*input.MaxRecord>>20, errors.ErrUnsupported)
			}
		}
		binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	}
	return dst, rows, nil
}

func (t *table) openGroup() error {
	group := t.reader.RowGroup(t.group)
	t.group, t.left, t.cursors = t.group+1, group.NumRows(), t.cursors[:0]
	for _, i := range t.wanted {
		if t.left == 0 {
			break
		}
		chunk, err := group.MetaData().ColumnChunk(i)
		if err != nil {
			return err
		}
		if _, err := compress.GetCodec(chunk.Compression()); err != nil {
			return fmt.Errorf("its compression, %v, is not read; save it with zstd, snappy, gzip or brotli: %w", chunk.Compression(), errors.ErrUnsupported)
		}
		column, err := group.Column(i)
		if err != nil {
			return err
		}
		t.cursors = append(t.cursors, newCursor(column))
	}
	return nil
}
