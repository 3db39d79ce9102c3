package list

import (
	"encoding/csv"
	"errors"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/internal/formats/columns"
	"github.com/chessmill/chessmill/internal/sys/text"
)

// A dialect says how a row falls into cells.
type dialect struct {
	separator byte // 0 for EPD and plain lists, ' ' for labels that follow a FEN
	fenFields int  // in front of such labels; 0 if that varies
	verbatim  bool // cells are text, and keep their brackets and quotes
}

// A splitter cuts rows into cells. It serves one goroutine.
type splitter struct {
	dialect
	row strings.Reader
	csv *csv.Reader // of row
	// unclosed says that the last row ended within a quoted cell of text.
	unclosed bool
}

func (d dialect) newSplitter() *splitter {
	s := &splitter{dialect: d}
	s.reset()
	return s
}

func (s *splitter) reset() {
	s.csv = csv.NewReader(&s.row)
	s.csv.Comma, s.csv.FieldsPerRecord, s.csv.TrimLeadingSpace = rune(s.separator), -1, s.separator != '\t'
}

// split returns the cells of a row, unquoted and trimmed.
func (s *splitter) split(line string) []string {
	cells := s.rawCells(line)
	for i, cell := range cells {
		cells[i] = strings.TrimFunc(cell, func(r rune) bool { return text.IsBlank(r) || !s.verbatim && strings.ContainsRune(`"'[];`, r) })
	}
	return cells
}

// blanks may stand around the labels that follow a FEN.
var blanks = strings.NewReplacer("\t", " ", "{", " ", "}", " ", "(", " ", ")", " ")

func (s *splitter) rawCells(line string) []string {
	separator := string(s.separator)
	s.unclosed = false
	if s.separator == ' ' {
		fen, rest := cutFEN(line, s.fenFields)
		cells := strings.SplitN(blanks.Replace(rest), separator, columns.MaxColumns)
		return append([]string{fen}, slices.DeleteFunc(cells, func(cell string) bool { return cell == "" })...)
	}
	if s.verbatim && len(line) < 1<<20 || strings.Count(line, separator) < columns.MaxColumns {
		s.row.Reset(line)
		cells, err := s.csv.Read()
		if err == nil {
			return cells
		}
		if s.verbatim && errors.Is(err, csv.ErrQuote) {
			_, ended := rowSize([]byte(line+"\n"), s.separator)
			s.unclosed = !ended
		}
		s.reset()
	}
	return strings.SplitN(line, separator, columns.MaxColumns) // a stray quote, as in 5" disk
}
