package collections

import (
	"bytes"
	"iter"
)

// nesting follows comments and variations from one line of movetext to the next.
type nesting struct {
	inComment bool
	depth     int // of variations
}

var endsToken = [256]bool{' ': true, '\t': true, '{': true, '}': true, '(': true, ')': true, ';': true}

// tokens yields the words of a line that stand outside comments.
func (n *nesting) tokens(line []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for i := 0; i < len(line); i++ {
			if n.inComment {
				length := bytes.IndexByte(line[i:], '}')
				if length < 0 {
					return
				}
				i, n.inComment = i+length, false
				continue
			}
			switch b := line[i]; {
			case !endsToken[b]:
				start := i
				for i+1 < len(line) && !endsToken[line[i+1]] {
					i++
				}
				if !yield(line[start : i+1]) {
					return
				}
			case b == ';':
				return
			case b == '{':
				n.inComment = true
			case b == '(':
				n.depth++
			case b == ')':
				n.depth = max(n.depth-1, 0)
			}
		}
	}
}

// gameEnding finds out whether movetext has come to its result.
type gameEnding struct {
	nesting
	linesRead int
	inMain    bool // the main line had a result
	last      bool // the last token was a result, perhaps in a variation left open
}

// reached reports whether the movetext has come to its result. It is given all lines
// so far, and reads only the new ones.
func (e *gameEnding) reached(moves [][]byte) bool {
	for _, line := range moves[e.linesRead:] {
		for token := range e.tokens(line) {
			switch string(token) {
			case "1-0", "0-1", "1/2-1/2", "*":
				e.last, e.inMain = true, e.inMain || e.depth == 0
			default:
				e.last = false
			}
		}
	}
	e.linesRead = len(moves)
	return !e.inComment && (e.inMain || e.last)
}

// appendMainLine appends the moves of the main line in lower case, each after
// a space.
func appendMainLine(dst []byte, moves [][]byte) []byte {
	var n nesting
	for _, line := range moves {
		for token := range n.tokens(line) {
			if n.depth == 0 {
				dst = appendMoveWords(dst, token)
			}
		}
	}
	return dst
}

// appendMoveWords appends the moves in a token such as "12.Qxh7+!".
func appendMoveWords(dst, token []byte) []byte {
	inWord := false
	for _, b := range token {
		switch {
		case isLetter(b) && !inWord:
			dst, inWord = append(dst, ' ', lower(b)), true
		case !inWord:
		case isLetter(b), isDigit(b), b == '-', b == '=':
			dst = append(dst, lower(b))
		case b == '+', b == '#':
			dst, inWord = append(dst, b), false
		default:
			inWord = false
		}
	}
	return dst
}

// caseBit is set in a lower-case ASCII letter and clear in its capital.
const caseBit = 0x20

func isLetter(b byte) bool { return (b|caseBit)-'a' < 26 }
func isDigit(b byte) bool  { return b-'0' < 10 }

func lower(b byte) byte {
	if b-'A' < 26 {
		return b | caseBit
	}
	return b
}
