package pgntext

import "bytes"

// scanMovetext reads up to the result token, the next game or the end of the text.
func (s *Scanner) scanMovetext() {
	for s.scanPlain(); s.at < len(s.text) && s.scanOther(); {
		s.scanPlain()
	}
}

// scanPlain is the fast path. It takes spaces, numbers such as "12." and "12...", moves
// such as "Nxf3+" or "O-O", and comments on one line. It stops at anything else; scanOther can read
// those too.
func (s *Scanner) scanPlain() {
	text, i := s.text, s.at
	numbered := len(s.Tags) > 0 // without tags, a number may begin the next game
	for i+lookahead <= len(text) && len(s.Words) < MaxPlies {
		next := (*[lookahead]byte)(text[i:])
		x := load(next[:], 0)
		switch c := byte(x); {
		case uint32(x) == 'O'|'-'<<8|'O'<<16|' '<<24:
			s.Words = append(s.Words, next[:len("O-O")])
			i += len("O-O ")
		case isLetter(c):
			n := first(below(x, '0') | above(x, 'z') | equal(x, ';') | equal(x, '['))
			end := n
			if next[end] == '+' {
				end++
			}
			if next[(n-1)&7]-'1' >= 8 || next[end] > ' ' {
				s.at = i
				return
			}
			s.Words = append(s.Words, next[:n])
			i += end + 1
			if beginsClock(next[end+1:]) {
				s.Comments = append(s.Comments, Comment{int32(len(s.Words)), int32(i + 1), int32(i + 1 + clockSize)})
				i += len("{} ") + clockSize
			}
		case c-'1' < 9 && numbered:
			n := 1
			for n < 4 && isDigit(next[n]) {
				n++
			}
			switch dots := load(next[:], n); {
			case uint32(dots) == '.'|'.'<<8|'.'<<16|' '<<24:
				i += n + len("... ")
			case uint16(dots) == '.'|' '<<8:
				i += n + len(". ")
			case byte(dots) == '.':
				i += n + len(".")
			default:
				s.at = i
				return
			}
		case c <= ' ':
			i++
		case c == '{':
			end := braceOrLineEnd(text, i)
			if end == len(text) || text[end] != '}' {
				s.at = i
				return
			}
			s.addComment(i+1, end)
			i = end + 1
		default:
			s.at = i
			return
		}
	}
	s.at = i
}

// lookahead is how many bytes a fast path may read at once: a move and its clock.
const lookahead = 40

// braceOrLineEnd returns the offset of the next closing brace or LF, or the length of
// the text if there is none before its last few bytes.
func braceOrLineEnd(text []byte, i int) int {
	for ; i+8 <= len(text); i += 8 {
		x := load(text, i)
		if stops := equal(x, '}') | equal(x, '\n'); stops != 0 {
			return i + first(stops)
		}
	}
	return len(text)
}

// scanOther reads one item of any kind and reports whether the game goes on.
func (s *Scanner) scanOther() bool {
	text, i := s.text, s.at
	switch c := text[i]; {
	case c <= ' ' || c == '.' || c == ')' || c == '}' || c == ',':
		s.at++
	case c == '{':
		return s.scanComment(true)
	case c == '(':
		return s.skipVariation()
	case c == ';':
		s.at = lineEnd(text, i)
		s.addComment(i+1, s.at)
	case c == '%' && beginsLine(text, i):
		s.at = lineEnd(text, i)
	case c == '$':
		for s.at++; s.at < len(text) && isDigit(text[s.at]); {
			s.at++
		}
	case c == '[':
		return s.scanBracket()
	case c == '*':
		s.at, s.ended = i+1, true
	case c == '1' && len(s.Tags) == 0 && len(s.Words) > 1 && beginsLine(text, i) && beginsGame(text[i:]):
		return false
	default:
		s.scanWord()
	}
	return !s.ended
}

func beginsLine(text []byte, i int) bool { return i == 0 || text[i-1] == '\n' }

func (s *Scanner) scanComment(mainLine bool) bool {
	start := s.at + 1
	end, closed := commentEnd(s.text, start)
	if !closed {
		s.at = end
		s.flag(OpenComment)
		return false
	}
	s.at = end + 1
	if mainLine {
		s.addComment(start, end)
	}
	return true
}

func (s *Scanner) addComment(start, end int) {
	if end > start {
		s.Comments = append(s.Comments, Comment{int32(len(s.Words)), int32(start), int32(end)})
	}
}

// commentEnd returns the offset of the closing brace or, for a comment that
// lacks it, of the next game.
func commentEnd(text []byte, start int) (end int, closed bool) {
	const stride = 1 << 10 // bounds the search for a brace that never comes
	for i := start; i < len(text); {
		end = min(i+stride, len(text))
		brace := bytes.IndexByte(text[i:end], '}')
		if brace >= 0 {
			end = i + brace
		}
		var found bool
		i, found = findBoundary(text, i, end)
		if found {
			return i, false
		}
		if brace >= 0 {
			return end, true
		}
	}
	return len(text), false
}

// skipVariation counts brackets instead of recursing, so any depth is safe.
func (s *Scanner) skipVariation() bool {
	text, depth := s.text, 0
	for s.at < len(text) {
		switch c := text[s.at]; {
		case c == '{':
			if !s.scanComment(false) {
				return false
			}
			continue
		case c == ';' || c == '%' && beginsLine(text, s.at):
			s.at = lineEnd(text, s.at)
			continue
		case c == '[' && beginsTag(text[s.at:]):
			s.flag(OpenVariation)
			return false
		case c == '(':
			depth++
		case c == ')':
			depth--
		}
		s.at++
		if depth == 0 {
			return true
		}
	}
	s.flag(OpenVariation)
	return false
}

// scanBracket stops at a tag. It treats a command outside braces, such as [%clk
// 0:01:00], as a comment.
func (s *Scanner) scanBracket() bool {
	const longestCommand = 200
	rest := s.text[s.at:]
	if beginsTag(rest) {
		return false
	}
	size := 1
	if bytes.HasPrefix(rest, []byte("[%")) {
		rest = rest[:min(len(rest), longestCommand)]
		if end := 1 + bytes.IndexAny(rest[1:], "[]\n"); rest[end] == ']' {
			size = end + 1
			s.addComment(s.at, s.at+size)
		}
	}
	s.at += size
	return true
}
