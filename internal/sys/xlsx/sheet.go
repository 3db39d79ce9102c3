package xlsx

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"
)

// Excel's own limits, and ours on the XML and on the text of one row.
const (
	maxRows    = 1 << 20
	maxColumns = 1 << 14
	maxRowSize = 16 << 20
)

var errLongRow = fmt.Errorf("a row has more than %d MiB", maxRowSize>>20)

type row struct {
	Number int    `xml:"r,attr"`
	Cells  []cell `xml:"c"`
}

type cell struct {
	Place  string   `xml:"r,attr"`
	Type   string   `xml:"t,attr"`
	Style  uint     `xml:"s,attr"`
	Value  string   `xml:"v"`
	Inline richText `xml:"is"`
}

type sheet struct {
	*Workbook
	limit   io.LimitedReader
	decoder *xml.Decoder
	out     bytes.Buffer
	rows    int
	width   int // of the widest row so far
}

// CSV returns a sheet. Rows that are empty are blank lines, so a row's number is its line.
func (w *Workbook) CSV(name string) (io.Reader, error) {
	r, err := w.open(w.sheets[name])
	s := &sheet{Workbook: w, limit: io.LimitedReader{R: r}}
	s.decoder = xml.NewDecoder(bufio.NewReader(&s.limit))
	return s, err
}

func (s *sheet) Read(p []byte) (int, error) {
	for s.out.Len() == 0 {
		s.limit.N = maxRowSize
		err := s.step()
		if s.limit.N == 0 {
			return 0, errLongRow
		} else if err != nil {
			return 0, err
		}
	}
	return s.out.Read(p)
}

// step reads one token, or one row.
func (s *sheet) step() error {
	token, err := s.decoder.Token()
	start, ok := token.(xml.StartElement)
	if !ok || start.Name.Local != "row" {
		return err
	}
	var r row
	if err := s.decoder.DecodeElement(&r, &start); err != nil {
		return err
	}
	if r.Number > maxRows {
		return errors.New("a row lies beyond the last")
	}
	for s.rows++; s.rows < r.Number; s.rows++ {
		s.out.WriteByte('\n')
	}
	texts, column, size := make([]string, s.width), -1, 0
	for _, c := range r.Cells {
		if column++; c.Place != "" {
			column = columnOf(c.Place)
		}
		text, err := s.text(c)
		switch size += len(text); {
		case err != nil || column < 0 || column >= maxColumns:
			return fmt.Errorf("cell %.20q of row %d is malformed", c.Place, s.rows)
		case size > maxRowSize:
			return errLongRow
		case text != "":
			texts = append(texts, make([]string, max(column+1-len(texts), 0))...)
			texts[column] = text
		}
	}
	if s.width = len(texts); size == 0 {
		texts = nil
	}
	return csv.NewWriter(&s.out).WriteAll([][]string{texts})
}

// columnOf returns 0 for A1, and 27 for AB7.
func columnOf(place string) (column int) {
	for _, letter := range strings.TrimRight(place, "0123456789") {
		column = min(column*26+int(letter-'A')+1, maxColumns+1)
	}
	return column - 1
}

func (s *sheet) text(c cell) (string, error) {
	switch {
	case c.Type == "inlineStr":
		return c.Inline.String(), nil
	case c.Value == "" || c.Type == "e": // an error such as #N/A
		return "", nil
	case c.Type == "s":
		i, err := strconv.ParseUint(c.Value, 10, 31)
		if err != nil || int(i) >= len(s.strings) {
			return "", strconv.ErrRange
		}
		return s.strings[i], nil
	case c.Type == "b":
		return strconv.FormatBool(c.Value == "1"), nil
	case c.Type != "" && c.Type != "n":
		return escapedSpace.Replace(c.Value), nil
	}
	n, err := strconv.ParseFloat(strings.TrimSpace(c.Value), 64)
	if c.Style < uint(len(s.dates)) && s.dates[c.Style] && n >= 0 && n < 3e6 {
		return s.date(n), err
	}
	return strconv.FormatFloat(n, 'f', -1, 64), err
}

func (w *Workbook) date(days float64) string {
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if w.date1904 {
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	t := time.UnixMilli(epoch.UnixMilli() + int64(math.Round(days*24*60*60*1000))).UTC()
	switch {
	case days < 1:
		return t.Format("15:04:05.999")
	case days == math.Trunc(days):
		return t.Format(time.DateOnly)
	}
	return t.Format(time.DateTime)
}
