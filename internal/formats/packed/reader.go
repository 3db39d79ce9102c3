package packed

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/sys/input"
)

// Evidence is how many bytes must decode without error for a format that has no
// signature to be recognised. With half as many, 0.3% of files fit two formats. With
// more, damage near the start would be reported as "unknown format".
const Evidence = 128

// A Reader cuts a binary file into chunks. A format adds NewDecoder.
type Reader struct {
	Labels
	Stream  formats.Stream
	Content input.Content
	// Cut returns how many bytes of data are whole records. It returns an error
	// only about the first record, and must do so if that one is too long.
	Cut func(data []byte) (int, error)

	offset int64
	rest   []byte // read but not yet handed out
	done   bool
}

// Holds is Games or Positions.
func (r *Reader) Holds() input.Content { return r.Content }

// Ended reports whether the data that Cut is given reach to the end of the file.
func (r *Reader) Ended() bool { return r.done }

// Damaged returns the error for a fault at an offset in the unpacked file.
func (r *Reader) Damaged(offset int64, cause error) error { return Damaged(r.Stream, offset, cause) }

// Damaged returns the error for a fault at an offset in a stream.
func Damaged(s formats.Stream, offset int64, cause error) error {
	return s.Explain(fmt.Errorf("%w at byte %d: %w", input.ErrDamaged, offset, cause))
}

// Next fills a chunk, or returns io.EOF.
func (r *Reader) Next(chunk *input.Chunk) (err error) {
	data := append(chunk.Data[:0], r.rest...)
	for more := input.ChunkSize; ; more = max(input.ChunkSize, len(data)/4) {
		// The leftover bytes may fill a chunk already. Reading more then would make them pile
		// up.
		if len(data) >= input.ChunkSize || r.done {
			cut, err := r.Cut(data)
			switch {
			case len(data) == 0:
				return io.EOF
			case err != nil:
				return r.Damaged(r.offset, err)
			case cut > 0:
				*chunk = input.Chunk{Data: data[:cut], Offset: r.offset}
				r.offset, r.rest = r.offset+int64(cut), append(r.rest[:0], data[cut:]...)
				return nil
			case r.done:
				return r.Damaged(r.offset, fmt.Errorf("the file ends %d bytes into what begins there", len(data)))
			}
		}
		if data, err = r.read(data, more); err != nil {
			return err
		}
	}
}

func (r *Reader) read(data []byte, more int) ([]byte, error) {
	data = slices.Grow(data, more)
	n, err := io.ReadFull(r.Stream, data[len(data):len(data)+more])
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		r.done, err = true, nil
	}
	return data[:len(data)+n], err
}

// A Fixed is a format whose records have RecordSize bytes each.
type Fixed struct {
	Name, Title string
	View        string // of its labels
	// Decode fills in the position, the score and the result.
	Decode func(data []byte, labels *Labels, r *formats.Record) error
}

// Recognise validates the first records.
func (f Fixed) Recognise(head input.Head, _ formats.Options) input.Kind {
	// One record and part of another may be the start of a game in viriformat.
	if size := len(head.Bytes); size != RecordSize && size < 2*RecordSize {
		return input.Kind{}
	}
	var record formats.Record
	labels := NewLabels(f.Title, f.View, formats.Options{})
	for data := range slices.Chunk(head.Bytes[:min(len(head.Bytes), Evidence)], RecordSize) {
		if len(data) == RecordSize && f.Decode(data, &labels, &record) != nil {
			return input.Kind{}
		}
	}
	return input.Kind{Format: f.Name, Holds: formats.Positions}
}

// Open is Format.Open.
func (f Fixed) Open(s formats.Stream, opts formats.Options) (formats.Reader, error) {
	cut := func(data []byte) (int, error) { return len(data) - len(data)%RecordSize, nil }
	return &fixedReader{Reader{Labels: NewLabels(f.Title, f.View, opts), Stream: s, Content: formats.Positions, Cut: cut}, f}, nil
}

type fixedReader struct {
	Reader
	format Fixed
}

func (r *fixedReader) NewDecoder() formats.Decoder {
	var record formats.Record
	return func(chunk *input.Chunk, sink formats.Sink) error {
		for at := 0; at < len(chunk.Data); at += RecordSize {
			record.Offset = chunk.Offset + int64(at)
			if err := r.format.Decode(chunk.Data[at:at+RecordSize], &r.Labels, &record); err != nil {
				return r.Damaged(record.Offset, err)
			}
			record.Line, record.Value = record.Offset/RecordSize+1, formats.ValueOf(record.Result)
			if err := sink.Record(&record); err != nil {
				return err
			}
		}
		return nil
	}
}
