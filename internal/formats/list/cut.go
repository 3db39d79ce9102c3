package list

import (
	"bytes"

	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/sys/input"
)

// syntax cuts after a line that leaves no quoted cell open.
func (l *layout) syntax() input.Syntax {
	switch {
	case l.separator == 0:
		return input.ByLine
	case l.Holds == formats.Games:
		return input.Syntax{Cut: l.cutGames, Resume: input.ByLine.Resume}
	}
	return input.Syntax{Cut: cutPositions, Resume: input.ByLine.Resume}
}

// cutRecord returns the first line, with those that a quoted cell runs on to.
func (l *layout) cutRecord(text []byte) []byte {
	if l.Holds == formats.Games {
		size, _ := rowSize(text, l.separator)
		return text[:size]
	}
	// A stray quote costs no later record, since a line that stands alone ends it.
	size, quotes := 0, 0
	for line := range bytes.Lines(text) {
		if size > 0 && standsAlone(line) {
			break
		}
		size, quotes = size+len(line), quotes+bytes.Count(line, []byte{'"'})
		if quotes%2 == 0 || l.separator == 0 {
			break
		}
	}
	return text[:size]
}

// standsAlone reports whether a line has the slashes of a FEN and no quote left open.
func standsAlone(line []byte) bool {
	return bytes.Count(line, []byte{'/'}) >= 7 && bytes.Count(line, []byte{'"'})%2 == 0
}

func cutPositions(text []byte, full bool) int {
	end := input.ByLine.Cut(text, full)
	safe := end
	for safe > 0 {
		start := bytes.LastIndexByte(text[:safe-1], '\n') + 1
		if standsAlone(text[start:safe]) {
			break
		}
		safe = start
	}
	at, quotes := safe, 0
	for line := range bytes.Lines(text[safe:end]) {
		at, quotes = at+len(line), quotes+bytes.Count(line, []byte{'"'})
		if quotes%2 == 0 {
			safe = at
		}
	}
	if safe == 0 && full {
		return end
	}
	return safe
}

// cutGames has to follow the quotes from the start, since a line of a cell of
// PGN may look like anything.
func (l *layout) cutGames(text []byte, _ bool) (cut int) {
	for {
		size, ended := rowSize(text[cut:], l.separator)
		if !ended {
			return cut
		}
		cut += size
	}
}

// rowSize measures the first row of CSV, in which a quote opens a cell only at
// its start. It reports whether the row has its line end.
func rowSize(text []byte, separator byte) (size int, ended bool) {
	quoted, closedAt := false, -1
	for line := range bytes.Lines(text) {
		for i := 0; ; i++ {
			n := bytes.IndexByte(line[i:], '"')
			if n < 0 {
				break
			}
			i += n
			before := bytes.TrimRight(line[:i], " ")
			if quoted {
				quoted, closedAt = false, size+i
			} else {
				quoted = closedAt == size+i-1 || len(before) == 0 || before[len(before)-1] == separator
			}
		}
		size += len(line)
		if !quoted {
			return size, line[len(line)-1] == '\n'
		}
	}
	return size, false
}
