package pgntext

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/chessmill/chessmill/board"
	textutil "github.com/chessmill/chessmill/internal/sys/text"
)

// longestWord is more than any move needs; the rest of a longer word is dropped.
const longestWord = 40

// scanWord reads a move, a move number, a glyph or a result, however it is spelled.
func (s *Scanner) scanWord() {
	mark := len(s.spelled)
	var size int
	s.spelled, size = appendWord(s.spelled, s.text[s.at:])
	s.at += size
	word := s.spelled[mark:]
	s.Result, s.ended = resultOf(word)
	if s.ended {
		return
	}
	word = trimWord(word)
	switch {
	case len(word) == 0:
		s.spelled = s.spelled[:mark]
	case len(s.Words) == MaxPlies:
		s.spelled = s.spelled[:mark]
		s.flag(TooManyPlies)
	default:
		s.Words = append(s.Words, word)
	}
}

var endsWord = func() (table [256]bool) {
	for c := range table {
		table[c] = c <= ' ' || strings.IndexByte("{}();$[*.,", byte(c)) >= 0
	}
	return table
}()

// appendWord appends the first word of text with figurines, dashes and the like
// turned into ASCII. It takes at least one byte.
func appendWord(dst, text []byte) (_ []byte, size int) {
	if bytes.HasPrefix(text, []byte("0.5-0.5")) {
		return append(dst, "1/2-1/2"...), len("0.5-0.5")
	}
	limit := len(dst) + longestWord
	for size < len(text) {
		rest := text[size:]
		switch c := rest[0]; {
		case c == 'e' && bytes.HasPrefix(rest, []byte("e.p")):
			return dst, size + len("e.p")
		case c == '(' && len(rest) > 2 && rest[2] == ')' && strings.IndexByte("QRBN", rest[1]) >= 0:
			return append(dst, '=', rest[1]), size + len("(Q)")
		case endsWord[c], isDigit(c) && size > 0 && (text[size-1] == '#' || text[size-1] == '+'):
			return dst, max(size, 1)
		case c < utf8.RuneSelf:
			dst, size = append(dst, c), size+1
		default:
			r, n := textutil.DecodeRune(rest)
			size += n
			if unicode.IsSpace(r) || r == '…' || r == '\ufeff' || r == '\u200b' {
				return dst, size
			}
			dst = appendPlain(dst, r)
		}
		dst = dst[:min(len(dst), limit)]
	}
	return dst, size
}

func appendPlain(dst []byte, r rune) []byte {
	switch {
	case r >= '♔' && r <= '♟':
		return append(dst, "KQRBNP"[(r-'♔')%6])
	case r >= '‐' && r <= '―' || r == '−':
		return append(dst, '-')
	case r == '×':
		return append(dst, 'x')
	case r == '½':
		return append(dst, "1/2"...)
	case r == '\ufe0e' || r == '\ufe0f': // these choose a figurine's style
		return dst
	}
	return utf8.AppendRune(dst, r)
}

// trimWord takes the number off the front of a move and the glyphs off its end.
// Nothing is left of a word that is only those.
func trimWord(word []byte) []byte {
	if IsNullMove(word) {
		return word
	}
	for len(word) > 0 && !isAlphanumeric(word[len(word)-1]) {
		word = word[:len(word)-1]
	}
	digits := 0
	for digits < len(word) && isDigit(word[digits]) && word[0] != '0' {
		digits++
	}
	if digits == len(word) || isLetter(word[digits]) {
		word = word[digits:]
	}
	switch string(word) {
	case "0", "N", "TN", "D", "RR", "ep", "ch", "mate":
		return nil
	}
	return bytes.TrimSuffix(word, []byte("ep"))
}

// IsNullMove reports whether a word passes the turn.
func IsNullMove(word []byte) bool {
	switch string(word) {
	case "--", "Z0", "0000", "@@@@", "<>":
		return true
	}
	return false
}

func resultOf(word []byte) (board.Result, bool) {
	switch string(word) {
	case "1-0", "1:0":
		return board.WhiteWins, true
	case "0-1", "0:1":
		return board.BlackWins, true
	case "1/2-1/2", "1/2:1/2", "1/2":
		return board.Draw, true
	}
	return board.NoResult, false
}

// ParseResult reads a result in any spelling that the movetext may have, with
// or without spaces. Everything else is NoResult.
func ParseResult(text []byte) board.Result {
	var buffer [2 * longestWord]byte
	word := buffer[:0]
	for len(text) > 0 && len(word) < longestWord {
		var size int
		word, size = appendWord(word, text)
		text = text[size:]
	}
	result, _ := resultOf(word)
	return result
}

var moveShape = regexp.MustCompile(`^([KQRBNP]?[a-h]?[1-8]?[-x:]?[a-h][1-8](=?[QRBNqrbn])?|[O0]-[O0](-[O0])?)$`)

// beginsMoves tells a line of moves from prose, and gives its first move number. The
// line must begin with a move. It must then reach a result, or hold only moves, either
// several of them or up to its first bracket.
func beginsMoves(text []byte) (number int, ok bool) {
	const enough, convincing = 1 << 10, 6 // bytes and moves
	line := text[:min(len(text), enough)]
	if end := bytes.IndexAny(line, "\n{([;"); end >= 0 {
		line = line[:end]
	} else if len(line) < len(text) {
		line = line[:bytes.LastIndexByte(line, ' ')+1]
	}
	for i := 0; i < len(line) && isDigit(line[i]) && number < MaxPlies; i++ {
		number = 10*number + int(line[i]-'0')
	}
	moves, others := 0, 0
	var buffer [2 * longestWord]byte
	for len(line) > 0 && (moves < convincing || others > 0) {
		word, size := appendWord(buffer[:0], line)
		if _, ended := resultOf(word); ended || line[0] == '*' {
			return number, moves > 0
		}
		line = line[size:]
		word = trimWord(word)
		switch {
		case len(word) == 0:
		case moveShape.Match(word):
			moves++
		case moves == 0:
			return 0, false
		default:
			others++
		}
	}
	return number, moves > 0 && others == 0
}

// beginsGame reports whether a line begins with a first move.
func beginsGame(text []byte) bool {
	number, ok := beginsMoves(text)
	return ok && number == 1
}
