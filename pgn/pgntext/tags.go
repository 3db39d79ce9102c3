package pgntext

import (
	"bytes"
	"slices"
)

// scanHeader reads the tags and reports whether movetext may follow. None does if
// another game's header comes next, which shows when a tag's name recurs after a blank
// line. Other blank lines between tags are ignored.
func (s *Scanner) scanHeader() bool {
	s.scanPlainTags()
	return s.scanAnyTags()
}

// scanPlainTags is the fast path. It takes lines such as `[Name "value"]`, but for the
// last, after which scanAnyTags decides whether the header goes on.
func (s *Scanner) scanPlainTags() {
	text, i, tags := s.text, s.at, s.Tags
	for i+lookahead <= len(text) && len(tags) < MaxTags {
		next, end := (*[lookahead]byte)(text[i:]), lineEnd(text, i)
		n := 1 + first(nonLetters(load(next[:], 1)))
		n += first(nonLetters(load(next[:], n)))
		if n == 1 || string(next[n:n+2]) != ` "` || end+1 >= len(text) || text[end+1] != '[' {
			break
		}
		value := text[i+n+len(` "`) : end]
		if len(value) > 0 && value[len(value)-1] == '\r' {
			value = value[:len(value)-1]
		}
		size := len(value) - len(`"]`)
		if size < 0 || string(value[size:]) != `"]` {
			break
		}
		tags, i = append(tags, Tag{next[1:n], value[:size]}), end+1
	}
	if bytes.Count(text[s.at:i], []byte{'['}) == len(tags) { // or else a line may hold two
		s.at, s.Tags = i, tags
	}
}

func (s *Scanner) scanAnyTags() bool {
	text, afterBlank := s.text, false
	earlier, block := 0, 0 // the tags above the latest blank line, and the offset of the first below
	for s.at < len(text) {
		if afterBlank && beginsTag(text[s.at:]) {
			earlier, block, afterBlank = len(s.Tags), s.at, false
		}
		if c := text[s.at]; c == '%' || c == ';' {
			s.at = lineEnd(text, s.at)
		} else if tag, size := cutTag(text[s.at:]); size == 0 {
			break
		} else if earlier > 0 && hasName(s.Tags[:earlier], tag.Name) {
			s.Tags, s.at = s.Tags[:earlier], block
			s.Header = text[s.Start:s.at]
			return false
		} else {
			s.addTag(tag)
			s.at += size
		}

		gap := s.at
		s.at = skipBlanks(text, gap)
		afterBlank = afterBlank || s.at-gap > 1 && holdsBlankLine(text[gap:s.at])
	}
	s.Header = text[s.Start:s.at]
	return true
}

func (s *Scanner) addTag(tag Tag) {
	if len(s.Tags) == MaxTags {
		s.flag(TooManyTags)
		return
	}
	s.Tags = append(s.Tags, tag)
}

func hasName(tags []Tag, name []byte) bool {
	return slices.ContainsFunc(tags, func(t Tag) bool { return bytes.EqualFold(t.Name, name) })
}

// holdsBlankLine reports whether a run of white space includes a blank line.
func holdsBlankLine(gap []byte) bool {
	lines := 0
	for _, c := range gap {
		if c == '\n' {
			lines++
		}
	}
	return lines > 1
}

var inTagName = func() (table [256]bool) {
	for c := range table {
		table[c] = isAlphanumeric(byte(c)) || c >= 0x80 || bytes.IndexByte([]byte("_+#=:-./"), byte(c)) >= 0
	}
	table[noBreakSpace[0]] = false
	return table
}()

// cutName reads "[Name " and returns the offset of what follows, or 0.
func cutName(text []byte) (name []byte, next int) {
	if len(text) == 0 || text[0] != '[' {
		return nil, 0
	}
	start := skipSpaces(text, 1)
	if start == len(text) || !isAlphanumeric(text[start]) {
		return nil, 0
	}
	end := start
	for end < len(text) && inTagName[text[end]] {
		end++
	}
	return text[start:end], skipSpaces(text, end)
}

// beginsTag reports whether text begins with a bracket, a name and an opening quote,
// which prose and the commands in comments do not have.
func beginsTag(text []byte) bool {
	_, next := cutName(text)
	return next > 0 && next < len(text) && (text[next] == '"' || bytes.HasPrefix(text[next:], []byte("“")))
}

// cutTag reads the tag that text begins with, and returns its size or 0. One
// that lacks its quotes or its bracket takes the rest of the line.
func cutTag(text []byte) (Tag, int) {
	name, next := cutName(text)
	if next == 0 {
		return Tag{}, 0
	}
	if value, size := cutQuoted(text[next:]); size > 0 {
		return Tag{name, value}, next + size
	}
	end := lineEnd(text, next)
	if quote := next + bytes.IndexByte(text[next:end], '"'); quote > next && text[quote-1] == ' ' {
		name, next = bytes.TrimSpace(text[1:quote]), quote // a name of several words
	}
	return Tag{name, bytes.Trim(text[next:end], "\"'“”] \t\r")}, end
}

// wholeTagSize is the size of a tag that has both quotes and its bracket, or 0.
func wholeTagSize(text []byte) int {
	if _, next := cutName(text); next > 0 {
		if _, size := cutQuoted(text[next:]); size > 0 {
			return next + size
		}
	}
	return 0
}

// cutQuoted reads `"value"]` on one line, and returns its size or 0. Programs forget
// to escape quotes and backslashes, so only a quote before a closing bracket can end
// the value. If that quote looks escaped, or another such quote follows with no
// opening bracket between, it ends the value only if no better one is found.
func cutQuoted(text []byte) (value []byte, size int) {
	if len(text) == 0 || text[0] != '"' {
		return nil, 0
	}
	settled := false
	for i := 1; ; i++ {
		i = nextStop(text, i)
		if i == len(text) || text[i] == '\n' || settled && text[i] == '[' {
			return value, size
		}
		bracket := skipSpaces(text, i+1)
		if text[i] == '"' && bracket < len(text) && text[bracket] == ']' {
			value, size, settled = text[1:i], bracket+1, !endsInEscape(text[1:i])
			if size == len(text) || text[size] == '\n' || text[size] == '\r' {
				return value, size
			}
		}
	}
}

// nextStop finds the next quote, opening bracket or line end.
func nextStop(text []byte, i int) int {
	for ; i+8 <= len(text); i += 8 {
		x := load(text, i)
		if stops := equal(x, '"') | equal(x, '[') | equal(x, '\n'); stops != 0 {
			return i + first(stops)
		}
	}
	for i < len(text) && text[i] != '"' && text[i] != '[' && text[i] != '\n' {
		i++
	}
	return i
}

func endsInEscape(value []byte) bool {
	escaped := false
	for i := len(value) - 1; i >= 0 && value[i] == '\\'; i-- {
		escaped = !escaped
	}
	return escaped
}
