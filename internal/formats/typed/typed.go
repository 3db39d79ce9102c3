// Package typed reads the tables whose columns have types, Parquet and Arrow. It
// turns their rows into the text cells that package columns takes.
package typed

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/columns"
	"github.com/chessmill/chessmill/internal/sys/input"
)

// A Table yields rows. Its methods may panic on damaged data, as Arrow's do.
type Table interface {
	Columns() []Column
	Metadata() map[string]string
	// Next moves to the next row, or returns io.EOF.
	Next() error
	// AppendCell appends a cell of the row as text. It is called at most once for a
	// cell, and a column that is left out once is never asked for again.
	AppendCell(dst []byte, column int) ([]byte, error)
}

// A Column is a leaf of the schema.
type Column struct {
	Name string
	// Map is set for the leaves of a map's values. Name is then the path within a
	// value, and "" or ".field".
	Map *Map
	// Keys says that the column is the keys of a map.
	Keys bool
}

// A Map is read as a struct whose fields are its keys.
type Map struct {
	Name  string
	Keys  int // the column
	Depth int // of its entries among lists, from 1
}

// A Container is one format of typed tables.
type Container struct {
	Name  string // for --input-format
	Title string // for messages
	Is    func(head []byte) bool
	Open  func(*File) (Table, error)
}

// Format returns the container as a format.
func (c Container) Format() formats.Format {
	return formats.Format{Name: c.Name, Recognise: c.recognise, Open: func(s formats.Stream, opts formats.Options) (formats.Reader, error) {
		r, err := c.open(&File{stream: s.Reader, source: &s.Source}, opts)
		if err != nil {
			return nil, s.Explain(err)
		}
		return r, nil
	}}
}

func (c Container) recognise(head input.Head, opts formats.Options) input.Kind {
	if !c.Is(head.Bytes) {
		return input.Kind{}
	}
	source := *head.Source
	source.Plain = source.Plain && !head.Whole
	r, err := c.open(&File{stream: bytes.NewReader(head.Bytes), source: &source, partial: !head.Whole}, opts)
	switch {
	case errors.Is(err, columns.ErrNoChess):
		return input.Kind{Format: c.Name}
	case err != nil:
		return input.Kind{Format: c.Name, Holds: formats.Either} // Open will tell, or say what is wrong
	}
	defer r.Close()
	return r.Kind(c.Name)
}

// maxHeld bounds a file that has its index at its end and cannot be read by ranges.
const maxHeld = 256 << 20

// A File is a table's bytes. A container calls either Sequential or Random, once.
type File struct {
	stream  io.Reader
	peeked  []byte // taken from stream by Begins
	source  *input.Source
	partial bool // stream has only the head

	random  input.RandomReader
	fetched int64 // through random, and not yet taken from stream
}

// Begins reports whether the file begins with a magic number. It may be called once.
func (f *File) Begins(magic string) bool {
	f.peeked, _ = io.ReadAll(io.LimitReader(f.stream, int64(len(magic)))) // an error comes again
	return string(f.peeked) == magic
}

func (f *File) whole() io.Reader { return io.MultiReader(bytes.NewReader(f.peeked), f.stream) }

// Sequential returns the whole file as a stream.
func (f *File) Sequential() (io.Reader, error) {
	if f.source.Plain {
		return f.Random()
	}
	if f.partial {
		return nil, errors.ErrUnsupported
	}
	return f.whole(), nil
}

// Random returns the whole file for reading at any offset.
func (f *File) Random() (_ *io.SectionReader, err error) {
	if f.source.Plain {
		f.random, err = f.source.OpenAt()
		return io.NewSectionReader(f, 0, f.source.Size), err
	}
	if f.partial {
		return nil, errors.ErrUnsupported
	}
	data, err := io.ReadAll(io.LimitReader(f.whole(), maxHeld+1))
	if len(data) > maxHeld {
		err = Unsupported("a table of over %d MiB with its index at its end must be read from its own file; unpack or download it, and give its path", maxHeld>>20)
	}
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), err
}

// ReadAt is for Random.
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.random.ReadAt(p, offset)
	f.fetched += int64(n)
	if err != nil && !errors.Is(err, io.EOF) {
		err = sourceError{err}
	}
	return n, err
}

// drain reads the stream in step with the table, for its checksum and the progress.
func (f *File) drain(toEnd bool) error {
	n := f.fetched
	if f.fetched = 0; toEnd {
		n = max(f.source.Size, maxHeld)
	} else if f.random == nil {
		return nil
	}
	if _, err := input.Discard(f.stream, n); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// A sourceError is a failure of the disk or the network.
type sourceError struct{ error }

func (e sourceError) Unwrap() error { return e.error }

type unsupportedError string

func (e unsupportedError) Error() string { return string(e) }
func (e unsupportedError) Unwrap() error { return errors.ErrUnsupported }

// Unsupported returns an error for a file that is sound and cannot be read.
func Unsupported(format string, args ...any) error {
	return unsupportedError(fmt.Sprintf(format, args...))
}

// guard turns a panic into an error, and calls any error damage that has no other cause.
func (r *reader) guard(err *error) {
	if p := recover(); p != nil {
		if *err, _ = p.(error); *err == nil {
			*err = fmt.Errorf("%v", p)
		}
	}
	_, fromSystem := errors.AsType[*fs.PathError](*err)
	_, fromSource := errors.AsType[sourceError](*err)
	if *err == nil || fromSystem || fromSource || errors.Is(*err, errors.ErrUnsupported) || errors.Is(*err, input.ErrDamaged) {
		return
	}
	where := "in its footer or schema"
	if r.table != nil {
		where = fmt.Sprintf("near row %d", r.rows+1)
	}
	*err = fmt.Errorf("the %s data is %w %s (%s); fetch or copy the file again", r.title, input.ErrDamaged, where, (*err).Error())
}
