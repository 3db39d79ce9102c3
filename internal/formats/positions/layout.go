package positions

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/sys/input"
)

// A layout is the way that one file writes its records. Any number of
// goroutines may share one.
type layout struct {
	opts      formats.Options // with nothing left open
	firstLine int64           // of the records; what stands above is a title or the header
	header    string
	separator byte     // 0 for EPD and plain lists, ' ' for labels that follow a FEN
	names     []string // of the columns, if there is a header
	roles     []role   // of the columns
	labels    []string // what the file was found to have, for describe
}

var (
	fenStart = regexp.MustCompile(`([1-8pnbrqkPNBRQK]+/){7}[1-8pnbrqkPNBRQK]+`)
	numeric  = regexp.MustCompile(`^["\[]?[-+#M]*[0-9½.]`)
)

// sampleSize is how much of a file's beginning decides its format.
const sampleSize = 128 << 10

// detect works out the format from the first chunk of a file.
func detect(chunk *input.Chunk, opts formats.Options) *layout {
	head := chunk.Data
	if end := bytes.LastIndexByte(head[:min(len(head), sampleSize)], '\n'); len(head) > sampleSize && end > 0 {
		head = head[:end]
	}
	f := &layout{opts: opts}
	var above, sample []string
	for text := range strings.Lines(string(head)) {
		switch line := clean(text); {
		case fenStart.MatchString(line) && !isRemark(line):
			sample = append(sample, line)
		case len(sample) == 0:
			above = append(above, line)
		}
	}
	if len(sample) > 0 {
		f.findColumns(above, sample)
		f.firstLine = chunk.Line + int64(f.titleLines(above))
	}
	if f.separator == 0 {
		f.findOperations(sample)
	}
	f.opts.ScoreView = cmp.Or(f.opts.ScoreView, formats.White)
	f.opts.ScoreUnit = cmp.Or(f.opts.ScoreUnit, formats.Centipawns)
	f.opts.ResultView = cmp.Or(f.opts.ResultView, formats.White)
	f.opts.ResultScale = cmp.Or(f.opts.ResultScale, formats.Points)
	return f
}

// titleLines stops short of a first record whose FEN is broken, so that it is reported.
func (f *layout) titleLines(above []string) int {
	if i := slices.IndexFunc(above, func(line string) bool { return strings.Count(line, "/") >= 6 }); i >= 0 {
		return i
	}
	return len(above)
}

func (f *layout) findColumns(above, sample []string) {
	f.separator = commonest(sample, separatorOf)
	if f.separator == 0 {
		return
	}
	var rows [][]string
	splitter := newSplitter(f.separator)
	for _, line := range sample {
		rows = append(rows, splitter.split(line))
	}
	fenColumn := commonest(rows, func(row []string) int { return slices.IndexFunc(row, fenStart.MatchString) })
	for _, line := range slices.Backward(above) {
		if names := f.splitHeader(line); isHeader(names, fenColumn) {
			f.header, f.names = line, names
			break
		}
	}
	f.assignRoles(rows, max(fenColumn, 0))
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
func separatorOf(line string) byte {
	const separators = ",\t;|"
	start := fenStart.FindStringIndex(line)[0]
	before := strings.TrimRight(line[:start], " \"'")
	if before != "" && strings.IndexByte(separators, before[len(before)-1]) >= 0 {
		return before[len(before)-1]
	}
	_, after := cutFEN(line[start:])
	if before != line[:start] {
		after = strings.TrimLeft(after, "\"'")
	}
	after = strings.TrimLeft(after, " ")
	switch {
	case after == "":
		return 0
	case after[0] == ';' && !numeric.MatchString(strings.TrimLeft(after, "; ")):
		return 0 // as in "FEN ;D1 20"
	case after[0] == '\t' && strings.HasSuffix(after, ";"):
		return 0
	case strings.IndexByte(separators, after[0]) >= 0:
		return after[0]
	case numeric.MatchString(after):
		return ' '
	}
	return 0
}

// describe says how the labels are read, since the file does not.
func (f *layout) describe() string {
	switch {
	case slices.Contains(f.roles, solutionColumn):
		return "Lichess puzzles, each taken after the opponent's first move"
	case len(f.labels) == 0:
		return "positions without scores or results"
	}
	view := map[string]string{formats.White: "White", formats.Mover: "the side to move"}
	return strings.NewReplacer(
		"$score", fmt.Sprintf("%s for %s", f.opts.ScoreUnit, view[f.opts.ScoreView]),
		"$result", fmt.Sprintf("%s for %s",
			map[string]string{formats.Points: "1, 0.5 or 0", formats.Signed: "1, 0 or -1"}[f.opts.ResultScale], view[f.opts.ResultView]),
	).Replace(strings.Join(f.labels, "; "))
}
