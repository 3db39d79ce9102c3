package parquetfile

import (
	"cmp"
	"encoding/hex"
	"errors"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/apache/arrow/go/v16/arrow/float16"
	"github.com/apache/arrow/go/v16/parquet"
	pq "github.com/apache/arrow/go/v16/parquet/file"
	"github.com/apache/arrow/go/v16/parquet/schema"

	"github.com/chessmill/chessmill/internal/formats/columns"
	"github.com/chessmill/chessmill/internal/formats/typed"
	"github.com/chessmill/chessmill/internal/sys/input"
)

// batchLevels is how many values and nulls a cursor holds.
const batchLevels = 1024

// A cursor writes the cells of one column of a row group as text.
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

func newCursor(column pq.ColumnChunkReader, logical schema.LogicalType) *cursor {
	c := &cursor{column: column, defined: make([]int16, batchLevels), repeats: make([]int16, batchLevels)}
	whole := integerFormat(logical)
	switch r := column.(type) {
	case *pq.BooleanColumnChunkReader:
		use(c, r, strconv.AppendBool)
	case *pq.Int32ColumnChunkReader:
		use(c, r, func(dst []byte, n int32) []byte { return whole(dst, int64(n)) })
	case *pq.Int64ColumnChunkReader:
		use(c, r, whole)
	case *pq.Int96ColumnChunkReader:
		use(c, r, func(dst []byte, n parquet.Int96) []byte { return n.ToTime().UTC().AppendFormat(dst, time.DateTime) })
	case *pq.Float32ColumnChunkReader:
		use(c, r, func(dst []byte, n float32) []byte { return strconv.AppendFloat(dst, float64(n), 'f', -1, 32) })
	case *pq.Float64ColumnChunkReader:
		use(c, r, func(dst []byte, n float64) []byte { return strconv.AppendFloat(dst, n, 'f', -1, 64) })
	case *pq.ByteArrayColumnChunkReader:
		use(c, r, bytesFormat[parquet.ByteArray](logical))
	case *pq.FixedLenByteArrayColumnChunkReader:
		use(c, r, bytesFormat[parquet.FixedLenByteArray](logical))
	}
	return c
}

var units = map[schema.TimeUnitType]time.Duration{
	schema.TimeUnitMillis: time.Millisecond, schema.TimeUnitMicros: time.Microsecond, schema.TimeUnitNanos: time.Nanosecond,
}

func integerFormat(logical schema.LogicalType) func([]byte, int64) []byte {
	inTime := func(unit time.Duration, layout string) func([]byte, int64) []byte {
		return func(dst []byte, n int64) []byte { return typed.AppendTime(dst, n, unit, layout) }
	}
	switch t := logical.(type) {
	case schema.DateLogicalType:
		return inTime(24*time.Hour, typed.Date)
	case *schema.TimeLogicalType:
		return inTime(units[t.TimeUnit()], typed.Time)
	case *schema.TimestampLogicalType:
		return inTime(units[t.TimeUnit()], typed.DateTime)
	case *schema.IntLogicalType:
		if bits := uint64(math.MaxUint64) >> (64 - t.BitWidth()); !t.IsSigned() {
			return func(dst []byte, n int64) []byte { return strconv.AppendUint(dst, uint64(n)&bits, 10) }
		}
	case *schema.DecimalLogicalType:
		return func(dst []byte, n int64) []byte { return typed.AppendDecimal(dst, big.NewInt(n), t.Scale()) }
	}
	return func(dst []byte, n int64) []byte { return strconv.AppendInt(dst, n, 10) }
}

func bytesFormat[T ~[]byte](logical schema.LogicalType) func([]byte, T) []byte {
	switch t := logical.(type) {
	case schema.StringLogicalType:
		return func(dst []byte, text T) []byte { return append(dst, text...) }
	case *schema.DecimalLogicalType:
		return func(dst []byte, raw T) []byte { // big-endian, in two's complement
			n := new(big.Int).SetBytes(raw)
			if len(raw) > 0 && raw[0] >= 0x80 {
				n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
			}
			return typed.AppendDecimal(dst, n, t.Scale())
		}
	case schema.Float16LogicalType:
		return func(dst []byte, raw T) []byte { return append(dst, float16.FromLEBytes(raw).String()...) }
	case schema.UUIDLogicalType:
		return func(dst []byte, raw T) []byte { return hex.AppendEncode(dst, raw) }
	}
	return func(dst []byte, raw T) []byte { return typed.AppendBytes(dst, raw) }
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

// appendCell appends the next cell. A repetition level is the depth of the list that goes on.
func (c *cursor) appendCell(dst []byte) ([]byte, error) {
	start, descriptor := len(dst), c.column.Descriptor()
	isList, present := descriptor.MaxRepetitionLevel() > 0, descriptor.MaxDefinitionLevel()
	for item := 0; item == 0 || isList; item++ {
		more, err := c.fill()
		if err != nil || !more && item == 0 {
			return nil, cmp.Or(err, errShortColumn)
		}
		if item > 0 && (!more || c.repeats[c.level] == 0) {
			break
		} else if len(dst)-start > input.MaxRecord {
			return nil, typed.ErrLongRow
		} else if item > 0 {
			dst = append(dst, columns.Separator(int(c.repeats[c.level])))
		}
		if c.defined[c.level] == present {
			dst = c.format(dst, c.value)
			c.value++
		}
		c.level++
	}
	return dst, nil
}
