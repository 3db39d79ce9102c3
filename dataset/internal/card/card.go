// Package card writes a dataset's README.md, which is also its Hugging Face dataset card.
package card

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"unicode"

	"github.com/chessmill/chessmill/dataset"
)

// maxInputs keeps the card of a build from thousands of files readable.
const maxInputs = 50

//go:embed card.md.tmpl
var source string

var page = template.Must(template.New("card").Funcs(template.FuncMap{
	"text":   text,
	"base":   Base,
	"counts": pairs[int64],
	"limits": pairs[float64],
	"inc":    func(i int) int { return i + 1 },
	"json": func(value any) (string, error) {
		data, err := json.Marshal(value)
		return string(data), err
	},
}).Parse(source))

// Render returns the card of a dataset. It depends on the manifest alone.
func Render(m *dataset.Manifest) []byte {
	var out bytes.Buffer
	if err := page.Execute(&out, view{m}); err != nil {
		panic(err) // a fault in the template, whatever the manifest
	}
	return append(out.Bytes(), seal(out.Bytes())...)
}

// seal is a card's last line, by which any version can tell that nobody has edited the rest.
func seal(body []byte) []byte {
	return fmt.Appendf(nil, "<!-- written by chessmill: %08x -->\n", crc32.ChecksumIEEE(body))
}

// IsUnedited reports whether text is a card just as Render returned it.
func IsUnedited(text []byte) bool {
	end := len(text) - len(seal(nil))
	return end >= 0 && bytes.Equal(text[end:], seal(text[:end]))
}

// view is a manifest with what the template derives from it.
type view struct{ *dataset.Manifest }

// Splits leaves out those without rows, for which Hugging Face would refuse the dataset.
func (v view) Splits() []dataset.Split {
	all := []dataset.Split{dataset.Train, dataset.Val, dataset.Test}
	return slices.DeleteFunc(all, func(s dataset.Split) bool { return v.Rows[s] == 0 })
}

func (v view) TotalRows() int64 {
	return v.Rows[dataset.Train] + v.Rows[dataset.Val] + v.Rows[dataset.Test]
}

// SizeCategory is Hugging Face's name for the number of rows.
func (v view) SizeCategory() string {
	bounds := []string{"1K", "10K", "100K", "1M", "10M", "100M", "1B", "10B", "100B", "1T"}
	switch i := len(strconv.FormatInt(v.TotalRows(), 10)) - 3; {
	case i <= 0:
		return "n<1K"
	case i < len(bounds):
		return bounds[i-1] + "<n<" + bounds[i]
	}
	return "n>1T"
}

// FirstShard is the file that the snippet opens.
func (v view) FirstShard() string {
	for _, split := range v.Splits() {
		for _, shard := range v.Shards {
			if shard.Split == split && shard.Rows > 0 {
				return shard.Path
			}
		}
	}
	return ""
}

func (v view) Parquet() bool { return v.FileFormat == "parquet" }

// Shape is that of a board, as in "12, 8, 8".
func (v view) Shape() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(v.Spec.Shape()), "[]"), " ", ", ")
}

func (v view) ListedInputs() []dataset.Input { return v.Inputs[:min(len(v.Inputs), maxInputs)] }

func (v view) UnlistedInputs() int { return max(len(v.Inputs)-maxInputs, 0) }

// Base drops the folders, which should stay private when the card is published.
func Base(name string) string { return path.Base(strings.ReplaceAll(name, `\`, "/")) }

// text makes any string plain text within a cell of a Markdown table.
func text(s string) string {
	var out strings.Builder
	for _, r := range s {
		switch {
		case unicode.IsControl(r):
			r = ' '
		case strings.ContainsRune("\\`*_[]<>|&~$!#", r):
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// pairs lists a map in the order of its keys.
func pairs[N int64 | float64](values map[string]N) string {
	var items []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		items = append(items, fmt.Sprint(text(key), " ", strconv.FormatFloat(float64(values[key]), 'f', -1, 64)))
	}
	if items == nil {
		return "none"
	}
	return strings.Join(items, ", ")
}
