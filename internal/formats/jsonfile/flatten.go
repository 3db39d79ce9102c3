package jsonfile

import (
	"strconv"
	"unsafe"

	"github.com/valyala/fastjson"

	"github.com/chessmill/chessmill/internal/formats/columns"
)

// A flattener turns a record into named cells, which last until the next one.
type flattener struct {
	parser     fastjson.Parser
	path       []byte
	text       []byte // backs the cells that are no strings
	lists      []list
	index      []int // in each of the arrays around the current value
	set        func(name, text string)
	positional bool // a record was an array or a string, whose cells have numbers for names
}

// A list collects the values that have one path within arrays.
type list struct {
	name, text []byte
	index      [maxDepth]int // of the last value
}

// Values within more arrays, or in further lists of a record, are left out.
const maxDepth, maxLists = 3, 100

func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func (f *flattener) flatten(line []byte, set func(name, text string)) error {
	record, err := f.parser.ParseBytes(trim(line))
	if err != nil {
		return err
	}
	f.path, f.text, f.lists, f.set = f.path[:0], f.text[:0], f.lists[:0], set
	if record.Type() == fastjson.TypeObject {
		f.walk(record)
	} else {
		cells := record.GetArray()
		if cells == nil {
			cells = []*fastjson.Value{record}
		}
		f.positional = true
		for i, cell := range cells {
			f.path = strconv.AppendInt(f.path[:0], int64(i+1), 10)
			f.walk(cell)
		}
	}
	for _, l := range f.lists {
		set(view(l.name), view(l.text))
	}
	return nil
}

func (f *flattener) walk(value *fastjson.Value) {
	switch parent, depth := len(f.path), len(f.index); value.Type() {
	case fastjson.TypeObject:
		value.GetObject().Visit(func(key []byte, field *fastjson.Value) {
			if parent > 0 {
				f.path = append(f.path, '.')
			}
			f.path = append(f.path, key...)
			f.walk(field)
			f.path = f.path[:parent]
		})
	case fastjson.TypeArray:
		for i, item := range value.GetArray() {
			if f.index = append(f.index[:depth], i); depth < maxDepth {
				f.walk(item)
			}
		}
		f.index = f.index[:depth]
	case fastjson.TypeNull:
		f.add(nil)
	case fastjson.TypeString:
		f.add(value.GetStringBytes())
	default:
		start := len(f.text)
		f.text = value.MarshalTo(f.text)
		f.add(f.text[start:])
	}
}

// add sets a cell, or adds an item to a list, after empty ones for the items that lack its key.
func (f *flattener) add(text []byte) {
	if len(f.index) == 0 {
		f.set(view(f.path), view(text))
		return
	}
	i := 0
	for i < len(f.lists) && view(f.lists[i].name) != view(f.path) {
		i++
	}
	switch {
	case i == maxLists:
		return
	case i == cap(f.lists):
		f.lists = append(f.lists, list{})[:i]
		fallthrough
	case i == len(f.lists):
		f.lists = f.lists[:i+1]
		f.lists[i] = list{name: append(f.lists[i].name[:0], f.path...), text: f.lists[i].text[:0]}
	}
	l := &f.lists[i]
	for depth, index := range f.index {
		for ; l.index[depth] < index; l.index[depth]++ {
			l.text = append(l.text, columns.Separator(depth+1))
			clear(l.index[depth+1:])
		}
	}
	l.text = append(l.text, text...)
}
