package table

import (
	"bytes"
	"io"
)

// Stream joins chunks into an Arrow IPC stream, which has no footer and so can
// be read as it is written.
type Stream struct {
	w io.Writer
	// schema waits for the first chunk, so that an early failure writes nothing.
	schema []byte
}

// NewStream prepares a stream on w. The schema must not be one for Parquet.
func NewStream(w io.Writer, s *Schema) (*Stream, error) {
	f, err := newArrowFrame(s)
	if err != nil {
		return nil, err
	}
	return &Stream{w, bytes.TrimPrefix(f.head(), padTo8([]byte(arrowMagic)))}, nil
}

// Append writes the next chunk, after which c may be reused.
func (s *Stream) Append(c *Chunk) error { return s.write(c.data) }

// Close marks the end of the stream.
func (s *Stream) Close() error { return s.write([]byte(endOfStream)) }

func (s *Stream) write(data []byte) error {
	if s.schema != nil {
		data, s.schema = append(s.schema, data...), nil
	}
	_, err := s.w.Write(data)
	return err
}
