package card

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/internal/schema"
	"github.com/chessmill/chessmill/dataset/internal/table"
)

// Features lists the columns in Hugging Face's YAML where its library cannot
// infer them: it does not know Arrow's tensors. It can take one as a flat list,
// but not as its own Array3D, which is stored as nested lists.
func (v view) Features() (items []string) {
	if v.Parquet() || v.Layout != dataset.Dense {
		return nil
	}
	rows := schema.NewRows(schema.Description{Encoding: v.Encoding, Layout: string(v.Layout), Settings: schema.Settings(v.Settings)})
	for _, f := range rows.Fields {
		kind := "dtype: " + f.TypeName()
		if f.Type == table.Tensor {
			length := 1
			for _, n := range f.Shape {
				length *= n
			}
			kind = fmt.Sprint("list: int8\n    length: ", length)
		} else if item, ok := strings.CutPrefix(f.TypeName(), "list of "); ok {
			kind = "list: " + item
		}
		items = append(items, "name: "+f.Name+"\n    "+kind)
	}
	return items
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
