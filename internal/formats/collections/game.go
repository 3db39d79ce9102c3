package collections

import (
	"bytes"
	"fmt"
	"strconv"
)

// A game is a rawGame with the values that make its prefix, still escaped.
type game struct {
	*rawGame
	event, site   []byte
	white, black  []byte
	round, result []byte
	date          date

	rest               []tag // all but Event and Site
	whiteTag, blackTag int   // where in rest the players' values came from
}

// A tag is a line to copy or, if it has a name, a player's line to rebuild.
type tag struct {
	name string
	text []byte // the line, or the value
}

func (g *game) read(raw *rawGame) {
	*g = game{rawGame: raw, date: noDate, rest: g.rest[:0]}
	for _, line := range raw.tags {
		kept := tag{text: line}
		switch name, value := splitTag(line); name {
		case "Event":
			g.event = trim(value)
			continue
		case "Site":
			g.site = trim(value)
			continue
		case "White":
			g.white, g.whiteTag = trim(value), len(g.rest)
			if len(g.white) < len(value) {
				kept = tag{name, g.white}
			}
		case "Black":
			g.black, g.blackTag = trim(value), len(g.rest)
			if len(g.black) < len(value) {
				kept = tag{name, g.black}
			}
		case "Date":
			g.date = parseDate(value)
		case "Round":
			g.round = value
		case "Result":
			g.result = value
		}
		g.rest = append(g.rest, kept)
	}
}

// rebuild makes tag i of g.rest carry a player's new name.
func (g *game) rebuild(i int, tagName string, before, after []byte) {
	if !bytes.Equal(before, after) {
		g.rest[i] = tag{tagName, after}
	}
}

func (g *game) isEmpty() bool {
	length := 0
	for _, line := range g.moves {
		length += len(line)
	}
	return length <= len(g.result)
}

func (g *game) isBye() bool {
	return bytes.EqualFold(g.white, []byte("bye")) || bytes.EqualFold(g.black, []byte("bye"))
}

// appendDescription appends a line about the game for people to read.
func (g *game) appendDescription(dst, white, black []byte) []byte {
	return fmt.Appendf(dst, "%s - %s - %s, %s, %s\n", unescape(white), unescape(black), unescape(g.event), unescape(g.site), g.date[:])
}

// prefixTag guesses which of the tags that matter here a line is.
func prefixTag(line []byte) string {
	switch string(line[1:3]) {
	case "Ev":
		return "Event"
	case "Si":
		return "Site"
	case "Wh":
		return "White"
	case "Bl":
		return "Black"
	case "Da":
		return "Date"
	case "Ro":
		return "Round"
	case "Re":
		return "Result"
	}
	return ""
}

// splitTag returns the name and value of a tag that matters here. Other tags,
// and those without a quoted value, have no name.
func splitTag(line []byte) (name string, value []byte) {
	if len(line) < len(`[Date ""]`) {
		return "", nil
	}
	name = prefixTag(line)
	if name == "" || line[1+len(name)] != ' ' || string(line[1:1+len(name)]) != name {
		return "", nil
	}
	first, last := 2+len(name), len(line)-2
	for first < last && line[first] != '"' {
		first++
	}
	for first < last && line[last] != '"' {
		last--
	}
	if first >= last {
		return "", nil
	}
	return name, line[first+1 : last]
}

// layout gives the ends of the parts of a line, counted from its start.
type layout struct {
	tournament int // "START EVENT, SITE"
	key        int // up to and with the space after ROUND
	prefix     int
}

// appendLine appends the game's line, with DATE for START and no line end.
func (g *game) appendLine(dst []byte, reverse bool) ([]byte, layout) {
	var ends layout
	start := len(dst)
	dst = append(append(dst, g.date[:]...), ' ')
	dst = append(appendMarked(dst, g.event, '#', '#'), ", "...)
	dst = appendMarked(dst, g.site, '#', '#')
	ends.tournament = len(dst) - start
	dst = append(append(append(dst, separator...), g.date[:]...), ' ')
	dst = append(appendRound(dst, g.round, reverse), ' ')
	ends.key = len(dst) - start
	dst = appendSurname(append(appendSurname(dst, g.white), '-'), g.black)
	ends.prefix = len(dst) - start

	dst = appendTag(appendTag(dst, "Event", g.event), "Site", g.site)
	for _, t := range g.rest {
		if t.name != "" {
			dst = appendTag(dst, t.name, t.text)
		} else {
			dst = append(append(dst, headerTag...), t.text...)
		}
	}
	for _, line := range g.moves {
		dst = append(append(dst, movesTag...), line...)
	}
	return dst, ends
}

func appendTag(dst []byte, name string, value []byte) []byte {
	dst = append(append(append(dst, headerTag+"["...), name...), ` "`...)
	return append(append(dst, value...), `"]`...)
}

func appendSurname(dst, name []byte) []byte {
	for _, b := range name {
		switch b {
		case ',':
			return dst
		case ' ':
			b = '_'
		}
		dst = append(dst, b)
	}
	return dst
}

// appendRound pads the numbers of a round, so that text order is their order.
func appendRound(dst, round []byte, reverse bool) []byte {
	for {
		part, rest, more := bytes.Cut(round, []byte{'.'})
		n := leadingInteger(part)
		if reverse {
			n = 1000 - n
		}
		switch {
		case -10 < n && n < 0:
			dst = append(dst, '-', '0', byte('0'-n))
		case 0 <= n && n < 1000:
			dst = append(dst, byte('0'+n/100), byte('0'+n/10%10), byte('0'+n%10))
		default:
			dst = strconv.AppendInt(dst, n, 10)
		}
		if !more {
			return dst
		}
		dst, round = append(dst, '.'), rest
	}
}

// leadingInteger reads a number as C's atoi does, but holds it to 17 digits.
func leadingInteger(text []byte) int64 {
	const highest = 1e17 - 1
	text = trim(text)
	sign := int64(1)
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		if text[0] == '-' {
			sign = -1
		}
		text = text[1:]
	}
	var n int64
	for ; len(text) > 0 && isDigit(text[0]); text = text[1:] {
		n = min(10*n+int64(text[0]-'0'), highest)
	}
	return sign * n
}
