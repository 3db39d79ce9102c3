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
	if i < len(text) && text[i] == '.' {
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

func (n *number) pawns() board.Score {
	return board.Centipawns(n.sign * (100*n.whole + (n.thousandths+5)/10))
}

func (n *number) mateIn(moves int) board.Score {
	return board.Score(-n.sign) * board.MateIn(-moves)
}
