package pgntext

import (
	"bytes"
	"cmp"

	"github.com/chessmill/chessmill/internal/sys/input"
)

// A boundary is a line that begins with two whole tags (the second may have a
// line of its own) and follows a blank line or a result. It begins a game even
// inside a comment, so one lost brace costs one game.

// findBoundary looks for a boundary after each line end in text[from:to]. If
// there is none, next is where to go on, which white space may put beyond to.
func findBoundary(text []byte, from, to int) (next int, found bool) {
	for next = from; next < to; {
		n := bytes.IndexByte(text[next:to], '\n')
		if n < 0 {
			return to, false
		}
		gap := next + n
		next = skipBlanks(text, gap)
		if beginsTwoTags(text[next:]) && (holdsBlankLine(text[gap:next]) || endsInResult(text[:gap])) {
			return next, true
		}
	}
	return next, false
}

func beginsTwoTags(text []byte) bool {
	size := wholeTagSize(text)
	if size == 0 {
		return false
	}
	next := skipBlanks(text, size)
	return !holdsBlankLine(text[size:next]) && wholeTagSize(text[next:]) > 0
}

func endsInResult(text []byte) bool {
	text = bytes.TrimRight(text, " \t\r")
	for _, token := range []string{"1-0", "0-1", "1/2-1/2", "*"} {
		if bytes.HasSuffix(text, []byte(token)) {
			return true
		}
	}
	return false
}

// Syntax returns the way to cut text of the given form, such that reading the
// chunks one by one gives the same games as reading the whole.
func Syntax(form string) input.Syntax {
	if form == Lines {
		return input.ByLine
	}
	return input.Syntax{Cut: cut, Resume: resume}
}

func cut(text []byte, full bool) int {
	if i := lastSafeBoundary(text); i > 0 {
		return i
	}
	// Files without boundaries, such as those without tags, are scanned twice.
	// The scanner looks one line ahead at most, so more text cannot change what
	// it decides above the last whole line.
	lines := text[:bytes.LastIndexByte(text, '\n')+1]
	lastLine := bytes.LastIndexByte(lines[:max(len(lines)-1, 0)], '\n') + 1
	if start, _ := lastGame(lines, lastLine); start > 0 || !full {
		return start
	}
	if skipBlanks(text, 0) == len(text) {
		return len(text)
	}
	return cmp.Or(lastGame(text, len(text)))
}

// lastSafeBoundary searches backwards for a boundary whose preceding line cannot
// be part of a header. A game begins there whatever came before.
func lastSafeBoundary(text []byte) int {
	for i := len(text); ; {
		i = bytes.LastIndexByte(text[:i], '[')
		if i <= 0 {
			return 0
		}
		if text[i-1] != '\n' {
			continue
		}
		before := bytes.TrimRight(text[:i], " \t\r\n")
		if !endsInResult(before) || !beginsTwoTags(text[i:]) {
			continue
		}
		line := before[skipBlanks(before, bytes.LastIndexByte(before, '\n')+1):]
		if line[0] != '[' && line[0] != '%' && bytes.IndexByte(line, '"') < 0 && bytes.IndexByte(line, ';') < 0 && !bytes.Contains(line, []byte("“")) {
			return i
		}
	}
}

// lastGame returns the start of the last game that begins before limit, and its
// end if that is a result which lies before limit too.
func lastGame(text []byte, limit int) (start, end int) {
	var s Scanner
	for s.Reset(text, true); s.Next() && s.Start < limit; {
		start, end = s.Start, 0
		if s.ended && s.at < limit {
			end = s.at
		}
	}
	return start, end
}

func resume(text []byte) int {
	for i := lineEnd(text, 0); i < len(text); i = lineEnd(text, i) {
		gap := i
		i = skipBlanks(text, i)
		if rest := text[i:]; beginsTag(rest) || holdsBlankLine(text[gap:i]) && beginsGame(rest) {
			return i
		}
	}
	return -1
}
