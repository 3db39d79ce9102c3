package positions

import (
	"encoding/csv"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/pgn"
)

// maxColumns bounds the memory of a row; cells beyond it are not told apart.
const maxColumns = 10_000

// A splitter cuts rows into cells. It serves one goroutine.
type splitter struct {
	separator byte // ' ' for labels that follow a FEN
	row       strings.Reader
	csv       *csv.Reader // of row
}

func newSplitter(separator byte) *splitter {
	s := &splitter{separator: separator}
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
		cells[i] = strings.TrimFunc(cell, func(r rune) bool { return isBlank(r) || strings.ContainsRune(`"'[];`, r) })
	}
	return cells
}

func (s *splitter) rawCells(line string) []string {
	separator := string(s.separator)
	if s.separator == ' ' {
		fen, rest := cutFEN(line)
		cells := strings.SplitN(strings.ReplaceAll(rest, "\t", " "), separator, maxColumns)
		return append([]string{fen}, slices.DeleteFunc(cells, func(cell string) bool { return cell == "" })...)
	}
	if strings.Count(line, separator) < maxColumns {
		s.row.Reset(line)
		if cells, err := s.csv.Read(); err == nil {
			return cells
		}
		s.reset()
	}
	return strings.SplitN(line, separator, maxColumns) // a stray quote, as in 5" disk
}

func (r *reader) readRow(line string) *pgn.Fault {
	r.cells = r.splitter.split(line)
	fen := slices.Index(r.roles, fenColumn)
	if fen >= len(r.cells) {
		return faultf(pgn.Unreadable, "the row has no FEN in column %d", fen+1)
	}
	if r.names != nil && slices.ContainsFunc(r.cells[min(len(r.names), len(r.cells)):], func(c string) bool { return c != "" }) {
		return faultf(pgn.Unreadable, "the row has %d cells but the header has %d", len(r.cells), len(r.names))
	}
	if fault := r.setPosition(r.cells[fen]); fault != nil {
		return fault
	}
	for i, cell := range r.cells[:min(len(r.cells), len(r.roles))] {
		if r.roles[i] <= fenColumn || isMissing(cell) {
			continue
		}
		if fault := r.readCell(r.roles[i], cell); fault != nil {
			return fault
		}
	}
	if slices.Contains(r.roles, solutionColumn) && len(r.record.Solution) == 0 {
		return faultf(pgn.Unreadable, "a puzzle needs the opponent's move and a solution")
	}
	return nil
}

func (r *reader) readCell(role role, cell string) (fault *pgn.Fault) {
	switch role {
	case scoreColumn:
		return r.setScore(cell)
	case mateColumn:
		return r.setMate(cell)
	case resultColumn:
		return r.setResult(cell)
	case bestColumn:
		r.record.Best, fault = firstMove(&r.record.Position, cell)
	case moveColumn:
		r.record.Move, fault = firstMove(&r.record.Position, cell)
	case solutionColumn:
		return r.setPuzzle(cell)
	case ratingColumn:
		return r.setRating(cell)
	}
	return fault
}
