package jsonfile

import (
	"strconv"
	"unsafe"

	"github.com/valyala/fastjson"
)

// A flattener turns a record into named cells, which last until the next one.
type flattener struct {
	parser     fastjson.Parser
	path       []byte
	text       []byte // backs the cells that are no strings
	set        func(name, text string)
	positional bool // a record was an array or a string, whose cells have numbers for names
}

func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func (f *flattener) flatten(line []byte, set func(name, text string)) error {
	record, err := f.parser.ParseBytes(trim(line))
	if err != nil {
		return err
	}
	f.path, f.text, f.set = f.path[:0], f.text[:0], set
	if record.Type() == fastjson.TypeObject {
		f.walk(record)
		return nil
	}
	cells := record.GetArray()
	if cells == nil {
		cells = []*fastjson.Value{record}
	}
	f.positional = true
	for i, cell := range cells {
		set(strconv.Itoa(i+1), f.textOf(cell))
	}
	return nil
}

func (f *flattener) walk(object *fastjson.Value) {
	parent := len(f.path)
	object.GetObject().Visit(func(key []byte, value *fastjson.Value) {
		f.path = append(f.path[:parent], key...)
		items := value.GetArray()
		switch name := view(f.path); {
		case value.Type() == fastjson.TypeObject:
			f.path = append(f.path, '.')
			f.walk(value)
		case len(items) == 0 || items[0].Type() != fastjson.TypeObject:
			f.set(name, f.textOf(value))
		case name == "evals":
			f.setDeepest(items)
		case name == "analysis":
			f.setAnalysis(items)
		}
	})
}

// textOf writes a list with spaces between its items, and a dash for null.
func (f *flattener) textOf(value *fastjson.Value) string {
	start := len(f.text)
	switch value.Type() {
	case fastjson.TypeNull:
	case fastjson.TypeString:
		return view(value.GetStringBytes())
	case fastjson.TypeArray:
		for _, item := range value.GetArray() {
			f.appendItem(item)
		}
	default:
		f.text = value.MarshalTo(f.text)
	}
	return view(f.text[start:])
}

func (f *flattener) appendItem(item *fastjson.Value) {
	switch {
	case item == nil || item.Type() == fastjson.TypeNull:
		f.text = append(f.text, '-')
	case item.Type() == fastjson.TypeString:
		f.text = append(f.text, item.GetStringBytes()...)
	default:
		f.text = item.MarshalTo(f.text)
	}
	f.text = append(f.text, ' ')
}

// setDeepest takes the searches of Lichess's evaluations, and sets the first line
// of the deepest. More nodes break a tie.
func (f *flattener) setDeepest(searches []*fastjson.Value) {
	best := searches[0]
	for _, search := range searches[1:] {
		deeper := search.GetInt("depth") - best.GetInt("depth")
		if deeper > 0 || deeper == 0 && search.GetInt64("knodes") > best.GetInt64("knodes") {
			best = search
		}
	}
	for _, key := range []string{"cp", "mate", "line"} {
		if value := best.Get("pvs", "0", key); value != nil {
			f.set(key, f.textOf(value))
		}
	}
}

// setAnalysis takes the scores of a game from Lichess's export, one for each move.
func (f *flattener) setAnalysis(moves []*fastjson.Value) {
	start := len(f.text)
	for _, move := range moves {
		score := move.Get("eval")
		if mate := move.Get("mate"); mate != nil {
			f.text, score = append(f.text, '#'), mate
		}
		f.appendItem(score)
	}
	f.set("evals", view(f.text[start:]))
}
