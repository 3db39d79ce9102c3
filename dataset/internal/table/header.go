package table

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v16/parquet"
	"github.com/apache/arrow/go/v16/parquet/schema"
)

// A header is what a file's footer says of its content.
type header struct {
	names, types        []string // of the columns
	metadata, checksums string
}

// check compares a file's header with what the reader expects, and returns the place
// of each field among the file's columns. Those may be more, and in any order.
func (h *header) check(s *Schema) (places []int, err error) {
	if err := checkMetadata(h.metadata, s.Metadata); err != nil {
		return nil, err
	}
	for _, f := range s.Fields {
		at := slices.Index(h.names, f.Name)
		if at < 0 {
			return nil, damaged("it has no column %s", f.Name)
		} else if h.types[at] != f.storedType(s.Parquet) {
			return nil, damaged(`its column %s is %s, not %s (pandas keeps the types if it reads with dtype_backend="pyarrow")`,
				f.Name, h.types[at], f.storedType(s.Parquet))
		}
		places = append(places, at)
	}
	return places, nil
}

// checkMetadata compares two JSON objects. A file may have none, as pandas and Polars drop it.
func checkMetadata(stored, expected string) error {
	if stored == "" || stored == expected {
		return nil
	}
	var got, want map[string]any
	if err := json.Unmarshal([]byte(stored), &got); err != nil {
		return damaged("its metadata cannot be read: %v", err)
	}
	_ = json.Unmarshal([]byte(expected), &want) // our own
	for _, key := range slices.Sorted(maps.Keys(want)) {
		if !reflect.DeepEqual(got[key], want[key]) {
			return damaged("it was written with %s %#v, and the manifest says %#v", key, got[key], want[key])
		}
	}
	return nil
}

// storedType spells a field's type as arrowType or parquetType must find it.
func (f *Field) storedType(inParquet bool) string {
	if f.Type.isFixed() && inParquet {
		return "binary"
	}
	flat := Field{Type: f.Type, Shape: []int{f.items()}, Unsigned: f.Unsigned}
	return flat.TypeName()
}

// The slots of Field, and members of the union Type, in Arrow's Schema.fbs.
const (
	fieldName, fieldKind, fieldType, fieldDictionary, fieldChildren = 0, 2, 3, 4, 5

	kindNull, kindInt, kindFloat, kindBinary, kindString, kindBool   = 1, 2, 3, 4, 5, 6
	kindList, kindFixedList, kindLargeList                           = 12, 16, 21
	kindLargeString, kindStringView                                  = 20, 24
	kindStruct, kindUnion, kindLargeBinary, kindRuns, kindBinaryView = 13, 14, 19, 22, 23
	kindListView, kindLargeListView                                  = 25, 26
)

// An arrowPlace says how many nodes, buffers and columns of views come before a column in a record batch.
type arrowPlace struct {
	kind                  int8
	nodes, buffers, views int
}

// pass moves the place past a field of any type.
func (p *arrowPlace) pass(field object) {
	p.nodes++
	if field.field(fieldDictionary) != 0 {
		p.buffers += 2
		return
	}
	switch field.int8(fieldKind) {
	case kindNull, kindRuns:
	case kindStruct, kindFixedList:
		p.buffers++
	case kindUnion:
		const mode = 0 // 1 is dense, with offsets
		p.buffers += 1 + int(field.child(fieldType).int8(mode))
	case kindBinary, kindString, kindLargeBinary, kindLargeString, kindListView, kindLargeListView:
		p.buffers += 3
	case kindStringView, kindBinaryView:
		p.buffers, p.views = p.buffers+2, p.views+1
	default:
		p.buffers += 2
	}
	for _, child := range field.children(fieldChildren) {
		p.pass(child)
	}
}

// arrowType spells the type of a field. Those that differ only in how they keep
// offsets have one name.
func arrowType(field object) string {
	switch kind := field.int8(fieldKind); kind {
	case kindList, kindLargeList:
		return "list of " + arrowItemType(field.children(fieldChildren)[0])
	case kindFixedList:
		const listSize = 0
		return fmt.Sprintf("%s[%d]", arrowItemType(field.children(fieldChildren)[0]), field.child(fieldType).int32(listSize))
	}
	return arrowItemType(field)
}

func arrowItemType(field object) string {
	if field.field(fieldDictionary) != 0 {
		return "a dictionary"
	}
	const bitWidth, isSigned, precision = 0, 1, 0
	switch field.int8(fieldKind) {
	case kindInt:
		t := field.child(fieldType)
		return intName(int(t.int32(bitWidth)), t.int8(isSigned) != 0)
	case kindFloat:
		return fmt.Sprint("float", 16<<field.child(fieldType).int8(precision))
	case kindString, kindLargeString, kindStringView:
		return "string"
	case kindBool:
		return "bool"
	case kindBinary:
		return "binary"
	case kindNull:
		return "null"
	}
	return "of another type"
}

func intName(bits int, signed bool) string {
	if signed {
		return fmt.Sprint("int", bits)
	}
	return fmt.Sprint("uint", bits)
}

// parquetType spells the type of a field, given its first leaf.
func parquetType(field schema.Node, leaf *schema.Column) string {
	name := strings.ToLower(leaf.LogicalType().String())
	if t, ok := leaf.LogicalType().(*schema.IntLogicalType); ok {
		name = intName(int(t.BitWidth()), t.IsSigned())
	} else if leaf.LogicalType().IsNone() {
		name = strings.ToLower(leaf.PhysicalType().String())
		switch leaf.PhysicalType() {
		case parquet.Types.Boolean:
			name = "bool"
		case parquet.Types.Float:
			name = "float32"
		case parquet.Types.Double:
			name = "float64"
		case parquet.Types.ByteArray:
			name = "binary"
		}
	}
	if field.Type() == schema.Group && leaf.MaxRepetitionLevel() == 0 {
		return "a struct"
	}
	return strings.Repeat("list of ", int(leaf.MaxRepetitionLevel())) + name
}
