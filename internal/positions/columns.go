package positions

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/chessmill/chessmill/pgn"
)

// A role is what a column holds.
type role uint8

const (
	unusedColumn role = iota
	fenColumn
	scoreColumn
	mateColumn
	resultColumn
	bestColumn
	moveColumn
	solutionColumn
	ratingColumn
	labelColumn // a score or a result: its values must tell
)

// columnNames match names in lower case, with only their letters and digits. An
// earlier entry wins a role over a later one.
var columnNames = []struct {
	name *regexp.Regexp
	role role
}{
	{regexp.MustCompile(`^(eval|evaluation|evals|cp|ce|centipawns?|(eval|score)(cp|pawns))$`), scoreColumn},
	{regexp.MustCompile(`^(game)?(result|outcome|winner|wdl)$`), resultColumn},
	{regexp.MustCompile(`^(scores?|value|label|target|y)$`), labelColumn},
	{regexp.MustCompile(`^(eval|score)?mate(in)?$`), mateColumn},
	{regexp.MustCompile(`(eval|evaluation|score|cp|centipawns)$`), scoreColumn},
	{regexp.MustCompile(`^(best|bestmove|bm|pv|line)$`), bestColumn},
	{regexp.MustCompile(`^(move|sm|played|moveplayed|playedmove|nextmove)$`), moveColumn},
	{regexp.MustCompile(`^moves$`), solutionColumn},
	{regexp.MustCompile(`^rating$`), ratingColumn},
}

var (
	notInName = regexp.MustCompile(`[^a-z0-9]`)
	fenName   = regexp.MustCompile(`fen|epd|^(pos|position|board)$`)
	moveShape = regexp.MustCompile(`^([KQRBN]?[a-h]?[1-8]?x?[a-h][1-8]|O-O)`)
	uciMoves  = regexp.MustCompile(`^[a-h][1-8][a-h][1-8][qrbn]?( [a-h][1-8][a-h][1-8][qrbn]?)+$`)
)

func plainName(name string) string { return notInName.ReplaceAllString(strings.ToLower(name), "") }

func (f *Format) splitHeader(line string) []string {
	if f.separator == ' ' {
		return strings.Fields(strings.TrimLeft(line, "#"))
	}
	return f.split(nil, line)
}

// isHeader tells a header from a title.
func isHeader(names []string, fen int) bool {
	if fen < 0 || fen >= len(names) || len(names) < 2 {
		return false
	}
	for _, name := range names {
		for _, known := range columnNames {
			if known.name.MatchString(plainName(name)) {
				return true
			}
		}
	}
	return fenName.MatchString(plainName(names[fen])) && !strings.Contains(names[fen], " ")
}

func (f *Format) assignRoles(rows [][]string, fen int) {
	width := len(f.names)
	for _, row := range rows {
		width = max(width, len(row))
	}
	f.roles = make([]role, width)
	f.roles[fen] = fenColumn
	if f.names != nil {
		f.assignByName(rows)
	} else {
		f.assignByValue(rows, fen)
	}
	for i, role := range f.roles {
		name := "column " + strconv.Itoa(i+1)
		if i < len(f.names) {
			name = fmt.Sprintf("column %q", f.names[i])
		}
		switch {
		case role == scoreColumn:
			f.labels = append(f.labels, name+" is read as $score")
		case role == resultColumn && mostly(rows, i, isPlainResult):
			f.labels = append(f.labels, name+" is the result")
		case role == resultColumn:
			f.labels = append(f.labels, name+" is the result, $result")
			if f.opts.ResultScale == "" && hasNegative(rows, i) {
				f.opts.ResultScale = Signed
			}
		}
	}
}

func (f *Format) assign(column int, r role) {
	if column < len(f.roles) && f.roles[column] == unusedColumn && !slices.Contains(f.roles, r) {
		f.roles[column] = r
	}
}

func (f *Format) assignByName(rows [][]string) {
	for _, known := range columnNames {
		for i, name := range f.names {
			switch role := known.role; {
			case !known.name.MatchString(plainName(name)):
			case role == labelColumn && !slices.Contains(f.roles, resultColumn) && holdsResults(rows, i):
				f.assign(i, resultColumn)
			case role == labelColumn:
				f.assign(i, scoreColumn)
			case role == bestColumn || role == moveColumn:
				if mostly(rows, i, moveShape.MatchString) {
					f.assign(i, role)
				}
			case role == solutionColumn:
				if f.hasColumn("rating") && mostly(rows, i, uciMoves.MatchString) {
					f.assign(i, role)
				}
			default:
				f.assign(i, role)
			}
		}
	}
}

func (f *Format) hasColumn(name string) bool {
	return slices.ContainsFunc(f.names, func(n string) bool { return plainName(n) == name })
}

// assignByValue looks only at the columns after the FEN: one before it is an id.
func (f *Format) assignByValue(rows [][]string, fen int) {
	isScore := func(text string) bool {
		_, ok := parseScore(text)
		return ok
	}
	if fen == 1 && mostly(rows, 2, uciMoves.MatchString) {
		f.assign(2, solutionColumn)
		f.assign(3, ratingColumn)
		return
	}
	if f.separator == '|' && mostly(rows, fen+1, isScore) && holdsResults(rows, fen+2) {
		f.assign(fen+1, scoreColumn) // even if every score in sight is 0
	}
	for i := fen + 1; i < len(f.roles); i++ {
		switch {
		case holdsResults(rows, i):
			f.assign(i, resultColumn)
		case f.separator == '|' && i == fen+2 && f.roles[i-1] == scoreColumn && mostly(rows, i, isScore):
			f.assign(i, resultColumn)
		case mostly(rows, i, isScore):
			f.assign(i, scoreColumn)
		case mostly(rows, i, moveShape.MatchString):
			f.assign(i, bestColumn)
		}
	}
}

// values returns the cells of a column that are not empty.
func values(rows [][]string, column int) []string {
	var cells []string
	for _, row := range rows {
		if column < len(row) && !isMissing(row[column]) {
			cells = append(cells, row[column])
		}
	}
	return cells
}

// mostly lets a few broken cells pass: they are reported when they are read.
func mostly(rows [][]string, column int, is func(string) bool) bool {
	cells := values(rows, column)
	return 2*len(slices.DeleteFunc(slices.Clone(cells), is)) < len(cells)
}

// holdsResults is false as soon as a number shows the column to hold scores.
func holdsResults(rows [][]string, column int) bool {
	isResult := func(text string) bool {
		n, ok := parseNumber(text)
		return isPlainResult(text) || ok && (n == -1 || n >= 0 && n <= 1)
	}
	return mostly(rows, column, isResult) && !slices.ContainsFunc(values(rows, column), func(text string) bool {
		_, isScore := parseScore(text)
		return isScore && !isResult(text)
	})
}

func hasNegative(rows [][]string, column int) bool {
	return slices.ContainsFunc(values(rows, column), func(text string) bool {
		n, _ := parseNumber(text)
		return n < 0
	})
}

// split appends the cells of a row, unquoted and trimmed. Doubled quotes stay,
// as no cell that is read can hold one.
func (f *Format) split(cells []string, line string) []string {
	trim := func(cell string) string {
		return strings.TrimFunc(cell, func(r rune) bool { return isBlank(r) || strings.ContainsRune(`"'[];`, r) })
	}
	if f.separator == ' ' {
		fen, rest := cutFEN(line)
		cells = append(cells, fen)
		for cell := range strings.FieldsSeq(rest) {
			cells = append(cells, trim(cell))
		}
		return cells
	}
	start, quoted := 0, false
	for i := range len(line) {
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
		rating, _ := parseNumber(cell)
		r.record.Rating = int(max(0, min(rating, 9999)))
	}
	return fault
}
