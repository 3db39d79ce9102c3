package xlsx

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
)

func tableOf(data []byte) (string, error) {
	book, err := Open(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return "", err
	}
	sheet, err := book.CSV("table")
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(sheet)
	return string(text), err
}

// openpyxl wrote the first sample, and XlsxWriter the second.
func TestCellsAreTheirValues(t *testing.T) {
	const want = "Title\n\nname,when,score,won\n\"a, \"\"b\"\"\nc\",2024-02-29,1500.25,true\n,2024-02-29 13:05:07,-0.00001,\né,00:02:59,,\n"
	for _, path := range []string{"testdata/shared.xlsx", "testdata/inline-1904.xlsx"} {
		data, _ := os.ReadFile(path)
		if got, err := tableOf(data); got != want || err != nil {
			t.Errorf("%s: got %q, %v", path, got, err)
		}
	}
}

func workbookOf(rows string) []byte {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for name, text := range map[string]string{
		"xl/workbook.xml":            `<workbook><sheets><sheet name="table" r:id="1"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="1" Target="/s.xml"/></Relationships>`,
		"s.xml":                      "<worksheet><sheetData>" + rows + "</sheetData></worksheet>",
	} {
		part, _ := w.Create(name)
		_, _ = io.WriteString(part, text)
	}
	w.Close()
	return b.Bytes()
}

var malformed = []string{
	`<row><c><v>1</v></row>`, `<row><c t="s"><v>0</v></c></row>`, `<row><c r="ZZZZZZZZZZZZZZZ1"><v>1</v></c></row>`,
	`<row r="9999999999"/>`, `<row><c><v>one</v></c></row>`,
}

func TestAMalformedSheetIsAnError(t *testing.T) {
	if got, err := tableOf(workbookOf(`<row><c/><c t="inlineStr"><is><r><t>a</t></r><r><t>b</t></r></is></c></row>`)); got != ",ab\n" || err != nil {
		t.Errorf("a sound sheet gives %q, %v", got, err)
	}
	for _, rows := range malformed {
		if got, err := tableOf(workbookOf(rows)); err == nil {
			t.Errorf("%s gives %q", rows, got)
		}
	}
	if _, err := tableOf(workbookOf("<row>" + strings.Repeat(" ", 2*maxRowSize))); !errors.Is(err, errLongRow) {
		t.Errorf("a long row gives %v", err)
	}
}

func FuzzSheet(f *testing.F) {
	for _, rows := range malformed {
		f.Add(rows)
	}
	f.Fuzz(func(t *testing.T, rows string) {
		text, _ := tableOf(workbookOf(rows))
		r := csv.NewReader(strings.NewReader(text))
		r.FieldsPerRecord = -1
		if _, err := r.ReadAll(); err != nil {
			t.Errorf("%q: %v", text, err)
		}
	})
}
