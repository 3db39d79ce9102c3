package parquetfile

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/apache/arrow/go/v16/arrow/memory"
	"github.com/apache/arrow/go/v16/parquet"
	"github.com/apache/arrow/go/v16/parquet/compress"
	pq "github.com/apache/arrow/go/v16/parquet/file"
	"github.com/apache/arrow/go/v16/parquet/metadata"
	"github.com/apache/arrow/go/v16/parquet/schema"
	"github.com/pierrec/lz4/v4"

	"github.com/chessmill/chessmill/internal/formats/typed"
)

// Arrow v16 lacks both LZ4 codecs and the encoding BYTE_STREAM_SPLIT, and its table of
// codecs is global. So its page reader is wrapped, and those pages are undone here.

const (
	lz4Hadoop       compress.Compression = 5
	lz4Raw          compress.Compression = 7
	byteStreamSplit parquet.Encoding     = 9

	maxPage = 512 << 20
)

var errMalformedPage = errors.New("a page is malformed")

// A pageSource gives a column's bytes to Arrow's page reader, which peeks at each
// page's header, discards that, and reads the body.
type pageSource struct {
	*bufio.Reader
	size int64  // of the column
	keep bool   // the body is wanted
	body []byte // of the last page
}

// Peek sees the sizes with which a header begins, before Arrow allocates them.
func (s *pageSource) Peek(n int) ([]byte, error) {
	if n > s.Size() {
		s.Reader = bufio.NewReaderSize(s.Reader, n)
	}
	header, err := s.Reader.Peek(n)
	var fields [3]int64 // the type, the size unpacked and the size stored
	const nextInt32 = 0x15
	for i, rest := 0, header; i < len(fields) && len(rest) > 0 && rest[0] == nextInt32; i++ {
		var width int
		fields[i], width = binary.Varint(rest[1:])
		rest = rest[1+max(width, 0):]
	}
	if fields[2] > s.size {
		return nil, errMalformedPage
	} else if fields[1] > maxPage {
		return nil, typed.Unsupported("a page has, or claims to have, more than %d MiB; save the table with smaller pages", maxPage>>20)
	}
	s.body = s.body[:0]
	return header, err
}

func (s *pageSource) Read(p []byte) (int, error) {
	n, err := s.Reader.Read(p)
	if s.keep {
		s.body = append(s.body, p[:n]...)
	}
	return n, err
}

type pages struct {
	pq.PageReader
	source *pageSource
	codec  compress.Compression
	column *schema.Column
	readAs *schema.Column // the column as Arrow is to see it
	page   pq.Page
	err    error
}

func openPages(file *io.SectionReader, chunk *metadata.ColumnChunkMetaData, column *schema.Column) (*pages, error) {
	start, codec := chunk.DataPageOffset(), chunk.Compression()
	if dictionary := chunk.DictionaryPageOffset(); chunk.HasDictionaryPage() && dictionary > 0 && dictionary < start {
		start = dictionary
	}
	const slack = 100 // old writers left the header of the dictionary out of the size
	size := min(chunk.TotalCompressedSize()+slack, file.Size()-start)
	source := &pageSource{Reader: bufio.NewReaderSize(io.NewSectionReader(file, start, size), int(min(size, 256<<10))), size: size}
	p := &pages{source: source, codec: codec, column: column, readAs: column}
	if column.PhysicalType() == parquet.Types.FixedLenByteArray && slices.Contains(chunk.Encodings(), parquet.Encodings.DeltaByteArray) {
		// Arrow has this encoding, in which Spark writes decimals, only for arrays of any length.
		node := schema.NewByteArrayNode(column.Name(), column.SchemaNode().RepetitionType(), -1)
		p.readAs = schema.NewColumn(node, column.MaxDefinitionLevel(), column.MaxRepetitionLevel())
	}
	if source.keep = codec == lz4Raw || codec == lz4Hadoop; source.keep {
		codec = compress.Codecs.Uncompressed
	}
	if chunk.CryptoMetadata() != nil {
		return nil, typed.Unsupported("column %q is encrypted", column.Path())
	}
	var err error
	if p.PageReader, err = pq.NewPageReader(source, chunk.NumValues(), codec, memory.DefaultAllocator, nil); err != nil {
		return nil, typed.Unsupported("column %q is compressed with %v, which is not read; save the table with zstd or snappy", column.Path(), codec)
	}
	return p, nil
}

func (p *pages) Page() pq.Page { return p.page }
func (p *pages) Err() error    { return p.err }

func (p *pages) Next() bool {
	if !p.PageReader.Next() {
		p.err = p.PageReader.Err()
		return false
	}
	p.page = p.PageReader.Page()
	if p.source.keep {
		p.err = p.decompress()
	}
	if p.err == nil {
		p.err = p.decode()
	}
	return p.err == nil
}

// decompress fills the page, which Arrow has made of the right size.
func (p *pages) decompress() error {
	dst, src := p.page.Data(), p.source.body
	if page, ok := p.page.(*pq.DataPageV2); ok {
		if !page.IsCompressed() {
			return nil
		}
		levels := page.DefinitionLevelByteLen() + page.RepetitionLevelByteLen() // never compressed
		dst, src = dst[levels:], src[levels:]
	}
	if p.codec == lz4Hadoop && fillFromHadoop(dst, src) || fillFromLZ4(dst, src) { // some writers of the first codec meant the second
		return nil
	}
	return errMalformedPage
}

func fillFromLZ4(dst, src []byte) bool {
	n, err := lz4.UncompressBlock(src, dst)
	return len(dst) == 0 || err == nil && n == len(dst)
}

// fillFromHadoop reads blocks that each follow their sizes, unpacked and stored.
func fillFromHadoop(dst, src []byte) bool {
	for len(src) >= 8 {
		size, stored := uint64(binary.BigEndian.Uint32(src)), 8+uint64(binary.BigEndian.Uint32(src[4:]))
		if size > uint64(len(dst)) || stored > uint64(len(src)) || !fillFromLZ4(dst[:size], src[8:stored]) {
			return false
		}
		dst, src = dst[size:], src[stored:]
	}
	return len(dst) == 0
}

// decodable lists the encodings that Arrow has for each type, beside plain and dictionary.
var decodable = map[parquet.Type][]parquet.Encoding{
	parquet.Types.Boolean:   {parquet.Encodings.RLE},
	parquet.Types.Int32:     {parquet.Encodings.DeltaBinaryPacked},
	parquet.Types.Int64:     {parquet.Encodings.DeltaBinaryPacked},
	parquet.Types.ByteArray: {parquet.Encodings.DeltaByteArray, parquet.Encodings.DeltaLengthByteArray},
}

// decode makes sure that Arrow can decode the page.
func (p *pages) decode() error {
	_, isDictionary := p.page.(*pq.DictionaryPage)
	if isDictionary && int(p.page.NumValues()) > 8*len(p.page.Data()) {
		return errMalformedPage
	}
	switch encoding := parquet.Encoding(p.page.Encoding()); {
	case isDictionary || encoding == parquet.Encodings.Plain:
		if p.readAs != p.column {
			p.makePlain(p.addLengths)
		}
	case encoding == byteStreamSplit:
		p.makePlain(p.joinStreams)
	case encoding != parquet.Encodings.PlainDict && encoding != parquet.Encodings.RLEDict && !slices.Contains(decodable[p.readAs.PhysicalType()], encoding):
		return typed.Unsupported("column %q has the encoding %v, which is not read for the type %v; save it with the plain or dictionary encoding",
			p.column.Path(), encoding, p.column.PhysicalType())
	}
	if !isDictionary && p.page.NumValues() != 0 && p.isShort() {
		return errMalformedPage
	}
	return nil
}

// makePlain replaces the page by one with the same levels, and the values that recode appends.
func (p *pages) makePlain(recode func(dst, values []byte) []byte) {
	data, plain := p.page.Data(), parquet.Encodings.Plain
	_, values := p.split()
	recoded := memory.NewBufferBytes(recode(slices.Clone(data[:len(data)-len(values)]), values))
	switch page := p.page.(type) {
	case *pq.DictionaryPage:
		p.page = pq.NewDictionaryPage(recoded, page.NumValues(), plain)
	case *pq.DataPageV1:
		p.page = pq.NewDataPageV1(recoded, page.NumValues(), plain, page.DefinitionLevelEncoding(), page.RepetitionLevelEncoding(), 0)
	case *pq.DataPageV2:
		p.page = pq.NewDataPageV2(recoded, page.NumValues(), page.NumNulls(), page.NumRows(), plain, page.DefinitionLevelByteLen(), page.RepetitionLevelByteLen(), 0, false)
	}
}

// joinStreams takes the first bytes of all values, then their second bytes, and so on.
func (p *pages) joinStreams(dst, streams []byte) []byte {
	width := p.column.PhysicalType().ByteSize()
	if p.column.PhysicalType() == parquet.Types.FixedLenByteArray {
		width = p.column.TypeLength()
	}
	count := len(streams) / width
	for value := range count {
		for i := range width {
			dst = append(dst, streams[i*count+value])
		}
	}
	return dst
}

// addLengths turns arrays of a fixed length into ordinary ones.
func (p *pages) addLengths(dst, values []byte) []byte {
	for value := range slices.Chunk(values, p.column.TypeLength()) {
		dst = append(binary.LittleEndian.AppendUint32(dst, uint32(len(value))), value...)
	}
	return dst
}
