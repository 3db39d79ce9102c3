package typed

import (
	"encoding/binary"
	"io"
	"slices"
	"unsafe"

	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/columns"
	"github.com/chessmill/chessmill/internal/sys/input"
)

const sampleRows = 1024

// A reader is a table that is being read. A chunk is rows, and a row is the cell of
// each wanted column, after its size.
type reader struct {
	*columns.Mapping
	title   string
	file    *File
	table   Table
	columns []Column
	classes [][]string // by column, the names that its numbers stand for
	keyed   bool       // there are maps, so a row may bring new names

	wanted []int  // the columns that matter
	first  []byte // the rows of the sample, until they are handed out
	rows   int64  // read so far
	ended  bool
}

func (c Container) open(file *File, opts formats.Options) (_ *reader, err error) {
	r := &reader{title: c.Title, file: file}
	defer func() {
		if err != nil {
			r.Close()
		}
	}()
	if err := r.openTable(c); err != nil {
		return nil, err
	}
	data, err := r.appendRows(nil, sampleRows, 4*input.ChunkSize)
	if err != nil {
		return nil, err
	}
	if r.Mapping, err = columns.Infer(r.sample(data), opts); err != nil {
		return nil, err
	}
	wanted := slices.DeleteFunc(slices.Clone(r.wanted), func(i int) bool { return !r.keyed && !r.Reads(i) })
	for row := range r.rowsOf(data) {
		for _, i := range wanted {
			r.first = append(binary.LittleEndian.AppendUint32(r.first, uint32(len(row[i]))), row[i]...)
		}
	}
	r.wanted = wanted
	return r, nil
}

func (r *reader) openTable(c Container) (err error) {
	defer r.guard(&err)
	table, err := c.Open(r.file)
	if err != nil {
		return err
	}
	r.table, r.columns = table, table.Columns()
	if n := len(r.columns); n > columns.MaxColumns {
		return Unsupported("the table has %d columns, and the limit is %d", n, columns.MaxColumns)
	}
	r.classes, r.ended = classNames(r.columns, table.Metadata()), len(r.columns) == 0
	for i, column := range r.columns {
		r.wanted, r.keyed = append(r.wanted, i), r.keyed || column.Keys
	}
	return nil
}

func (r *reader) sample(data []byte) *columns.Sample {
	sample := &columns.Sample{Metadata: r.table.Metadata(), Keyed: r.keyed}
	for _, column := range r.columns {
		if column.Map == nil && !column.Keys {
			sample.Names = append(sample.Names, column.Name)
		}
	}
	sample.Source = r.file.source
	for row := range r.rowsOf(data) {
		if r.keyed {
			sample.Rows = append(sample.Rows, nil)
			r.eachNamed(row, sample.Set)
		} else {
			sample.Rows = append(sample.Rows, slices.Clone(row))
		}
	}
	return sample
}

// appendRows stops after the given number of rows, or once dst has the given size.
func (r *reader) appendRows(dst []byte, most int, size int) (_ []byte, err error) {
	defer r.guard(&err)
	for ; most > 0 && len(dst) < size && !r.ended; most-- {
		if err := r.table.Next(); err == io.EOF { //nolint:errorlint // only a bare EOF is the end
			r.ended = true
			break
		} else if err != nil {
			return nil, err
		}
		rowStart := len(dst)
		for _, i := range r.wanted {
			start := len(dst) + 4
			if dst, err = r.table.AppendCell(append(dst, 0, 0, 0, 0), i); err != nil {
				return nil, err
			}
			if r.classes[i] != nil {
				dst = append(dst[:start], nameClasses(string(dst[start:]), r.classes[i])...)
			}
			if len(dst)-rowStart > input.MaxRecord {
				return nil, ErrLongRow
			}
			binary.LittleEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
		}
		r.rows++
	}
	return dst, nil
}

// ErrLongRow is for a row whose text passes input.MaxRecord.
var ErrLongRow = Unsupported("a row has more than %d MiB", input.MaxRecord>>20)

// rowsOf yields the wanted cells of each row. It reuses the slice, whose strings point into data.
func (r *reader) rowsOf(data []byte) func(yield func([]string) bool) {
	return func(yield func([]string) bool) {
		for row := make([]string, len(r.wanted)); len(data) > 0; {
			for i := range row {
				size := binary.LittleEndian.Uint32(data)
				row[i], data = unsafe.String(unsafe.SliceData(data[4:]), size), data[4+size:]
			}
			if !yield(row) {
				return
			}
		}
	}
}

func (r *reader) Holds() input.Content { return r.Mapping.Holds }

func (r *reader) Close() error {
	if r.file.random == nil {
		return nil
	}
	return r.file.random.Close()
}

// Next gives a chunk the number of its first row for a line and an offset.
func (r *reader) Next(chunk *input.Chunk) (err error) {
	if r.first != nil {
		*chunk, r.first = input.Chunk{Data: append(chunk.Data[:0], r.first...), Line: 1}, nil
		return nil
	}
	*chunk = input.Chunk{Data: chunk.Data[:0], Line: r.rows + 1, Offset: r.rows}
	if chunk.Data, err = r.appendRows(chunk.Data, input.ChunkSize, input.ChunkSize); err != nil {
		return formats.Stream{Source: *r.file.source}.Explain(err)
	}
	if err := r.file.drain(r.ended); err != nil || len(chunk.Data) > 0 {
		return err
	}
	return io.EOF
}

func (r *reader) NewDecoder() formats.Decoder {
	decoder := r.Mapping.NewDecoder()
	return func(chunk *input.Chunk, sink formats.Sink) error {
		number := chunk.Line
		for row := range r.rowsOf(chunk.Data) {
			if r.keyed {
				r.eachNamed(row, decoder.Set)
			} else {
				for i, column := range r.wanted {
					decoder.Add(column, row[i])
				}
			}
			if err := decoder.Finish(number, number, sink); err != nil {
				return err
			}
			number++
		}
		return nil
	}
}
