// Package pgntext finds the games in PGN text, and the tags, move words and
// comments in a game. It knows the notation but not the rules.
package pgntext

import (
	"bytes"
	"slices"

	"github.com/chessmill/chessmill/board"
	textutil "github.com/chessmill/chessmill/internal/sys/text"
)

// The limits on the size of one game.
const (
	MaxPlies = 20_000
	MaxTags  = 1000
)

// A Flaw is what the text alone shows to be wrong with a game.
type Flaw uint8

// The flaws. Of several, the first one met counts.
const (
	Sound Flaw = iota
	OpenComment
	OpenVariation
	NoEnding
	NoBeginning
	TooManyPlies
	TooManyTags
)

// A Tag is a tag pair as written: neither unescaped nor decoded.
type Tag struct{ Name, Value []byte }

// A Comment is the place of a main-line comment's content in the text.
type Comment struct {
	Words      int32 // how many move words come before it
	Start, End int32
}

// A Scanner steps through the games of a text. The exported fields describe the
// current game and are overwritten by Next.
type Scanner struct {
	Start    int    // offset of the game
	Header   []byte // the text that holds the tags
	Tags     []Tag
	Words    [][]byte // the main line, in ASCII, without numbers and glyphs
	Comments []Comment
	Result   board.Result // from the movetext
	Flaw     Flaw

	// Skim lets Next pass over all but the last moves of a game, for a caller who is likely
	// to turn it down. Words, Comments and Flaw then tell only of those, until ScanAll.
	Skim bool

	skimmed skimmed
	text    []byte
	at      int
	more    bool
	ended   bool   // by a result token
	spelled []byte // backs the words that had to be respelled
}

// Reset starts on a text whose lines end in LF or CRLF. more says that another
// game follows it.
func (s *Scanner) Reset(text []byte, more bool) {
	s.text, s.at, s.more = text, 0, more
}

// Next moves to the next game and reports whether there is one.
func (s *Scanner) Next() bool {
	s.Tags, s.Words, s.Comments, s.spelled = s.Tags[:0], s.Words[:0], s.Comments[:0], s.spelled[:0]
	s.Header, s.Result, s.Flaw, s.ended = nil, board.NoResult, Sound, false
	s.skimmed = skimmed{}
	if !s.findGame() {
		return s.Flaw != Sound
	}
	if s.text[s.at] != '[' || s.scanHeader() {
		if s.Skim && len(s.Tags) > 0 {
			s.skipToLastMoves()
		}
		s.scanMovetext()
	}
	s.checkEnding()
	if len(s.Words) == 0 {
		s.ScanAll() // it is not known which comments follow the last move
	}
	return true
}

func (s *Scanner) checkEnding() {
	if !s.ended && !s.endsCleanly() {
		s.flag(NoEnding)
	}
}

func (s *Scanner) flag(flaw Flaw) {
	if s.Flaw == Sound {
		s.Flaw = flaw
	}
}

// findGame passes over whatever stands between games.
func (s *Scanner) findGame() bool {
	for {
		s.at = skipBlanks(s.text, s.at)
		s.Start = s.at
		rest := s.text[s.at:]
		switch {
		case len(rest) == 0:
			return false
		case beginsTag(rest):
			return true
		case rest[0] == '%':
			s.at = lineEnd(s.text, s.at)
			continue
		case rest[0] == '{':
			s.skipLooseComment()
			if s.Flaw != Sound {
				return false
			}
			continue
		}
		if number, ok := beginsMoves(rest); ok {
			if number > 1 {
				s.flag(NoBeginning)
			}
			return true
		}
		s.at = lineEnd(s.text, s.at)
	}
}

// skipLooseComment passes over a comment outside any game. Its brace may be mere
// prose, so a single tag line ends it too.
func (s *Scanner) skipLooseComment() {
	for s.at < len(s.text) {
		if s.text[s.at] == '}' {
			s.at++
			return
		}
		if s.text[s.at] != '\n' {
			s.at++
			continue
		}
		s.at = skipBlanks(s.text, s.at)
		if beginsTag(s.text[s.at:]) {
			return
		}
	}
	if !s.more {
		s.flag(OpenComment)
	}
}

// endsCleanly reports whether a game that has no result token is complete.
func (s *Scanner) endsCleanly() bool {
	if s.at < len(s.text) || s.more {
		// Tags directly after a move mean that another file was appended to one that had been
		// cut off.
		return s.at > 0 && !isAlphanumeric(s.text[s.at-1])
	}
	hasResult := slices.ContainsFunc(s.Tags, func(t Tag) bool { return bytes.EqualFold(t.Name, []byte("Result")) })
	return hasResult && bytes.HasSuffix(bytes.TrimRight(s.text, " \t\x00\x1a"), []byte("\n"))
}

const noBreakSpace = "\u00a0"

// skipBlanks passes over white space and what joined or old files hold beside
// it: byte order marks, NUL and Ctrl-Z.
func skipBlanks(text []byte, i int) int {
	for i < len(text) {
		switch rest := text[i:]; {
		case rest[0] <= ' ':
			i++
		case rest[0] < 0x80:
			return i
		case bytes.HasPrefix(rest, []byte(textutil.BOM)):
			i += len(textutil.BOM)
		case bytes.HasPrefix(rest, []byte(noBreakSpace)):
			i += len(noBreakSpace)
		default:
			return i
		}
	}
	return i
}

// skipSpaces stays on its line.
func skipSpaces(text []byte, i int) int {
	for ; i < len(text); i++ {
		if text[i] == noBreakSpace[0] && i+1 < len(text) && text[i+1] == noBreakSpace[1] {
			i++
		} else if text[i] != ' ' && text[i] != '\t' {
			break
		}
	}
	return i
}

// lineEnd returns the offset of the next LF, or the length of text.
func lineEnd(text []byte, i int) int {
	if n := bytes.IndexByte(text[i:], '\n'); n >= 0 {
		return i + n
	}
	return len(text)
}

func isDigit(c byte) bool        { return c-'0' < 10 }
func isLetter(c byte) bool       { return (c|0x20)-'a' < 26 }
func isAlphanumeric(c byte) bool { return isDigit(c) || isLetter(c) }
