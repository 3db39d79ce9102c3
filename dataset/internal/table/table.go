// Package table stores columns in Arrow IPC and Parquet files, a chunk of rows
// at a time. It is the only package that imports Arrow, and it knows nothing
// of chess.
//
// Chunks are encoded independently, so that many goroutines can feed one file,
// and each has a checksum in the file's footer, so that a reader can trust one
// chunk without reading the others.
package table

import (
	"errors"
	"fmt"
	"strings"
	"unsafe"
)

// ErrDamaged marks a file whose bytes are not those that were written.
var ErrDamaged = errors.New("damaged")

// Type is the type of a column.
type Type uint8

// The column types. A Bool takes one byte in memory. Tensor and Words hold a
// fixed number of int8 or uint64 a row, and are binary in Parquet.
const (
	Bool Type = iota
	Int8
	Int16
	Int32
	Int64
	Float32
	String
	Tensor
	Words
	ListInt8
	ListInt16
)

// itemSize is the size in memory of a value, or of one item of a value.
func (t Type) itemSize() int {
	switch t {
	case Int16, ListInt16:
		return 2
	case Int32, Float32:
		return 4
	case Int64, Words:
		return 8
	}
	return 1
}

func (t Type) isList() bool  { return t == ListInt8 || t == ListInt16 }
func (t Type) isFixed() bool { return t == Tensor || t == Words }

// hasOffsets reports whether the type's values vary in length.
func (t Type) hasOffsets() bool { return t == String || t.isList() }

// Field describes a column.
type Field struct {
	Name     string
	Type     Type
	Shape    []int // of a Tensor; for Words, their number
	Unsigned bool  // a Tensor of uint8

	// In memory a null is NaN in a Float32, empty in a String or a list, and the
	// value Null in an integer column.
	Nullable bool
	Null     int64
}

// TypeName spells the field's type for people, as in "int8[12,8,8]".
func (f *Field) TypeName() string {
	name := [...]string{
		Bool: "bool", Int8: "int8", Int16: "int16", Int32: "int32", Int64: "int64", Float32: "float32",
		String: "string", Tensor: "int8", Words: "uint64", ListInt8: "list of int8", ListInt16: "list of int16",
	}[f.Type]
	if f.Unsigned {
		name = "u" + name
	}
	if f.Type.isFixed() {
		name += strings.ReplaceAll(fmt.Sprint(f.Shape), " ", ",")
	}
	return name
}

// items is the number of items in each row of a column without offsets.
func (f *Field) items() int {
	n := 1
	for _, d := range f.Shape {
		n *= d
	}
	return n
}

func (f *Field) rowSize() int { return f.items() * f.Type.itemSize() }

// Schema describes a file.
type Schema struct {
	Fields   []Field
	Metadata string // stored under the key "chessmill"

	Parquet     bool
	Compression string // "lz4", "zstd" or "none"
}

// Column holds one chunk of one field, in the machine's own little-endian
// representation.
type Column struct {
	Data []byte
	// Offsets bounds each row's items in Data, for strings and lists. It has
	// one entry more than there are rows.
	Offsets []int32
	// Signs, unless it is empty, stands in for the Data of a Tensor that is written.
	// If it has the size of one that is read, Read may fill it and leave Data empty.
	Signs Signs
}

// Reset empties a column with offsets, ready for rows to be appended.
func (c *Column) Reset() {
	c.Data, c.Offsets = c.Data[:0], append(c.Offsets[:0], 0)
}

// EndString ends the row of a string column whose text was appended to Data.
func (c *Column) EndString() { c.Offsets = append(c.Offsets, int32(len(c.Data))) }

// AppendString adds a row to a string column.
func (c *Column) AppendString(s string) {
	c.Data = append(c.Data, s...)
	c.EndString()
}

// At returns row i of a string column.
func (c *Column) At(i int) []byte { return c.Data[c.Offsets[i]:c.Offsets[i+1]] }

// Bytes views a slice of plain values, and its spare capacity, as bytes.
func Bytes[T any](s []T) []byte {
	size := int(unsafe.Sizeof(*new(T)))
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), cap(s)*size)[:len(s)*size]
}

// Values views bytes as a slice of plain values.
func Values[T any](b []byte) []T {
	size := int(unsafe.Sizeof(*new(T)))
	if len(b) < size {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/size)
}

// Resize returns s with length n and undefined contents, reusing its memory
// if that is large enough.
func Resize[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n, n+n/16)
	}
	return s[:n]
}
