package arrowfile

import (
	"strconv"
	"time"

	"github.com/apache/arrow/go/v16/arrow"
	"github.com/apache/arrow/go/v16/arrow/array"

	"github.com/chessmill/chessmill/internal/formats/columns"
	"github.com/chessmill/chessmill/internal/formats/typed"
	"github.com/chessmill/chessmill/internal/sys/input"
)

// addColumns names the leaves of a type that lies within depth lists.
func addColumns(s *typed.Schema, name string, t arrow.DataType, depth int) {
	if m, ok := t.(*arrow.MapType); ok {
		if _, nested := m.KeyType().(arrow.NestedType); !nested && s.Map(name, depth+1, func() { addColumns(s, "", m.ItemType(), depth+1) }) {
			return
		}
	}
	switch t := t.(type) {
	case *arrow.StructType:
		for _, field := range t.Fields() {
			addColumns(s, s.Field(name, field.Name), field.Type, depth)
		}
	case *arrow.DictionaryType:
		addColumns(s, name, t.ValueType, depth)
	case *arrow.RunEndEncodedType:
		addColumns(s, name, t.Encoded(), depth)
	case arrow.ListLikeType:
		addColumns(s, name, t.Elem(), depth+1)
	default:
		s.Leaf(name)
	}
}

// A cellWriter appends one leaf of an array's value as text.
type cellWriter func(dst []byte, i int) []byte

// cellWriters returns a writer for each leaf, in the order of addColumns.
func cellWriters(a arrow.Array, depth int) (writers []cellWriter) {
	through := func(values arrow.Array, depth int, write func(dst []byte, i int, leaf cellWriter) []byte) {
		for _, leaf := range cellWriters(values, depth) {
			writers = append(writers, func(dst []byte, i int) []byte { return write(dst, i, leaf) })
		}
	}
	switch a := a.(type) {
	case *array.Struct:
		for field := range a.NumField() {
			writers = append(writers, cellWriters(a.Field(field), depth)...)
		}
	case *array.Dictionary:
		through(a.Dictionary(), depth, func(dst []byte, i int, leaf cellWriter) []byte { return leaf(dst, a.GetValueIndex(i)) })
	case *array.RunEndEncoded:
		through(a.Values(), depth, func(dst []byte, i int, leaf cellWriter) []byte { return leaf(dst, a.GetPhysicalIndex(i)) })
	case array.ListLike:
		through(a.ListValues(), depth+1, func(dst []byte, i int, leaf cellWriter) []byte {
			first, end := a.ValueOffsets(i)
			for item, start := first, len(dst); item < end; item++ {
				if item > first {
					dst = append(dst, columns.Separator(depth+1))
				}
				if dst = leaf(dst, int(item)); len(dst)-start > input.MaxRecord {
					panic(typed.ErrLongRow)
				}
			}
			return dst
		})
	default:
		writers = append(writers, scalarWriter(a))
	}
	if a.NullN() != 0 {
		for n, write := range writers {
			writers[n] = func(dst []byte, i int) []byte {
				if a.IsNull(i) {
					return dst
				}
				return write(dst, i)
			}
		}
	}
	return writers
}

func scalarWriter(a arrow.Array) cellWriter {
	unit := time.Second
	if t, ok := a.DataType().(arrow.TemporalWithUnit); ok {
		unit = t.TimeUnit().Multiplier()
	}
	var scale int32
	if t, ok := a.DataType().(arrow.DecimalType); ok {
		scale = t.GetScale()
	}
	switch a := a.(type) {
	case *array.Null:
		return func(dst []byte, _ int) []byte { return dst }
	case interface{ Value(int) string }:
		return func(dst []byte, i int) []byte { return append(dst, a.Value(i)...) }
	case interface{ Value(int) []byte }:
		return func(dst []byte, i int) []byte { return typed.AppendBytes(dst, a.Value(i)) }
	case *array.Float32:
		return func(dst []byte, i int) []byte { return strconv.AppendFloat(dst, float64(a.Value(i)), 'f', -1, 32) }
	case *array.Float64:
		return func(dst []byte, i int) []byte { return strconv.AppendFloat(dst, a.Value(i), 'f', -1, 64) }
	case *array.Decimal128:
		return func(dst []byte, i int) []byte { return typed.AppendDecimal(dst, a.Value(i).BigInt(), scale) }
	case *array.Decimal256:
		return func(dst []byte, i int) []byte { return typed.AppendDecimal(dst, a.Value(i).BigInt(), scale) }
	case *array.Timestamp:
		return timeWriter(a.Value, unit, typed.DateTime)
	case *array.Time32:
		return timeWriter(a.Value, unit, typed.Time)
	case *array.Time64:
		return timeWriter(a.Value, unit, typed.Time)
	case *array.Duration: // in seconds
		return func(dst []byte, i int) []byte {
			return strconv.AppendFloat(dst, (time.Duration(a.Value(i)) * unit).Seconds(), 'f', -1, 64)
		}
	}
	return func(dst []byte, i int) []byte { return append(dst, a.ValueStr(i)...) }
}

func timeWriter[T ~int32 | ~int64](value func(int) T, unit time.Duration, layout string) cellWriter {
	return func(dst []byte, i int) []byte { return typed.AppendTime(dst, int64(value(i)), unit, layout) }
}
