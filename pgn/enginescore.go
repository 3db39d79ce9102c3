package pgn

import (
	"bytes"

	"github.com/chessmill/chessmill/board"
)

// readEngineScore reads what programs that run engine matches write, and reports
// whether the comment is of that kind.
func (r *commentReader) readEngineScore(text []byte) bool {
	score, arena := text, hasPrefix(text, "(")
	if arena {
		score = trimLeft(text[bytes.IndexByte(text, ')')+1:])
	}
	var n number
	ok := n.readLooseScore(score)
	rest, hasDepth := cutDepth(n.rest)
	// Prose has such numbers as 1/2 and 1.5/2 too.
	certain := n.mate || n.decimals >= 2 || n.decimals == 1 && n.signed
	if ok && hasDepth && (certain || len(rest) == 0 || rest[0] == ',' || isDigit(rest[0])) {
		var time number
		time.readDigits(rest)
		milliseconds := hasPrefix(time.rest, "ms")
		t := r.add(withDepth, &n, board.Score(n.sign*(min(n.whole, 9999)+1))) // see countMates
		t.arena = t.arena || arena
		// c-chess-cli writes no plus, and nothing after the depth but milliseconds.
		t.inPlies = t.inPlies || n.decimals > 0 || n.signed && n.sign > 0 || len(rest) > 0 && rest[0] != ',' && !milliseconds
		t.certain = t.certain || certain
		t.timed = t.timed || milliseconds || hasPrefix(time.rest, "s")
		return true
	}
	if i := bytes.Index(text, []byte("wv=")); i == 0 || i > 0 && text[i-1] <= ',' {
		if n.readScore(text[i+len("wv="):]) {
			t := r.add(whiteValue, &n, n.engineMate(false, false))
			t.certain, t.decimals = true, true
			return true
		}
	}
	return false
}

// cutDepth reads "/14" or " 14/21".
func cutDepth(text []byte) (rest []byte, ok bool) {
	if hasPrefix(text, " ") {
		var depth number
		ok := depth.readDigits(text[1:])
		if !ok {
			return nil, false
		}
		text = depth.rest
	}
	if !hasPrefix(text, "/") {
		return nil, false
	}
	var depth number
	ok = depth.readDigits(text[1:])
	return trimLeft(depth.rest), ok
}

// countMates turns the mates of a game's engines into scores, once all its comments have
// shown how they count. Until then each is its number plus one, with its sign.
func (s *series) countMates() {
	for i, w := range s.scores {
		if w.mate {
			n := number{whole: int(max(w.value, -w.value)) - 1, sign: int(max(-1, min(w.value, 1))), mate: true}
			s.scores[i].value = int32(n.engineMate(s.arena, !s.inPlies))
		}
	}
}

// engineMate returns the mate in the position after the move. The engine counted it
// from before the move, in moves or in half-moves.
func (n *number) engineMate(arena, inMoves bool) board.Score {
	switch {
	case !n.mate:
		return 0
	case !arena && !inMoves:
		return n.mateIn(n.whole / 2)
	case n.sign < 0:
		return n.mateIn(max(n.whole, 1)) // Arena's -M0 stands a move before the mate
	case arena:
		return n.mateIn(n.whole) // Arena's +M0 stands on the mate
	}
	return n.mateIn(max(n.whole-1, 0))
}
