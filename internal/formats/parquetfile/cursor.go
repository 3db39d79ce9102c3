package parquetfile

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/apache/arrow/go/v16/arrow/float16"
	"github.com/apache/arrow/go/v16/parquet"
	pq "github.com/apache/arrow/go/v16/parquet/file"
	"github.com/apache/arrow/go/v16/parquet/schema"
)

// batchLevels is how many values and nulls a cursor holds.
const batchLevels = 1024

// A cursor writes the cells of one column of a row group as text. A list has
// spaces between its items, and a dash for null.
type cursor struct {
	column pq.ColumnChunkReader
	// read fills the levels and its own values, of which format appends one.
	read   func(defined, repeats []int16) (levels int64, err error)
	format func(dst []byte, value int) []byte

	defined, repeats     []int16
	level, levels, value int
}

type batchReader[T any] interface {
	ReadBatch(size int64, values []T, defined, repeats []int16) (int64, int, error)
}

func use[T any](c *cursor, r batchReader[T], format func([]byte, T) []byte) {
	values := make([]T, batchLevels)
	c.format = func(dst []byte, i int) []byte { return format(dst, values[i]) }
	c.read = func(defined, repeats []int16) (int64, error) {
		levels, _, err := r.ReadBatch(batchLevels, values, defined, repeats)
		return levels, err
	}
}

func newCursor(column pq.ColumnChunkReader) cursor {
	c := cursor{column: column, defined: make([]int16, batchLevels), repeats: make([]int16, batchLevels)}
	logical := column.Descriptor().LogicalType()
	whole := integerFormat(logical)
	switch r := column.(type) {
	case *pq.BooleanColumnChunkReader:
		use(&c, r, strconv.AppendBool)
	case *pq.Int32ColumnChunkReader:
		use(&c, r, func(dst []byte, n int32) []byte { return whole(dst, int64(n)) })
	case *pq.Int64ColumnChunkReader:
		use(&c, r, whole)
	case *pq.Int96ColumnChunkReader:
		use(&c, r, func(dst []byte, n parquet.Int96) []byte { return n.ToTime().UTC().AppendFormat(dst, time.DateTime) })
	case *pq.Float32ColumnChunkReader:
		use(&c, r, func(dst []byte, n float32) []byte { return strconv.AppendFloat(dst, float64(n), 'f', -1, 32) })
	case *pq.Float64ColumnChunkReader:
		use(&c, r, func(dst []byte, n float64) []byte { return strconv.AppendFloat(dst, n, 'f', -1, 64) })
	case *pq.ByteArrayColumnChunkReader:
		use(&c, r, func(dst []byte, text parquet.ByteArray) []byte { return append(dst, text...) })
	case *pq.FixedLenByteArrayColumnChunkReader:
		use(&c, r, fixedFormat(logical))
	}
	return c
}

var units = map[schema.TimeUnitType]int64{schema.TimeUnitMillis: 1e3, schema.TimeUnitMicros: 1e6, schema.TimeUnitNanos: 1e9}

func integerFormat(logical schema.LogicalType) func([]byte, int64) []byte {
	inTime := func(perSecond, seconds int64, layout string) func([]byte, int64) []byte {
		return func(dst []byte, n int64) []byte {
			return time.Unix(n*seconds/perSecond, 0).UTC().AppendFormat(dst, layout)
		}
	}
	switch t := logical.(type) {
	case schema.DateLogicalType:
		return inTime(1, 24*60*60, time.DateOnly)
	case *schema.TimeLogicalType:
		return inTime(units[t.TimeUnit()], 1, time.TimeOnly)
	case *schema.TimestampLogicalType:
		return inTime(units[t.TimeUnit()], 1, time.DateTime)
	case *schema.IntLogicalType:
		if bits := uint64(math.MaxUint64) >> (64 - t.BitWidth()); !t.IsSigned() {
			return func(dst []byte, n int64) []byte { return strconv.AppendUint(dst, uint64(n)&bits, 10) }
		}
	case *schema.DecimalLogicalType:
		return func(dst []byte, n int64) []byte {
			return strconv.AppendFloat(dst, float64(n)/math.Pow10(int(t.Scale())), 'f', int(t.Scale()), 64)
		}
	}
	return func(dst []byte, n int64) []byte { return strconv.AppendInt(dst, n, 10) }
}

// fixedFormat knows decimals and 16-bit floats. Other bytes are no text.
func fixedFormat(logical schema.LogicalType) func([]byte, parquet.FixedLenByteArray) []byte {
	whole := integerFormat(logical)
	return func(dst []byte, raw parquet.FixedLenByteArray) []byte {
		switch logical.(type) {
		case *schema.DecimalLogicalType:
			n := int64(int8(raw[0]))
			for _, b := range raw[1:] {
				n = n<<8 | int64(b)
			}
			return whole(dst, n)
		case schema.Float16LogicalType:
			return append(dst, float16.FromLEBytes(raw).String()...)
		}
		return dst
	}
}

var errShortColumn = errors.New("a column has fewer rows than its row group")

// fill reports whether there is a further level.
func (c *cursor) fill() (bool, error) {
	if c.level < c.levels {
		return true, nil
	}
	levels, err := c.read(c.defined, c.repeats)
	c.level, c.levels, c.value = 0, int(levels), 0
	return levels > 0, cmp.Or(err, c.column.Err())
}

// appendCell appends the size of the next cell, and its text.
func (c *cursor) appendCell(dst []byte) ([]byte, error) {
	start, descriptor := len(dst), c.column.Descriptor()
	isList, present := descriptor.MaxRepetitionLevel() > 0, descriptor.MaxDefinitionLevel()
	dst = append(dst, 0, 0, 0, 0)
	for item := 0; item == 0 || isList; item++ {
		more, err := c.fill()
		if err != nil || !more && item == 0 {
			return nil, fmt.Errorf("%w", cmp.Or(err, errShortColumn))
		}
		if item > 0 && (!more || c.repeats[c.level] == 0) {
			break
		} else if item > 0 {
			dst = append(dst, ' ')
		}
		if c.defined[c.level] == present {
			dst = c.format(dst, c.value)
			c.value++
		} else if isList {
			dst = append(dst, '-')
		}
		c.level++
	}
	if isList && string(dst[start+4:]) == "-" { // the list itself is null or empty
		dst = dst[:start+4]
	}
	binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	return dst, nil
}
