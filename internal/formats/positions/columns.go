package positions

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/chessmill/chessmill/internal/formats"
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

func (f *layout) splitHeader(line string) []string {
	if f.separator == ' ' {
		return strings.Fields(strings.TrimLeft(line, "#"))
	}
	return newSplitter(f.separator).split(line)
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

func (f *layout) assignRoles(rows [][]string, fen int) {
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
				f.opts.ResultScale = formats.Signed
			}
		}
	}
}

func (f *layout) assign(column int, r role) {
	if column < len(f.roles) && f.roles[column] == unusedColumn && !slices.Contains(f.roles, r) {
		f.roles[column] = r
	}
}

func (f *layout) assignByName(rows [][]string) {
	for _, known := range columnNames {
		for i, name := range f.names {
			if known.name.MatchString(plainName(name)) {
				f.assign(i, f.confirm(known.role, rows, i))
			}
		}
	}
}

// confirm returns the role of a column whose name suggests the given one.
func (f *layout) confirm(suggested role, rows [][]string, column int) role {
	fits := true
	switch suggested {
	case labelColumn:
		if !slices.Contains(f.roles, resultColumn) && holdsResults(rows, column) {
			return resultColumn
		}
		return scoreColumn
	case mateColumn:
		fits = len(values(rows, column)) == 0 || mostly(rows, column, isScore)
	case bestColumn, moveColumn:
		fits = mostly(rows, column, moveShape.MatchString)
	case solutionColumn:
		rated := slices.ContainsFunc(f.names, func(name string) bool { return plainName(name) == "rating" })
		fits = rated && mostly(rows, column, uciMoves.MatchString)
	case ratingColumn:
		fits = slices.Contains(f.roles, solutionColumn)
	}
	if !fits {
		return unusedColumn
	}
	return suggested
}

// assignByValue takes the columns after the FEN or, if there are none, those before it.
func (f *layout) assignByValue(rows [][]string, fen int) {
	if fen == 1 && mostly(rows, 2, uciMoves.MatchString) {
		f.assign(2, solutionColumn)
		f.assign(3, ratingColumn)
		return
	}
	if f.separator == '|' && len(f.roles) == fen+3 && mostly(rows, fen+1, isScore) && holdsResults(rows, fen+2) {
		f.assign(fen+1, scoreColumn) // even if every score in sight is 0
	}
	first := fen + 1
	if first == len(f.roles) {
		first = 0
	}
	for i := first; i < len(f.roles); i++ {
		switch {
		case i < fen && countsUp(rows, i):
		case holdsResults(rows, i):
			f.assign(i, resultColumn)
		case mostly(rows, i, isScore):
			f.assign(i, scoreColumn)
		case mostly(rows, i, moveShape.MatchString):
			f.assign(i, bestColumn)
		}
	}
}

// countsUp tells a column of row numbers.
func countsUp(rows [][]string, column int) bool {
	return slices.IsSortedFunc(values(rows, column), func(a, b string) int {
		m, _ := parseNumber(a)
		n, _ := parseNumber(b)
		return cmp.Compare(m, n)
	})
}

func isScore(text string) bool {
	_, ok := parseScore(text)
	return ok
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
		return isScore(text) && !isResult(text)
	})
}

func hasNegative(rows [][]string, column int) bool {
	return slices.ContainsFunc(values(rows, column), func(text string) bool {
		n, _ := parseNumber(text)
		return n < 0
	})
}
