// Package parquetfile reads tables that are Parquet. Package columns says what
// the columns mean; the fields of a struct are joined by dots.
package parquetfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"unsafe"

	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/columns"
	"github.com/chessmill/chessmill/internal/sys/input"
)

const name = "parquet"

// Format is the format.
var Format = formats.Format{Name: name, Recognise: recognise, Open: open}

const (
	// maxStreamed bounds a file that cannot be read by ranges. Its index is at its
	// end, so it has to be held in memory.
	maxStreamed = 256 << 20
	sampleRows  = 1024
)

func recognise(head input.Head, opts formats.Options) input.Kind {
	if !bytes.HasPrefix(head.Bytes, []byte("PAR1")) {
		return input.Kind{}
	}
	var f *file
	var err error
	switch {
	case head.Whole:
		f, err = newFile(bytes.NewReader(head.Bytes), int64(len(head.Bytes)), opts)
	case head.Source.Plain:
		f, err = openPlain(head.Source, opts)
	}
	switch {
	case errors.Is(err, columns.ErrNoChess):
		return input.Kind{Format: name}
	case f == nil:
		return input.Kind{Format: name, Holds: formats.Either} // Open will tell, or say what is wrong
	}
	defer f.Close()
	return f.Kind(name)
}

// A file is a table that is being read. A chunk is blocks of rows, and a block
// is each wanted column in turn: its size, and its cells with their sizes.
type file struct {
	*columns.Mapping
	io.Closer
	table  *table
	wanted []int // the columns that matter
	rows   int64 // read so far

	stream  formats.Stream
	drained int64
}

func open(s formats.Stream, opts formats.Options) (formats.Reader, error) {
	f, err := openStream(s, opts)
	if err != nil {
		return nil, s.Explain(err)
	}
	f.stream = s
	return f, nil
}

func openStream(s formats.Stream, opts formats.Options) (*file, error) {
	if s.Source.Plain {
		return openPlain(&s.Source, opts)
	}
	data, err := io.ReadAll(io.LimitReader(s, maxStreamed+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxStreamed {
		return nil, fmt.Errorf("a Parquet file of over %d MiB must be read from its own file; unpack or download it, and give its path", maxStreamed>>20)
	}
	return newFile(bytes.NewReader(data), int64(len(data)), opts)
}

func openPlain(source *input.Source, opts formats.Options) (*file, error) {
	r, err := source.OpenAt()
	if err != nil {
		return nil, err
	}
	f, err := newFile(r, source.Size, opts)
	if err != nil {
		r.Close()
		return nil, err
	}
	f.Closer = r
	return f, nil
}

func newFile(r io.ReaderAt, size int64, opts formats.Options) (*file, error) {
	t, err := openTable(r, size)
	if err != nil {
		return nil, err
	}
	f := &file{Closer: io.NopCloser(nil), table: t}
	sample := &columns.Sample{Names: t.names()}
	for i := range sample.Names {
		f.wanted = append(f.wanted, i)
	}
	t.rewind(f.wanted)
	var data []byte
	for f.rows < sampleRows && len(data) < input.ChunkSize && err == nil {
		data, err = f.appendBlock(data)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	var row []string
	_ = f.eachRow(data, func(_ int, cell string) { row = append(row, cell) }, func() error {
		sample.Rows, row = append(sample.Rows, row), nil
		return nil
	})
	if f.Mapping, err = columns.Infer(sample, opts); err != nil {
		return nil, err
	}
	f.wanted, f.rows = nil, 0
	for i := range sample.Names {
		if f.Reads(i) {
			f.wanted = append(f.wanted, i)
		}
	}
	t.rewind(f.wanted)
	return f, nil
}

func (f *file) Holds() input.Content { return f.Mapping.Holds }

func (f *file) appendBlock(dst []byte) ([]byte, error) {
	dst, rows, err := f.table.appendBlock(dst)
	f.rows += int64(rows)
	return dst, err
}

// Next gives a chunk the number of its first row for a line and an offset.
func (f *file) Next(chunk *input.Chunk) (err error) {
	*chunk = input.Chunk{Data: chunk.Data[:0], Line: f.rows + 1, Offset: f.rows}
	for len(chunk.Data) < input.ChunkSize && err == nil {
		chunk.Data, err = f.appendBlock(chunk.Data)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return f.stream.Explain(err)
	}
	if drainErr := f.drain(); drainErr != nil || len(chunk.Data) > 0 {
		return drainErr
	}
	return io.EOF
}

// drain reads the stream in step with the rows, for its checksum and the progress.
func (f *file) drain() error {
	share := float64(f.rows+1) / float64(f.table.rows+1)
	n, err := input.Discard(f.stream.Reader, int64(share*float64(f.stream.Source.Size))-f.drained)
	f.drained += n
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (f *file) NewDecoder() formats.Decoder {
	row := f.Mapping.NewDecoder()
	return func(chunk *input.Chunk, sink formats.Sink) error {
		number := chunk.Line - 1
		return f.eachRow(chunk.Data, row.Add, func() error {
			number++
			return row.Finish(number, number, sink)
		})
	}
}

// eachRow calls add with each cell of the blocks in data, and finish after each row.
func (f *file) eachRow(data []byte, add func(column int, cell string), finish func() error) error {
	cut := func(b []byte) (field, rest []byte) {
		end := 4 + binary.LittleEndian.Uint32(b)
		return b[4:end], b[end:]
	}
	cells := make([][]byte, len(f.wanted))
	for len(data) > 0 {
		for i := range cells {
			cells[i], data = cut(data)
		}
		for len(cells[0]) > 0 {
			for i, column := range f.wanted {
				var cell []byte
				cell, cells[i] = cut(cells[i])
				add(column, unsafe.String(unsafe.SliceData(cell), len(cell)))
			}
			if err := finish(); err != nil {
				return err
			}
		}
	}
	return nil
}
