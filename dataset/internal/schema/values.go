package schema

import (
	"fmt"
	"math"
	"reflect"

	"github.com/chessmill/chessmill/dataset/internal/table"
)

// A slice finds a column's values in a batch.
type slice[B, T any] func(*B) *[]T

func (s slice[B, T]) Resize(b *B, rows int)   { *s(b) = table.Resize(*s(b), rows) }
func (slice[B, T]) Target(*B, []table.Column) {}

var plainTypes = map[reflect.Kind]table.Type{
	reflect.Bool: table.Bool, reflect.Int8: table.Int8, reflect.Int16: table.Int16,
	reflect.Int32: table.Int32, reflect.Int64: table.Int64, reflect.Float32: table.Float32,
}

// Required is a column of numbers or booleans without nulls.
func Required[B any, T ~bool | ~int8 | ~int16 | ~int32 | ~int64](values func(*B) *[]T) RowCodec[B] {
	return newPlain(values, table.Field{}, *new(T))
}

// Nullable is a column of integers in which one value stands for null.
func Nullable[B any, T ~int8 | ~int16 | ~int32](values func(*B) *[]T, null T) RowCodec[B] {
	return newPlain(values, table.Field{Nullable: true, Null: int64(null)}, null)
}

// Floats is a column in which NaN stands for null.
func Floats[B any](values func(*B) *[]float32) RowCodec[B] {
	return newPlain(values, table.Field{Nullable: true}, float32(math.NaN()))
}

// plain is a column that is stored just as it lies in memory.
type plain[B any, T comparable] struct {
	slice[B, T]
	field table.Field
	null  T
}

func newPlain[B any, T comparable](values func(*B) *[]T, field table.Field, null T) plain[B, T] {
	field.Type = plainTypes[reflect.TypeFor[T]().Kind()]
	return plain[B, T]{values, field, null}
}

func (c plain[B, T]) Fields(name string) []table.Field {
	c.field.Name = name
	return []table.Field{c.field}
}

func (c plain[B, T]) Encode(b *B, out []table.Column) { out[0].Data = table.Bytes(*c.slice(b)) }
func (c plain[B, T]) Target(b *B, out []table.Column) { c.Encode(b, out) }
func (plain[B, T]) Decode(*B, []table.Column) error   { return nil }

func (c plain[B, T]) Value(b *B, i int) any {
	if c.Bytes(b, i) == nil {
		return nil
	}
	return (*c.slice(b))[i]
}

func (c plain[B, T]) Bytes(b *B, i int) []byte {
	all := *c.slice(b)
	if len(all) == 0 {
		return nil
	}
	if v, same := all[i], all[i]; c.field.Nullable && (v == c.null || v != same) { // only NaN differs from itself
		return nil
	}
	return table.Bytes(all[i : i+1])
}

func (c plain[B, T]) SetBytes(b *B, i int, raw []byte) {
	row := (*c.slice(b))[i : i+1]
	row[0] = c.null
	copy(table.Bytes(row), raw)
}

// Strings is a column of text without nulls.
func Strings[B any](values func(*B) *[]string) Codec[B] { return texts[B]{values} }

type texts[B any] struct{ slice[B, string] }

func (texts[B]) Fields(name string) []table.Field { return []table.Field{required(name, table.String)} }

func (c texts[B]) Encode(b *B, out []table.Column) {
	out[0].Reset()
	for _, text := range *c.slice(b) {
		out[0].AppendString(text)
	}
}

func (c texts[B]) Decode(b *B, in []table.Column) error {
	rows, all := *c.slice(b), string(in[0].Data)
	for i := range rows {
		rows[i] = all[in[0].Offsets[i]:in[0].Offsets[i+1]]
	}
	return nil
}

// Lists is a column of lists of any length. An empty one is null.
func Lists[B any, T ~int16](values func(*B) *[][]T) RowCodec[B] { return lists[B, T]{values} }

type lists[B any, T ~int16] struct{ slice[B, []T] }

func (lists[B, T]) Fields(name string) []table.Field {
	return []table.Field{nullable(name, table.ListInt16, 0)}
}

func (c lists[B, T]) Encode(b *B, out []table.Column) {
	out[0].Reset()
	for _, items := range *c.slice(b) {
		appendList(&out[0], table.Bytes(items))
	}
}

// Decode copies the items, because the table column's memory is used again.
func (c lists[B, T]) Decode(b *B, in []table.Column) error {
	rows, items := *c.slice(b), append([]T(nil), table.Values[T](in[0].Data)...)
	for i := range rows {
		from, to := in[0].Offsets[i], in[0].Offsets[i+1]
		rows[i] = items[from:to:to]
	}
	return nil
}

func (c lists[B, T]) Value(b *B, i int) any {
	if c.Bytes(b, i) == nil {
		return nil
	}
	return (*c.slice(b))[i]
}

func (c lists[B, T]) Bytes(b *B, i int) []byte {
	if rows := *c.slice(b); len(rows) > 0 && len(rows[i]) > 0 {
		return table.Bytes(rows[i])
	}
	return nil
}

func (c lists[B, T]) SetBytes(b *B, i int, raw []byte) {
	row := &(*c.slice(b))[i]
	if len(raw) == 0 {
		*row = nil
	}
	*row = append((*row)[:0], table.Values[T](raw)...)
}

func appendList(c *table.Column, items []byte) {
	c.Data = append(c.Data, items...)
	c.Offsets = append(c.Offsets, int32(len(c.Data)/2))
}

// Triples is a column of three numbers a row, where zeros stand for null. They are
// stored as lists, since Parquet has no arrays of a fixed size.
func Triples[B any](values func(*B) *[][3]int16) RowCodec[B] {
	return triples[B]{plain[B, [3]int16]{slice: values, field: nullable("", table.ListInt16, 0)}}
}

type triples[B any] struct{ plain[B, [3]int16] }

func (triples[B]) Target(*B, []table.Column) {}

func (c triples[B]) Encode(b *B, out []table.Column) {
	out[0].Reset()
	for i := range *c.slice(b) {
		appendList(&out[0], c.Bytes(b, i))
	}
}

func (c triples[B]) Decode(b *B, in []table.Column) error {
	rows := *c.slice(b)
	clear(rows)
	for i := range rows {
		items := table.Values[int16](in[0].Data)[in[0].Offsets[i]:in[0].Offsets[i+1]]
		if len(items) != 0 && len(items) != 3 {
			return fmt.Errorf("row %d of a chunk has %d numbers, not 3", i, len(items))
		}
		copy(rows[i][:], items)
	}
	return nil
}

func required(name string, t table.Type) table.Field { return table.Field{Name: name, Type: t} }

func nullable(name string, t table.Type, null int64) table.Field {
	return table.Field{Name: name, Type: t, Nullable: true, Null: null}
}
