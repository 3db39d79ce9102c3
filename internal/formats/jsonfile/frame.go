package jsonfile

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/valyala/fastjson"

	"github.com/chessmill/chessmill/internal/formats/columns"
)

// maxFrame bounds a table that is one object, and so has to be held in memory.
const maxFrame = 64 << 20

// frameStart matches how such a table may begin: with a column, a row under its number, the
// names of the columns, or a FEN as a key.
var frameStart = regexp.MustCompile(`^\s*\{\s*"([^"]*"\s*:\s*(\{\s*"|\[\s*[^\s{\]])|([^"/]+/){7})`)

// linesOfFrame rewrites a table that is one object as a record on each line. It knows
// the ways in which pandas writes one, and labels that have FENs for keys. For any
// other text it returns nil.
func linesOfFrame(text []byte) (lines []byte) {
	frame, err := fastjson.ParseBytes(trim(text))
	if err != nil || frame.GetObject() == nil || frame.GetObject().Len() == 0 {
		return nil
	}
	var keys []string
	var values []*fastjson.Value
	frame.GetObject().Visit(func(key []byte, value *fastjson.Value) {
		keys, values = append(keys, string(key)), append(values, value)
	})
	all := func(t fastjson.Type) bool {
		return !slices.ContainsFunc(values, func(v *fastjson.Value) bool { return v.Type() != t })
	}

	var arena fastjson.Arena
	var rows []*fastjson.Value
	byKey := map[any]*fastjson.Value{}
	set := func(row any, name string, value *fastjson.Value) {
		if byKey[row] == nil {
			byKey[row] = arena.NewObject()
			rows = append(rows, byKey[row])
		}
		if byKey[row].GetObject().Len() < columns.MaxColumns {
			byKey[row].Set(name, value)
		}
	}
	switch names := frame.GetArray("columns"); {
	case names != nil && frame.GetArray("data") != nil:
		for row, cells := range frame.GetArray("data") {
			for i, cell := range cells.GetArray()[:min(len(cells.GetArray()), len(names))] {
				set(row, string(bytes.Trim(names[i].MarshalTo(nil), `"`)), cell)
			}
		}
	case all(fastjson.TypeArray) && slices.ContainsFunc(values, func(v *fastjson.Value) bool { return isChess(v.Get("0")) }):
		for i, column := range values {
			for row, cell := range column.GetArray() {
				set(row, keys[i], cell)
			}
		}
	case all(fastjson.TypeObject) && slices.ContainsFunc(values, isChessColumn):
		for i, column := range values {
			column.GetObject().Visit(func(row []byte, cell *fastjson.Value) { set(string(row), keys[i], cell) })
		}
	case columns.Placement.MatchString(keys[0]):
		for i, value := range values {
			set(i, "fen", arena.NewString(keys[i]))
			if value.Type() != fastjson.TypeObject {
				set(i, "value", value)
			}
			value.GetObject().Visit(func(key []byte, field *fastjson.Value) { set(i, string(key), field) })
		}
	case all(fastjson.TypeObject) && isRowKey(keys[0]):
		rows = values
	}
	for _, row := range rows {
		lines = append(row.MarshalTo(lines), '\n')
	}
	return lines
}

var isRowKey = regexp.MustCompile(`\d`).MatchString

// isChess tells a FEN or a game's moves from a single move.
func isChess(cell *fastjson.Value) bool {
	return bytes.ContainsRune(cell.GetStringBytes(), ' ') || len(cell.GetArray()) > 0
}

func isChessColumn(column *fastjson.Value) bool {
	numbered, chess := true, false
	column.GetObject().Visit(func(key []byte, cell *fastjson.Value) {
		numbered, chess = numbered && (chess || isRowKey(string(key))), chess || isChess(cell)
	})
	return numbered && chess
}
