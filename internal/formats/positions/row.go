package positions

import (
	"slices"
	"strings"

	"github.com/chessmill/chessmill/pgn"
)

// maxColumns bounds the memory of a row; cells beyond it are not told apart.
const maxColumns = 10_000

// split appends the cells of a row, unquoted and trimmed. Doubled quotes stay,
// as no cell that is read can hold one.
func (f *layout) split(cells []string, line string) []string {
	trim := func(cell string) string {
		return strings.TrimFunc(cell, func(r rune) bool { return isBlank(r) || strings.ContainsRune(`"'[];`, r) })
	}
	if f.separator == ' ' {
		fen, rest := cutFEN(line)
		cells = append(cells, fen)
		for cell := range strings.FieldsSeq(rest) {
			cells = append(cells, trim(cell))
			if len(cells) > maxColumns {
				break
			}
		}
		return cells
	}
	start, quoted := 0, false
	for i := 0; i < len(line) && len(cells) < maxColumns; i++ {
		switch c := line[i]; {
		case c == '"' && (quoted || line[max(i-1, 0)] == '"' || strings.TrimSpace(line[start:i]) == ""):
			quoted = !quoted
		case c == f.separator && !quoted:
			cells, start = append(cells, trim(line[start:i])), i+1
		}
	}
	return append(cells, trim(line[start:]))
}

func (r *reader) readRow(line string) *pgn.Fault {
	r.cells = r.split(r.cells[:0], line)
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
