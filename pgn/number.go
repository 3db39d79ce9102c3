package pgn

import "github.com/chessmill/chessmill/board"

// A number is a score or a time as a comment writes it, read without the cost
// and the rounding of floating point. Its methods that read fill it in place, as
// copying it would cost more than the reading.
type number struct {
	whole, thousandths int
	decimals           int // how many were written
	sign               int // 1 or −1
	signed, mate       bool
	rest               []byte // the text after it
}

// readDigits reads digits with an optional fraction.
func (n *number) readDigits(text []byte) (ok bool) {
	const huge = 100_000 // beyond any score or time, and small enough for 32 bits
	i, whole, thousandths, decimals := 0, 0, 0, 0
	for ; i < len(text) && isDigit(text[i]); i++ {
		whole = min(10*whole+int(text[i]-'0'), huge)
	}
	if i+1 < len(text) && text[i] == '.' && isDigit(text[i+1]) {
		unit := 100
		for i++; i < len(text) && isDigit(text[i]); i++ {
			thousandths += unit * int(text[i]-'0')
			unit /= 10
			decimals++
		}
	}
	n.whole, n.thousandths, n.decimals, n.rest = whole, thousandths, decimals, text[i:]
	return i > 0
}

// readScore reads a number after a sign and a mark for mate, in either order. The minus
// may be typographic.
func (n *number) readScore(text []byte) (ok bool) {
	n.sign, n.signed, n.mate = 1, false, false
	for len(text) > 0 && !isDigit(text[0]) {
		switch c := text[0]; {
		case c == '+' && !n.signed:
			n.signed, text = true, text[1:]
		case c == '-' && !n.signed:
			n.sign, n.signed, text = -1, true, text[1:]
		case (c == '#' || c == 'M') && !n.mate:
			n.mate, text = true, text[1:]
		case c == "−"[0] && !n.signed && (hasPrefix(text, "−") || hasPrefix(text, "–")):
			n.sign, n.signed, text = -1, true, text[len("−"):]
		default:
			return c == '.' && n.readDigits(text)
		}
	}
	return n.readDigits(text)
}

// readLooseScore is readScore that also takes a decimal comma. Only two digits are taken
// for a fraction: "1,500" is a thousand, and "31,14,9" a list.
func (n *number) readLooseScore(text []byte) (ok bool) {
	if !n.readScore(text) {
		return false
	}
	if n.decimals == 0 && !n.mate && n.whole < 100 && hasPrefix(n.rest, ",") {
		var cents number
		cents.readDigits(n.rest[1:])
		if len(n.rest)-len(cents.rest) == len(",00") && cents.decimals == 0 && !hasPrefix(cents.rest, ",") {
			n.thousandths, n.decimals, n.rest = 10*cents.whole, 2, cents.rest
		}
	}
	return true
}

func (n *number) mateIn(moves int) board.Score {
	return board.Score(-n.sign) * board.MateIn(-moves)
}

func isDigit(c byte) bool { return c-'0' < 10 }
