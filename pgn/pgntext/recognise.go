package pgntext

import (
	"bytes"
	"regexp"
)

// The names of the two forms of PGN.
const (
	PGN   = "pgn"
	Lines = "lpgn" // one game a line
)

var (
	tagLine   = regexp.MustCompile(`^\[\s*\w+[\s\xa0]*["“].*["”]\s*\]`)
	firstMove = regexp.MustCompile(`^1\s*\.\s*(N|♘)?([a-h][12]-?)?[a-h][34]\b`)
	// Placement matches the first field of a FEN.
	Placement = regexp.MustCompile(`([1-8pnbrqkPNBRQK]{1,8}/){7}[1-8pnbrqkPNBRQK]{1,8}`)
)

// Recognise returns the form of a text that begins with head, or "". Empty text
// is PGN without games. Moves do not count below a FEN, but tags do: the prose
// at the top of a PGN file may quote a position.
func Recognise(head []byte) string {
	if skipBlanks(head, 0) == len(head) {
		return PGN
	}
	belowFEN := false
	for line := range bytes.FieldsFuncSeq(head, func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = line[skipBlanks(line, 0):]
		switch {
		case tagLine.Match(line):
			return PGN
		case bytes.Contains(line, []byte(HeaderMark+"[")):
			return Lines
		case belowFEN:
		case firstMove.Match(line):
			return PGN
		default:
			belowFEN = Placement.Match(line)
		}
	}
	return ""
}
