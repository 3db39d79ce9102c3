package pgn

import "github.com/chessmill/chessmill/board"

// A number is a score or a time as a comment writes it, read without the cost
// and the rounding of floating point.
type number struct {
	whole, thousandths int
	decimals           int // how many were written
	sign               int // 1 or −1
	signed, mate       bool
	rest               []byte // the text after it
}

// cutNumber reads digits with an optional fraction.
func cutNumber(text []byte) (n number, ok bool) {
	const huge = 100_000 // beyond any score or time, and small enough for 32 bits
	i := 0
	for ; i < len(text) && text[i]-'0' < 10; i++ {
		n.whole = min(10*n.whole+int(text[i]-'0'), huge)
	}
	ok = i > 0
	if i+1 < len(text) && text[i] == '.' && text[i+1]-'0' < 10 {
		unit := 100
		for i++; i < len(text) && text[i]-'0' < 10; i++ {
			n.thousandths += unit * int(text[i]-'0')
			unit /= 10
			n.decimals++
		}
	}
	n.rest = text[i:]
	return n, ok || n.decimals > 0
}

// cutScore reads a number after a sign and a mark for mate, in either order.
func cutScore(text []byte) (n number, ok bool) {
	sign, signed, mate := 1, false, false
	for ; len(text) > 0; text = text[1:] {
		if c := text[0]; (c == '-' || c == '+') && !signed {
			signed = true
			if c == '-' {
				sign = -1
			}
		} else if (c == '#' || c == 'M') && !mate {
			mate = true
		} else {
			break
		}
	}
	n, ok = cutNumber(text)
	n.sign, n.signed, n.mate = sign, signed, mate
	return n, ok
}

// cutLooseScore is cutScore that also takes a decimal comma and a typographic minus.
func cutLooseScore(text []byte) (n number, ok bool) {
	for _, minus := range [...]string{"−", "–"} {
		if hasPrefix(text, minus) {
			n, ok = cutLooseScore(text[len(minus):min(len(text), longestScore)])
			n.sign, n.signed = -1, true
			n.rest = text[min(len(text), longestScore)-len(n.rest):]
			return n, ok
		}
	}
	n, ok = cutScore(text)
	if ok && !n.mate && n.decimals == 0 && hasPrefix(n.rest, ",") {
		// Only two digits are taken for a fraction: "1,500" is a thousand, and "31,14,9" a list.
		if cents, _ := cutNumber(n.rest[1:]); len(n.rest)-len(cents.rest) == len(",00") && cents.decimals == 0 && n.whole < 100 && !hasPrefix(cents.rest, ",") {
			n.thousandths, n.decimals, n.rest = 10*cents.whole, 2, cents.rest
		}
	}
	return n, ok
}

const longestScore = 24 // bytes

func (n *number) mateIn(moves int) board.Score {
	return board.Score(-n.sign) * board.MateIn(-moves)
}
