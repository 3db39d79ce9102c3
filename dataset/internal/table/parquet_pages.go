package table

import (
	"bytes"
	"fmt"
	"io"

	"github.com/apache/arrow/go/v16/arrow/memory"
	"github.com/apache/arrow/go/v16/parquet"
	"github.com/apache/arrow/go/v16/parquet/compress"
	"github.com/apache/arrow/go/v16/parquet/file"
	"github.com/pierrec/lz4/v4"
)

// Arrow lacks the codec LZ4_RAW, and builds a new zstd encoder for every page.
// Its table of codecs is global and belongs to the host program, so the types
// here wrap its page writer and reader instead.

const lz4Raw compress.Compression = 7

func parquetCodec(name string) compress.Compression {
	switch name {
	case "zstd":
		return compress.Codecs.Zstd
	case "lz4":
		return lz4Raw
	}
	return compress.Codecs.Uncompressed
}

// pageWriter adds a codec to a page writer that has none.
type pageWriter struct {
	file.PageWriter
	codec compress.Compression
}

func (w pageWriter) HasCompressor() bool { return w.codec != compress.Codecs.Uncompressed }

// WriteDataPage leaves out the number of distinct values, which Arrow gives as 0 without counting.
func (w pageWriter) WriteDataPage(page file.DataPage) (int64, error) {
	p := page.(*file.DataPageV2)
	statistics := p.Statistics()
	statistics.HasDistinctCount = false
	bare := file.NewDataPageV2WithStats(memory.NewBufferBytes(p.Data()), p.NumValues(), p.NumNulls(), p.NumRows(), parquet.Encoding(p.Encoding()),
		p.DefinitionLevelByteLen(), p.RepetitionLevelByteLen(), p.UncompressedSize(), p.IsCompressed(), statistics)
	defer bare.Release()
	return w.PageWriter.WriteDataPage(bare)
}

func (w pageWriter) Compress(buf *bytes.Buffer, src []byte) []byte {
	bound := lz4.CompressBlockBound(len(src))
	buf.Grow(bound)
	dst := buf.AvailableBuffer()
	if w.codec == compress.Codecs.Zstd {
		return appendZstd(dst, src)
	}
	n, _ := new(lz4.Compressor).CompressBlock(src, dst[:bound]) // cannot fail with so much room
	return dst[:n]
}

// pageSink is a file in memory.
type pageSink struct{ bytes.Buffer }

func (s *pageSink) Tell() int64 { return int64(s.Len()) }

// pageSource gives a column's bytes to a page reader, which peeks at each
// page's header, discards that, and reads the body.
type pageSource struct {
	data     []byte
	at, body int // body is where the last header ended
}

func (s *pageSource) Peek(n int) ([]byte, error) {
	rest := s.data[s.at:]
	if len(rest) < n {
		return rest, io.EOF
	}
	return rest[:n], nil
}

func (s *pageSource) Discard(n int) (int, error) {
	s.at += n
	s.body = s.at
	return n, nil
}

func (s *pageSource) Read(p []byte) (int, error) {
	next, err := s.Peek(len(p))
	s.at += copy(p, next)
	return len(next), err
}

func newPageReader(data []byte, levels int64, codec compress.Compression) (file.PageReader, error) {
	source := &pageSource{data: data}
	if codec != lz4Raw {
		return file.NewPageReader(source, levels, codec, memory.DefaultAllocator, nil)
	}
	pages, err := file.NewPageReader(source, levels, compress.Codecs.Uncompressed, memory.DefaultAllocator, nil)
	return &lz4PageReader{PageReader: pages, source: source}, err
}

// lz4PageReader has a reader without a codec parse each page's header and
// allocate its data, and then decompresses the body into that.
type lz4PageReader struct {
	file.PageReader
	source *pageSource
	err    error
}

func (r *lz4PageReader) Next() bool {
	if !r.PageReader.Next() {
		r.err = r.PageReader.Err()
		return false
	}
	dst, src := r.Page().Data(), r.source.data[r.source.body:r.source.at]
	if page, ok := r.Page().(*file.DataPageV2); ok {
		if !page.IsCompressed() {
			return true
		}
		levels := page.DefinitionLevelByteLen() + page.RepetitionLevelByteLen() // never compressed
		dst, src = dst[levels:], src[levels:]
	}
	if len(dst) == 0 {
		return true
	}
	n, err := lz4.UncompressBlock(src, dst)
	if err == nil && n != len(dst) {
		err = fmt.Errorf("a page holds %d bytes instead of %d", n, len(dst))
	}
	r.err = err
	return err == nil
}

func (r *lz4PageReader) Err() error { return r.err }
