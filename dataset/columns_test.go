package dataset_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/internal/schema"
	"github.com/chessmill/chessmill/dataset/internal/table"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/dev/testenv"
)

var update = flag.Bool("update", false, "rewrite Python's copy of the table of columns")

// everyColumn returns a schema with the optional columns too, and a batch of one zero row.
func everyColumn() (*schema.Rows[dataset.Batch], *dataset.Batch) {
	rows := dataset.Form{}.RowSchema()
	columns := rows.All()
	for i := range columns {
		columns[i].Absent = false
	}
	rows, b := schema.NewRows(rows.Schema, columns), new(dataset.Batch)
	rows.Resize(b, 1)
	return rows, b
}

func TestEveryFieldOfBatchAndEveryBitIsInTheTable(t *testing.T) {
	rows, b := everyColumn()
	fields := reflect.ValueOf(*b)
	for i := 1; i < fields.NumField(); i++ {
		if fields.Field(i).Len() != 1 && fields.Type().Field(i).Name != "Tensors" { // which a published spec's board fills
			t.Errorf("Batch.%s has no column", fields.Type().Field(i).Name)
		}
	}
	var bits dataset.Columns
	for _, c := range rows.Columns {
		bits |= dataset.Columns(c.Bit)
	}
	if bits != dataset.AllColumns {
		t.Errorf("the table has the bits %b", bits)
	}
}

func TestTheManualHasEveryColumnWithItsType(t *testing.T) {
	rows, _ := everyColumn()
	page := string(must(os.ReadFile(testenv.Root("docs", "dataset.md"))))
	for _, f := range rows.Fields {
		_, rest, found := strings.Cut(page, "| `"+f.Name+"`")
		if !found {
			_, rest, found = strings.Cut(page, ", `"+f.Name+"` |")
			rest = "|" + rest
		}
		if !found || f.Type != table.Tensor && strings.TrimSpace(strings.Split(rest, "|")[1]) != f.TypeName() {
			t.Errorf("docs/dataset.md has no row for %s, of type %s", f.Name, f.TypeName())
		}
	}
}

// pythonColumn is read by python/src/chessmill/_tables.py, which documents it.
type pythonColumn struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Nullable bool   `json:"nullable,omitempty"`
	Null     int64  `json:"null,omitempty"`
	Score    bool   `json:"score,omitempty"`
	Width    int    `json:"width,omitempty"`
	Setting  string `json:"setting,omitempty"`
}

type pythonSpec struct {
	Shape  []int  `json:"shape"`
	Packed int    `json:"packed"`
	Flip   bool   `json:"flip,omitempty"`
	Moves  string `json:"moves,omitempty"`
}

// elementOf returns the type of one row of a column in a Batch.
func elementOf(rows *schema.Rows[dataset.Batch], c schema.Column[dataset.Batch]) reflect.Type {
	var b dataset.Batch
	schema.NewRows(rows.Schema, []schema.Column[dataset.Batch]{c}).Resize(&b, 1)
	for i, fields := 1, reflect.ValueOf(b); ; i++ {
		if fields.Field(i).Len() == 1 {
			return fields.Field(i).Type().Elem()
		}
	}
}

func TestPythonHasTheSameTables(t *testing.T) {
	var specs, columns, games []string
	for _, spec := range encode.Specs() {
		p := pythonSpec{Shape: spec.Shape(), Packed: 96}
		if spec.Published() {
			p.Packed, p.Flip, p.Moves = spec.StoredSize(), encode.Encoding{Spec: spec}.Own().Flip, strings.Join(spec.Moves(), " ")
		}
		specs = append(specs, fmt.Sprintf("%q: %s", spec, must(json.Marshal(p))))
	}
	rows, _ := everyColumn()
	for i, c := range rows.Columns {
		f := rows.Fields[i]
		p := pythonColumn{Name: f.Name, Type: f.TypeName(), Nullable: f.Nullable, Null: f.Null, Setting: c.Setting}
		switch element := elementOf(rows, c); {
		case f.Type == table.Tensor:
			p.Type = "boards"
		case element.Kind() == reflect.Array:
			p.Width = element.Len()
		default:
			p.Score = element == reflect.TypeFor[board.Score]() || element == reflect.TypeFor[[]board.Score]()
		}
		columns = append(columns, string(must(json.Marshal(p))))
	}
	for _, f := range rows.Games().Fields {
		games = append(games, fmt.Sprintf("%q: %q", f.Name, f.TypeName()))
	}
	lines := func(items []string) string { return "\n    " + strings.Join(items, ",\n    ") + "\n  " }
	want := fmt.Appendf(nil, `{
  "generated_by": "go test ./dataset -update",
  "format": %d,
  "moves": %q,
  "specs": {%s},
  "rows": [%s],
  "games": {%s}
}
`, schema.Format, strings.Join(encode.Moves(), " "), lines(specs), lines(columns), lines(games))

	path := testenv.Root("python", "src", "chessmill", "_tables.json")
	if *update {
		must(0, os.WriteFile(path, want, 0o666))
	}
	if !bytes.Equal(bytes.ReplaceAll(must(os.ReadFile(path)), []byte("\r"), nil), want) {
		t.Errorf("%s is out of date; run go test ./dataset -update", path)
	}
}
