package pgntext

import "bytes"

// In the line format, each line of a game's PGN follows one of these marks, and
// an @ in the game is written @$.
const (
	HeaderMark = "@H"
	MovesMark  = "@M"
)

// AppendUnfolded appends the game on a line, given without its line end, as PGN that
// ends in a blank line. A line that holds no game adds nothing.
func AppendUnfolded(dst, line []byte) []byte {
	_, rest, found := bytes.Cut(line, []byte(HeaderMark))
	if !found {
		return dst
	}
	inHeader := true
	for {
		at := bytes.IndexByte(rest, '@')
		if at < 0 || at == len(rest)-1 {
			break
		}
		dst = append(dst, rest[:at]...)
		switch mark := rest[at+1]; {
		case mark == 'M' && inHeader:
			dst, inHeader = append(dst, '\n', '\n'), false
		case mark == 'M', mark == 'H' && inHeader:
			dst = append(dst, '\n')
		case mark == '$':
			dst = append(dst, '@')
		default: // a bare @, typed into the line by hand
			dst = append(dst, '@')
			at--
		}
		rest = rest[at+2:]
	}
	dst = append(dst, rest...)
	if inHeader {
		dst = append(dst, '\n')
	}
	return append(dst, '\n', '\n')
}
