package parquetfile

import (
	"encoding/binary"
	"math/bits"

	"github.com/apache/arrow/go/v16/parquet"
	pq "github.com/apache/arrow/go/v16/parquet/file"
)

// isShort reports whether a data page holds fewer values than its header claims.
// Arrow v16 would wait for the rest in an endless loop.
func (p *pages) isShort() bool {
	defined, values := p.split()
	claimed := uint64(p.page.NumValues())
	if most := p.column.MaxDefinitionLevel(); most > 0 {
		return countRuns(defined, bits.Len16(uint16(most))) < claimed
	}
	switch parquet.Encoding(p.page.Encoding()) {
	case parquet.Encodings.PlainDict, parquet.Encodings.RLEDict:
		return countRuns(values[1:], int(values[0])) < claimed
	case parquet.Encodings.RLE:
		return countRuns(values[4:], 1) < claimed
	case parquet.Encodings.Plain, byteStreamSplit:
		return 8*uint64(len(values)) < claimed
	}
	var count uint64
	for range 3 { // a delta encoding begins with two sizes of its blocks, and its count
		var n int
		count, n = binary.Uvarint(values)
		values = values[n:]
	}
	return count < claimed
}

// split returns the definition levels of a data page, and its values.
func (p *pages) split() (defined, values []byte) {
	values = p.page.Data()
	switch page := p.page.(type) {
	case *pq.DataPageV1:
		for _, most := range []int16{p.column.MaxRepetitionLevel(), p.column.MaxDefinitionLevel()} {
			if most > 0 {
				end := 4 + binary.LittleEndian.Uint32(values)
				defined, values = values[4:end], values[end:]
			}
		}
	case *pq.DataPageV2:
		values = values[page.RepetitionLevelByteLen():]
		defined, values = values[:page.DefinitionLevelByteLen()], values[page.DefinitionLevelByteLen():]
	}
	return defined, values
}

// countRuns counts the values of the given width in Parquet's hybrid of run lengths and packed bits.
func countRuns(data []byte, width int) (count uint64) {
	for {
		header, n := binary.Uvarint(data)
		if n <= 0 || header < 2 || header > 1<<31 {
			return count
		}
		values, size := header>>1, uint64(width+7)/8
		if header&1 == 1 { // groups of eight
			values, size = 8*values, values*uint64(width)
		}
		if data = data[n:]; size > uint64(len(data)) {
			return count + header&1*8*uint64(len(data))/uint64(width)
		}
		count, data = count+values, data[size:]
	}
}
