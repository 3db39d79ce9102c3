package list

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/columns"
	"github.com/chessmill/chessmill/internal/sys/input"
)

// A layout is the way that one file writes its records. Goroutines may share one.
type layout struct {
	dialect
	*columns.Mapping
	firstLine   int64 // of the records; what stands above is a title or the header
	header      string
	width       int // of the header
	fewestCells int // that a row must have
}

const separators = ",\t;|"

var numeric = regexp.MustCompile(`^["\[{(]?[-+#M]*[0-9½.]`)

// linesOf returns the whole lines of a head.
func linesOf(head input.Head) []string {
	text := strings.ReplaceAll(string(head.Text), "\r\n", "\n")
	lines := strings.SplitAfter(strings.ReplaceAll(text, "\r", "\n"), "\n")
	if !head.Whole && len(lines) > 1 {
		return lines[:len(lines)-1]
	}
	return lines
}

// isTooWide looks at the first line, which in a wide table may fill the head.
func isTooWide(head input.Head) bool {
	first, rest, _ := bytes.Cut(head.Text, []byte{'\n'})
	count := bytes.Count(first, []byte{commonestSeparator(string(first))})
	cramped := count > 1000 && !head.Whole && bytes.IndexByte(rest, '\n') < 0
	return (count >= columns.MaxColumns || cramped) && !bytes.ContainsAny(bytes.TrimSuffix(first, []byte{'\r'}), "\r{\x00")
}

func commonestSeparator(line string) byte {
	return slices.MaxFunc([]byte(separators), func(a, b byte) int { return strings.Count(line, string(a)) - strings.Count(line, string(b)) })
}

// detect works out the layout from the beginning of a file.
func detect(head input.Head, opts formats.Options) (*layout, error) {
	if isTooWide(head) {
		return &layout{}, columns.ErrTooWide
	}
	if l, err := detectGames(head, opts); l != nil {
		return l, err
	}
	var above, records []string
	for _, text := range linesOf(head) {
		switch line := clean(text); {
		case columns.Placement.MatchString(line) && !isRemark(line):
			records = append(records, line)
		case len(records) == 0:
			above = append(above, line)
		}
	}
	l := &layout{firstLine: 1 + int64(titleLines(above))}
	if len(records) == 0 {
		return l, columns.ErrNoChess
	}
	l.fenFields = countFENFields(records)
	l.separator = commonest(records, l.separatorOf)
	sample := sampleEPD(records)
	if l.separator != 0 {
		sample = l.sampleRows(above, records)
	}
	sample.Source = head.Source
	var err error
	l.Mapping, err = columns.Infer(sample, opts)
	return l, err
}

// titleLines stops short of a first record whose FEN is broken, so that it is reported.
func titleLines(above []string) int {
	if i := slices.IndexFunc(above, func(line string) bool { return strings.Count(line, "/") >= 6 }); i >= 0 {
		return i
	}
	return len(above)
}

// countFENFields finds labels that would pass for move counters in some lines,
// as in "w - - 1 905". If all lines have as many words, the shortest FEN tells.
func countFENFields(records []string) int {
	fewest, words := 6, len(strings.Fields(records[0]))
	for _, line := range records {
		if len(strings.Fields(line)) != words || columns.Placement.FindStringIndex(line)[0] > 0 {
			return 0
		}
		fen, rest := cutFEN(line, 0)
		if count := len(strings.Fields(fen)); count >= 4 && numeric.MatchString(strings.TrimSpace(rest)) {
			fewest = min(fewest, count)
		}
	}
	if fewest == 6 {
		return 0
	}
	return 4
}

func (l *layout) sampleRows(above, records []string) *columns.Sample {
	sample, splitter := &columns.Sample{Separator: l.separator}, l.newSplitter()
	for _, line := range records {
		sample.Rows = append(sample.Rows, splitter.split(line))
	}
	fen := commonest(sample.Rows, func(row []string) int { return slices.IndexFunc(row, columns.Placement.MatchString) })
	l.fewestCells = fen + 1
	for _, line := range slices.Backward(above) {
		names := splitter.split(line)
		if l.separator == ' ' {
			names = strings.Fields(strings.TrimLeft(line, "#"))
		}
		if columns.IsHeader(names, fen) {
			l.header, l.width, sample.Names = line, len(names), names
			break
		}
	}
	return sample
}

// commonest returns the most frequent key, and of equally frequent ones the first to get there.
func commonest[T any, K comparable](items []T, key func(T) K) K {
	var best K
	counts := map[K]int{}
	for i, item := range items {
		k := key(item)
		counts[k]++
		if i == 0 || counts[k] > counts[best] {
			best = k
		}
	}
	return best
}

// separatorOf looks at what stands on either side of a line's FEN.
func (l *layout) separatorOf(line string) byte {
	start := columns.Placement.FindStringIndex(line)[0]
	before := strings.TrimRight(line[:start], " \"'")
	if before != "" && strings.IndexByte(separators, before[len(before)-1]) >= 0 {
		return before[len(before)-1]
	}
	_, after := cutFEN(line[start:], l.fenFields)
	if before != line[:start] {
		after = strings.TrimLeft(after, " \"'")
	}
	after = strings.TrimLeft(after, " ")
	switch {
	case after == "":
		return 0
	case after[0] == ';' && !startsWithLabel(strings.TrimLeft(after, "; ")):
		return 0 // as in "FEN ;D1 20"
	case after[0] == '\t' && strings.HasSuffix(after, ";"):
		return 0
	case strings.IndexByte(separators, after[0]) >= 0:
		return after[0]
	case after[0] == ':' && startsWithLabel(strings.TrimLeft(after, ": ")):
		return ':'
	case startsWithLabel(after):
		return ' '
	}
	return 0
}

// startsWithLabel tells a label from an EPD operation. A word such as c1 can be a move or an opcode.
func startsWithLabel(text string) bool {
	words := strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune(" \t;:\"[]", c) })
	return numeric.MatchString(text) || len(words) > 0 && columns.IsLabel(words[0]) && (len(words) == 1 || len(words[0]) != 2) &&
		!strings.Contains(strings.Join(words[1:], ""), "=")
}

// detectGames returns the layout of a table of games, or nil. It tries each of
// the first lines as the header, and then none if the user has named the column.
func detectGames(head input.Head, opts formats.Options) (*layout, error) {
	const mostTitles = 10
	lines := linesOf(head)
	byRole, _ := opts.ColumnsByRole()
	named := byRole["moves"]+byRole["pgn"] != ""
	var tried, headers []int
	for i := 0; i < len(lines) && len(tried) < mostTitles; i++ {
		line := clean(lines[i])
		if isEmptyRow(line) || isRemark(line) {
			continue
		}
		tried = append(tried, i)
		if startsRecord.MatchString(line) || columns.Placement.MatchString(line) {
			break
		}
		headers = append(headers, i)
	}
	// A spreadsheet pads its titles to the width of the table, so
	// the header is the lowest line that fits, and best one with known names.
	var refused *layout
	var reason error
	slices.Reverse(headers)
	slices.SortStableFunc(headers, func(a, b int) int { return knownNames(lines[b]) - knownNames(lines[a]) })
	for _, i := range headers {
		l, err := tryHeader(head.Source, lines, i, true, opts)
		if l != nil && err == nil {
			return l, nil
		} else if l != nil && named {
			refused, reason = l, err
		}
	}
	if refused == nil && named && len(tried) > 0 {
		return tryHeader(head.Source, lines, tried[0], false, opts)
	}
	return refused, reason
}

// startsRecord matches what no header has: a tag, a comment, or a first move.
var startsRecord = regexp.MustCompile(`\[\s*\w+\s+"|\{|(^|[^\w])(N|[a-h][12])?[a-h][34]([^\w]|$)`)

func knownNames(line string) (count int) {
	for name := range strings.FieldsFuncSeq(line, func(c rune) bool { return strings.ContainsRune(separators, c) }) {
		if columns.NamesGames(name) {
			count++
		}
	}
	return count
}

func tryHeader(source *input.Source, lines []string, first int, isHeader bool, opts formats.Options) (*layout, error) {
	const mostRows = 200
	top := clean(lines[first])
	separator := commonestSeparator(top)
	l := &layout{dialect: dialect{separator: separator, verbatim: true}, firstLine: int64(first) + 1}
	sample, splitter := &columns.Sample{Separator: separator, Source: source}, l.newSplitter()
	if isHeader {
		sample.Names, first = splitter.split(top), first+1
		l.header, l.width, l.firstLine = top, len(sample.Names), l.firstLine+1
		l.fewestCells = l.width
	}
	misfits := 0
	for text := []byte(strings.Join(lines[first:], "")); len(text) > 0 && len(sample.Rows) < mostRows; {
		size, _ := rowSize(text, separator)
		if line := clean(string(text[:size])); !l.ignores(line) {
			row := splitter.split(line)
			sample.Rows = append(sample.Rows, row)
			if isHeader && len(row) != l.width {
				misfits++
			}
		}
		text = text[size:]
	}
	if 2*misfits > len(sample.Rows) || l.width == 1 && !columns.NamesGames(top) {
		return nil, nil
	}
	var err error
	l.Mapping, err = columns.Infer(sample, opts)
	if l.Holds != formats.Games && (err == nil || errors.Is(err, columns.ErrNoChess) || opts.Columns == "") {
		return nil, nil
	}
	return l, err
}
