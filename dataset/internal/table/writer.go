package table

import (
	"fmt"
	"io"
	"strings"

	"github.com/apache/arrow/go/v16/parquet/metadata"
	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/zeebo/xxh3"
)

const (
	metadataKey = "chessmill"
	// checksumsKey names the footer entry that lists "rows:xxh3" for the bytes
	// before the first chunk, and then for each chunk.
	checksumsKey = "chessmill.chunks"
)

// Chunk is an encoded record batch or row group. The zero value is ready for
// Encode, and keeps its buffers from one call to the next.
type Chunk struct {
	rows int
	data []byte
	sum  uint64

	// Arrow
	headerSize int
	body       arrowBody
	builder    *flatbuffers.Builder

	// Parquet
	file    pageSink
	footer  *metadata.FileMetaData
	scratch parquetScratch
}

// Encode replaces c with the given columns, one for each field of the schema.
func (c *Chunk) Encode(s *Schema, rows int, columns []Column) error {
	for i := range columns {
		column := &columns[i]
		size := column.Signs.size()
		if max(size, len(column.Data)) > maxBuffer {
			return fmt.Errorf("column %s takes over 2 GiB in one chunk: lower --chunk-size", s.Fields[i].Name)
		}
		if size > 0 && (s.Parquet || s.Compression != "lz4") {
			column.Data = Resize(column.Data, size)
			column.Signs.expand(column.Data, 0, size)
		}
	}
	if !s.Parquet {
		c.encodeArrow(s, rows, columns)
	} else if err := c.encodeParquet(s, rows, columns); err != nil {
		return err
	}
	c.rows, c.sum = rows, xxh3.Hash(c.data)
	return nil
}

// frame is what a format puts around its chunks.
type frame interface {
	head() []byte
	// add records that c is stored at the given offset.
	add(c *Chunk, offset int64)
	tail(checksums string) ([]byte, error)
}

// Writer joins chunks into a file.
type Writer struct {
	w         io.Writer
	frame     frame
	offset    int64
	checksums strings.Builder
}

// NewWriter starts a file on w.
func NewWriter(w io.Writer, s *Schema) (*Writer, error) {
	newFrame := newArrowFrame
	if s.Parquet {
		newFrame = newParquetFrame
	}
	f, err := newFrame(s)
	if err != nil {
		return nil, err
	}
	t := &Writer{w: w, frame: f}
	return t, t.write(f.head(), 0, xxh3.Hash(f.head()))
}

// Append writes the next chunk, after which c may be reused.
func (t *Writer) Append(c *Chunk) error {
	t.frame.add(c, t.offset)
	return t.write(c.data, c.rows, c.sum)
}

func (t *Writer) write(data []byte, rows int, sum uint64) error {
	fmt.Fprintf(&t.checksums, "%d:%016x ", rows, sum)
	t.offset += int64(len(data))
	_, err := t.w.Write(data)
	return err
}

// Close writes the footer and returns its checksum. As the footer holds the
// checksums of everything else, that one value covers the whole file.
func (t *Writer) Close() (seal string, err error) {
	tail, err := t.frame.tail(strings.TrimSpace(t.checksums.String()))
	if err != nil {
		return "", err
	}
	_, err = t.w.Write(tail)
	return sealOf(tail), err
}

func sealOf(tail []byte) string { return fmt.Sprintf("%016x", xxh3.Hash(tail)) }
