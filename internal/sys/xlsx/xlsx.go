// Package xlsx gives the sheets of an Excel workbook as CSV. A cell is its stored
// value, not what its format shows, and a date is as in ISO 8601.
package xlsx

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"
)

// MaxPart bounds each part that is held in memory: all but the sheets.
const MaxPart = 512 << 20

var (
	// ErrNoWorkbook is the error for a sound zip archive of another kind.
	ErrNoWorkbook = errors.New("no xlsx workbook")
	// ErrTooLarge is the error for a part of more than MaxPart bytes.
	ErrTooLarge = errors.New("too large")
)

// A Workbook is an open xlsx file.
type Workbook struct {
	Sheets []string // the names, in order

	parts    map[string]*zip.File // by their names in lower case
	sheets   map[string]string    // the part of each sheet
	strings  []string
	dates    []bool // by style
	date1904 bool
}

// Open reads all but the sheets themselves.
func Open(r io.ReaderAt, size int64) (*Workbook, error) {
	archive, err := zip.NewReader(r, size)
	if err != nil {
		return nil, err
	}
	w := &Workbook{parts: map[string]*zip.File{}, sheets: map[string]string{}}
	for _, f := range archive.File {
		w.parts[strings.ToLower(f.Name)] = f
	}
	if w.parts["xl/workbook.xml"] == nil {
		return nil, ErrNoWorkbook
	}
	var book struct {
		Properties struct {
			Date1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []struct {
			Name string `xml:"name,attr"`
			ID   string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	var relations struct {
		All []struct {
			ID     string `xml:"Id,attr"`
			Type   string `xml:",attr"`
			Target string `xml:",attr"`
		} `xml:"Relationship"`
	}
	if err := errors.Join(w.decode("xl/workbook.xml", &book), w.decode("xl/_rels/workbook.xml.rels", &relations)); err != nil {
		return nil, err
	}
	targets := map[string]string{}
	for _, relation := range relations.All {
		part, absolute := strings.CutPrefix(relation.Target, "/")
		if !absolute {
			part = path.Join("xl", part)
		}
		switch targets[relation.ID] = part; path.Base(relation.Type) {
		case "sharedStrings":
			err = w.readStrings(part)
		case "styles":
			err = w.readStyles(part)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, sheet := range book.Sheets {
		w.Sheets, w.sheets[sheet.Name] = append(w.Sheets, sheet.Name), targets[sheet.ID]
	}
	w.date1904 = book.Properties.Date1904
	return w, nil
}

func (w *Workbook) open(part string) (io.ReadCloser, error) {
	f := w.parts[strings.ToLower(part)]
	if f == nil {
		return nil, fmt.Errorf("it lacks the part %q", part)
	}
	return f.Open()
}

func (w *Workbook) decode(part string, into any) error {
	r, err := w.open(part)
	if err != nil {
		return err
	}
	defer r.Close()
	if w.parts[strings.ToLower(part)].UncompressedSize64 > MaxPart {
		return ErrTooLarge
	}
	if err := xml.NewDecoder(r).Decode(into); err != nil {
		return fmt.Errorf("%s: %w", part, err)
	}
	_, err = io.Copy(io.Discard, r) // for the checksum
	return err
}

// A richText is a string that may come in runs of different fonts.
type richText struct {
	Text string   `xml:"t"`
	Runs []string `xml:"r>t"`
}

// escapedSpace is how Excel writes the control characters that text really has.
var escapedSpace = strings.NewReplacer("_x000D_", "\r", "_x000A_", "\n", "_x0009_", "\t", "_x005F_", "_")

func (t richText) String() string { return escapedSpace.Replace(t.Text + strings.Join(t.Runs, "")) }

func (w *Workbook) readStrings(part string) error {
	var table struct {
		Items []richText `xml:"si"`
	}
	err := w.decode(part, &table)
	w.strings = make([]string, len(table.Items))
	for i, item := range table.Items {
		w.strings[i] = item.String()
	}
	return err
}

// literals matches the parts of a number format that stand for no digits of a date.
var literals = regexp.MustCompile(`(?i)"[^"]*"|[\\_*].|\[[^]]*]|general`)

func (w *Workbook) readStyles(part string) error {
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Formats []format `xml:"numFmts>numFmt"`
		Cells   []format `xml:"cellXfs>xf"`
	}
	err := w.decode(part, &styles)
	custom := map[int]bool{}
	for _, f := range styles.Formats {
		custom[f.ID] = strings.ContainsAny(literals.ReplaceAllString(f.Code, ""), "ymdhsYMDHS")
	}
	for _, cell := range styles.Cells {
		isDate, ok := custom[cell.ID]
		if id := cell.ID; !ok { // the built-in formats of ECMA-376, part 1, 18.8.30
			isDate = id >= 14 && id <= 22 || id >= 27 && id <= 36 || id >= 45 && id <= 47 || id >= 50 && id <= 58
		}
		w.dates = append(w.dates, isDate)
	}
	return err
}
