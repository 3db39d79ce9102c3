package card

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/internal/table"
)

// Features lists the columns in Hugging Face's YAML where its library cannot
// infer them: it does not know Arrow's tensors. It can take one as a flat list,
// but not as its own Array3D, which is stored as nested lists.
func (v view) Features() (items []string) {
	if v.Parquet() || v.Layout != dataset.Dense {
		return nil
	}
	for _, f := range v.RowSchema().Fields {
		kind := "dtype: " + f.TypeName()
		if f.Type == table.Tensor {
			item, _, _ := strings.Cut(f.TypeName(), "[")
			length := 1
			for _, n := range f.Shape {
				length *= n
			}
			kind = fmt.Sprint("list: ", item, "\n    length: ", length)
		} else if item, ok := strings.CutPrefix(f.TypeName(), "list of "); ok {
			kind = "list: " + item
		}
		items = append(items, "name: "+f.Name+"\n    "+kind)
	}
	return items
}

// ColumnRows are the rows of the card's table of columns.
func (v view) ColumnRows() (rows []string) {
	for _, c := range v.RowSchema().Columns {
		var names, types []string
		for _, f := range c.Codec.Fields(c.Name) {
			names, types = append(names, "`"+f.Name+"`"), append(types, f.TypeName())
		}
		rows = append(rows, fmt.Sprintf("| %s | %s | %s |", strings.Join(names, ", "), text(strings.Join(types, ", ")), c.About))
	}
	return rows
}

// plainScalar matches the identifiers that YAML reads as text without quotes.
var plainScalar = regexp.MustCompile(`^[a-z][a-z0-9.+-]*[a-z0-9]$`)

// LicenseID is the licence as YAML, in the lower case that the Hub asks for.
func (v view) LicenseID() string {
	id := strings.ToLower(v.License)
	if !plainScalar.MatchString(id) || strings.Contains(" yes no on off true false null ", " "+id+" ") {
		return fmt.Sprintf("%+q", id)
	}
	return id
}
