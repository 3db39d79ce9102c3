package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v16/parquet/schema"
	"github.com/zeebo/xxh3"
)

// File is the index of a file's chunks. It holds no open descriptor, and any
// number of goroutines may read through it.
type File struct {
	Storage Storage
	end     int64 // of the chunks
	schema  *Schema
	spans   []span
	sealed  bool // the spans have checksums
	parquet *schema.Schema
	arrow   []arrowPlace // of an Arrow file's columns
	places  []int        // of the schema's fields among the file's columns
	// Foreign names the columns that the schema does not have. They are never read.
	Foreign []string
}

// Storage is where a file's bytes are: at a path, or else in a reader of some size.
type Storage struct {
	Path   string
	Reader io.ReaderAt
	Size   int64
}

func (s Storage) open() (r io.ReaderAt, done func(), err error) {
	if s.Reader != nil {
		return s.Reader, func() {}, nil
	}
	file, err := os.Open(s.Path)
	return file, func() { file.Close() }, err
}

// span is where a chunk lies.
type span struct {
	offset, size int64
	rows         int
	sum          uint64
	columns      []columnSpan // Parquet only
}

// Open reads a file's footer, which must match the seal that Writer.Close
// returned. With an empty seal it accepts any writer's file that has the
// schema's columns and types, and checks no checksums.
func Open(storage Storage, s *Schema, seal string) (f *File, err error) {
	defer recoverDamage(&err)
	if storage.Reader == nil {
		info, err := os.Stat(storage.Path)
		if err != nil {
			return nil, err
		}
		storage.Size = info.Size()
	}
	file, done, err := storage.open()
	if err != nil {
		return nil, err
	}
	defer done()
	tail, footer, end, err := readTail(file, storage.Size, s.Parquet)
	if err != nil {
		return nil, err
	}
	if seal != "" && sealOf(tail) != seal {
		return nil, damaged("its footer does not match its checksum")
	}

	f = &File{Storage: storage, end: end, schema: s, sealed: seal != ""}
	index := f.indexArrow
	if s.Parquet {
		index = f.indexParquet
	}
	h := index(footer)
	if f.places, err = h.check(s); err != nil {
		return nil, err
	}
	for i, name := range h.names {
		if !slices.Contains(f.places, i) {
			f.Foreign = append(f.Foreign, name)
		}
	}
	for _, span := range f.spans {
		if span.offset < 0 || span.size < 0 || span.size > end+int64(len(tail))-span.offset {
			return nil, damaged("it is cut short")
		}
	}
	switch {
	case f.sealed:
		err = f.takeChecksums(file, strings.Fields(h.checksums), end)
	case !s.Parquet:
		err = f.countArrowRows(file)
	}
	return f, err
}

// readTail returns what follows the last chunk, the footer within that, and
// the offset at which the chunks end.
func readTail(file io.ReaderAt, size int64, parquet bool) (tail, footer []byte, end int64, err error) {
	magic, lead := arrowMagic, len(endOfStream)
	if parquet {
		magic, lead = parquetMagic, 0
	}
	trailer := make([]byte, 4+len(magic))
	if size >= int64(len(trailer)) {
		if _, err := file.ReadAt(trailer, size-int64(len(trailer))); err != nil {
			return nil, nil, 0, err
		}
	}
	end = size - int64(len(trailer)+lead) - int64(le.Uint32(trailer))
	if parquet && bytes.HasSuffix(trailer, []byte(arrowMagic)) || !parquet && bytes.HasSuffix(trailer, []byte(parquetMagic)) {
		return nil, nil, 0, damaged("it does not have the manifest's file_format")
	}
	if !bytes.HasSuffix(trailer, []byte(magic)) || end < 0 {
		return nil, nil, 0, damaged("it is cut short, or its footer is lost")
	}
	tail = make([]byte, size-end)
	_, err = file.ReadAt(tail, end)
	return tail, tail[lead : len(tail)-len(trailer)], end, err
}

// takeChecksums gives each span its checksum, and checks the file's head.
func (f *File) takeChecksums(r io.ReaderAt, entries []string, end int64) error {
	spans := append([]span{{}}, f.spans...)
	if len(entries) != len(spans) {
		return damaged("its footer lists %d checksums for %d chunks", len(entries)-1, len(f.spans))
	}
	for i := range slices.Backward(spans) {
		// A checksum covers everything up to the next span.
		spans[i].size, end = end-spans[i].offset, spans[i].offset
		if _, err := fmt.Sscanf(entries[i], "%d:%x", &spans[i].rows, &spans[i].sum); err != nil {
			return damaged("its footer has a bad checksum entry: %v", err)
		}
	}
	f.spans = spans[1:]
	_, err := f.load(r, spans[0], nil)
	return err
}

// Chunks returns the number of chunks.
func (f *File) Chunks() int { return len(f.spans) }

// Rows returns the number of rows in a chunk.
func (f *File) Rows(chunk int) int { return f.spans[chunk].rows }

// Scratch is the working memory of Read. The zero value is ready for use.
type Scratch struct {
	stored, bitmap []byte
	parquet        parquetScratch
}

// Read checks a chunk and decodes it into those columns that are not nil, one
// for each field. A column's Data is filled in place if it is large enough.
func (f *File) Read(chunk int, columns []*Column, scratch *Scratch) (err error) {
	defer recoverDamage(&err)
	span := f.spans[chunk]
	if scratch.stored, err = f.Load(chunk, scratch.stored); err != nil {
		return err
	}
	if f.schema.Parquet {
		err = f.decodeParquet(scratch.stored, span, columns, &scratch.parquet)
	} else {
		err = f.decodeArrow(scratch.stored, span.rows, columns, scratch)
	}
	if err != nil {
		return damaged("%v", err)
	}
	return nil
}

// Span returns where a chunk lies.
func (f *File) Span(chunk int) (offset, size int64) {
	return f.spans[chunk].offset, f.spans[chunk].size
}

// Load returns a chunk's checked bytes, in buf if they fit.
func (f *File) Load(chunk int, buf []byte) ([]byte, error) {
	file, done, err := f.Storage.open()
	if err != nil {
		return buf, err
	}
	defer done()
	return f.load(file, f.spans[chunk], buf)
}

// Tail returns all that follows the last chunk.
func (f *File) Tail() ([]byte, error) {
	file, done, err := f.Storage.open()
	if err != nil {
		return nil, err
	}
	defer done()
	tail := make([]byte, f.Storage.Size-f.end)
	_, err = file.ReadAt(tail, f.end)
	return tail, err
}

func (f *File) load(r io.ReaderAt, s span, buf []byte) ([]byte, error) {
	buf = Resize(buf, int(s.size))
	_, err := r.ReadAt(buf, s.offset)
	switch {
	case errors.Is(err, io.EOF):
		err = damaged("it is cut short")
	case err == nil && f.sealed && xxh3.Hash(buf) != s.sum:
		err = damaged("bytes %d to %d do not match their checksum", s.offset, s.offset+s.size)
	}
	return buf, err
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}

// recoverDamage is deferred around flatbuffers and Arrow's Parquet decoder,
// which both panic on malformed bytes.
func recoverDamage(err *error) {
	if r := recover(); r != nil {
		*err = damaged("it cannot be decoded (%v)", r)
	}
}
