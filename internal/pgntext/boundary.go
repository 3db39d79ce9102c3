package pgntext

import (
	"bytes"

	"github.com/chessmill/chessmill/internal/input"
)

// A boundary is a line that begins with two whole tags (the second may have a
// line of its own) and follows a blank line or a result. It begins a game even
// inside a comment, so one lost brace costs one game.

// findBoundary returns the first boundary after a line end in text[from:to], or -1.
func findBoundary(text []byte, from, to int) int {
	for i := from; i < to; {
		n := bytes.IndexByte(text[i:to], '\n')
		if n < 0 {
			break
		}
		gap := i + n
		if i = skipBlanks(text, gap); !beginsTwoTags(text[i:]) {
			continue
		}
		if holdsBlankLine(text[gap:i]) || endsInResult(text[:gap]) {
			return i
		}
	}
	return -1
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

// Syntax returns the way to cut input of the given kind, such that reading the
// chunks one by one gives the same games as reading the whole.
func Syntax(kind input.Kind) input.Syntax {
	if kind == input.Lines {
		return input.ByLine
	}
	return input.Syntax{Cut: cut, Resume: resume}
}

func cut(text []byte, full bool) int {
	if i := lastSafeBoundary(text); i > 0 {
		return i
	}
	// Files without boundaries, such as those without tags, are scanned twice.
	// What the scanner decides within whole lines, more text cannot change.
	if i := lastGame(text[:bytes.LastIndexByte(text, '\n')+1], false); i > 0 || !full {
		return i
	}
	if skipBlanks(text, 0) == len(text) {
		return len(text)
	}
	return lastGame(text, true)
}

// lastSafeBoundary searches backwards for a boundary whose preceding line cannot
// be part of a header. A game begins there whatever came before.
func lastSafeBoundary(text []byte) int {
	for i := len(text); ; {
		if i = bytes.LastIndexByte(text[:i], '['); i <= 0 {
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
		if line[0] != '[' && line[0] != '%' && !bytes.ContainsAny(line, `";“`) {
			return i
		}
	}
}

// lastGame returns where the last game begins. If that is 0 and orEnd is set,
// it returns the end of that game, provided that it has one.
func lastGame(text []byte, orEnd bool) int {
	var s Scanner
	s.Reset(text, true)
	start, end := 0, 0
	for s.scan() {
		if start = s.Start; s.ended && orEnd && s.at < len(text) {
			end = s.at
		}
	}
	if start == 0 {
		return end
	}
	return start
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
