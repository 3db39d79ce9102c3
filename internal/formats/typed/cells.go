package typed

import (
	"bytes"
	"encoding/json"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/chessmill/chessmill/internal/formats/columns"
)

// Join returns the name of a struct's field.
func Join(parent, field string) string {
	if parent == "" {
		return field
	}
	return parent + "." + field
}

// AppendBytes appends binary data only if it is text.
func AppendBytes(dst, data []byte) []byte {
	if !utf8.Valid(data) || bytes.ContainsFunc(data, func(r rune) bool { return r < '\t' || r > '\r' && r < ' ' }) {
		return dst
	}
	return append(dst, data...)
}

// AppendDecimal appends n divided by ten to the power of scale, exactly, and without
// zeros at the end of its fraction.
func AppendDecimal(dst []byte, n *big.Int, scale int32) []byte {
	const maxScale = 1000
	if scale < -maxScale || scale > maxScale {
		panic("a decimal has an impossible scale")
	}
	digits, negative := strings.CutPrefix(n.String(), "-")
	if negative {
		dst = append(dst, '-')
	}
	if scale <= 0 {
		return append(dst, digits+strings.Repeat("0", int(-scale))...)
	}
	digits = strings.Repeat("0", max(int(scale)+1-len(digits), 0)) + digits
	point := len(digits) - int(scale)
	dst = append(dst, digits[:point]...)
	if fraction := strings.TrimRight(digits[point:], "0"); fraction != "" {
		dst = append(append(dst, '.'), fraction...)
	}
	return dst
}

// Layouts of AppendTime.
const (
	Date     = time.DateOnly
	Time     = time.TimeOnly
	DateTime = time.DateTime
)

// AppendTime appends the time in UTC that lies n units after 1970 began.
func AppendTime(dst []byte, n int64, unit time.Duration, layout string) []byte {
	if unit < time.Second {
		return time.Unix(n/int64(time.Second/unit), 0).UTC().AppendFormat(dst, layout)
	}
	return time.Unix(n*int64(unit/time.Second), 0).UTC().AppendFormat(dst, layout)
}

// A feature is a column as Hugging Face's datasets describes it.
type feature struct {
	Names   []string // of a ClassLabel
	Feature *feature // of a list
}

// classNames finds the columns of type ClassLabel. Their numbers mean nothing without
// the names: result 0 may be "1-0".
func classNames(all []Column, metadata map[string]string) [][]string {
	var described struct {
		Info struct{ Features map[string]feature }
	}
	_ = json.Unmarshal([]byte(metadata["huggingface"]), &described) // what fits is filled in
	names := make([][]string, len(all))
	for i, column := range all {
		f := described.Info.Features[column.Name]
		for f.Feature != nil {
			f = *f.Feature
		}
		names[i] = f.Names
	}
	return names
}

var classNumber = regexp.MustCompile(`-?\d+`)

func nameClasses(cell string, names []string) string {
	return classNumber.ReplaceAllStringFunc(cell, func(number string) string {
		if i, err := strconv.Atoi(number); err == nil && i >= 0 && i < len(names) {
			return names[i]
		}
		return "" // -1 is no label
	})
}

// eachNamed gives the cells of a whole row with their names, and each entry of a map as a cell.
func (r *reader) eachNamed(row []string, set func(name, text string)) {
	for i, column := range r.columns {
		if m := column.Map; m != nil {
			eachEntry(row[m.Keys], row[i], 1, m.Depth, func(key, text string) { set(Join(m.Name, key)+column.Name, text) })
		} else if !column.Keys {
			set(column.Name, row[i])
		}
	}
}

// eachEntry pairs the keys and values of a map whose entries are at the given depth.
// A list of maps gives a list for each key, with an item for every map.
func eachEntry(keys, values string, at, depth int, take func(key, text string)) {
	if keys == "" {
		return
	}
	separator := string(columns.Separator(at))
	keyItems, valueItems := strings.Split(keys, separator), strings.Split(values, separator)
	var order []string
	lists := map[string][]string{}
	for i := range min(len(keyItems), len(valueItems)) {
		if at == depth { // a map is no level of a list, so the lists in its values move up
			take(keyItems[i], strings.Map(func(c rune) rune {
				if c < rune(columns.Separator(depth)) && c >= rune(columns.Separator(3)) {
					return c + 1
				}
				return c
			}, valueItems[i]))
			continue
		}
		eachEntry(keyItems[i], valueItems[i], at+1, depth, func(key, text string) {
			const maxKeys = 64 // a list of maps stands for a list of structs
			if lists[key] == nil && len(order) < maxKeys {
				order, lists[key] = append(order, key), make([]string, len(keyItems))
			}
			if list := lists[key]; list != nil {
				list[i] = text
			}
		})
	}
	for _, key := range order {
		take(key, strings.Join(lists[key], separator))
	}
}
