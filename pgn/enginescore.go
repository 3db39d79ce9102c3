package pgn

import (
	"bytes"

	"github.com/chessmill/chessmill/board"
)

// An engineForm is a way in which programs that run engine matches write a score.
type engineForm uint8

const (
	noForm   engineForm = iota
	inPawns             // +0.31/14 0.5s (cutechess, fastchess) or +0.31 14/21 60 9000 (OpenBench)
	arena               // (Nf3 Nf6) +0.31/14 5
	whole               // 31/14 40ms (c-chess-cli), in centipawns
	forWhite            // d=14, wv=0.31, ... (TCEC)
)

// cutEngineScore finds the score in a comment. It is for the mover in every form but
// forWhite.
func cutEngineScore(text []byte) (number, engineForm) {
	text = trimLeft(text)
	score, form := text, inPawns
	if hasPrefix(text, "(") {
		score, form = trimLeft(text[bytes.IndexByte(text, ')')+1:]), arena
	}
	n, ok := cutScore(score)
	afterDepth, hasDepth := cutDepth(n.rest)
	switch {
	case !ok || !hasDepth:
	case form == inPawns && n.decimals == 0 && (!n.mate || !n.signed || n.sign < 0):
		if len(afterDepth) == 0 || isMilliseconds(afterDepth) {
			return n, whole
		} else if n.mate {
			return n, form
		}
	case n.mate || n.decimals >= 2: // which sets a score apart from prose such as "1.5/2"
		return n, form
	}
	if i := bytes.Index(text, []byte("wv=")); i == 0 || i > 0 && text[i-1] <= ',' {
		if n, ok := cutScore(text[i+len("wv="):]); ok {
			return n, forWhite
		}
	}
	return number{}, noForm
}

// cutDepth reads "/14" or " 14/21".
func cutDepth(text []byte) (rest []byte, ok bool) {
	if hasPrefix(text, " ") {
		depth, ok := cutNumber(text[1:])
		if !ok {
			return nil, false
		}
		text = depth.rest
	}
	if !hasPrefix(text, "/") {
		return nil, false
	}
	depth, ok := cutNumber(text[1:])
	return trimLeft(depth.rest), ok
}

func isMilliseconds(text []byte) bool {
	n, ok := cutNumber(text)
	return ok && hasPrefix(n.rest, "ms")
}

// fromEngine returns the score of the position after the move. The engine counted
// its mate from before it.
func (n *number) fromEngine(form engineForm) board.Score {
	switch {
	case !n.mate && form == whole:
		return board.Centipawns(n.sign * n.whole)
	case !n.mate:
		return n.pawns()
	case form == inPawns || form == forWhite: // in half-moves
		return n.mateIn(n.whole / 2)
	case n.sign < 0:
		return n.mateIn(max(n.whole, 1)) // Arena's -M0 stands a move before the mate
	case form == whole:
		return n.mateIn(max(n.whole-1, 0))
	}
	return n.mateIn(n.whole) // Arena's +M0 stands on the mate
}

// clearlyDisagree reports whether the two sides' scores mostly contradict each other
// where both are large. Two engines rarely do, so such scores were written for White
// and not for the mover.
func clearlyDisagree(evals []board.Score) bool {
	const large, fewest = 200, 3
	opposed, agreed := 0, 0
	for i := 1; i < len(evals); i++ {
		a, b := evals[i-1], evals[i]
		switch {
		case a == board.NoScore || b == board.NoScore || max(a, -a) < large || max(b, -b) < large:
		case a > 0 == (b > 0):
			agreed++
		default:
			opposed++
		}
	}
	return opposed >= fewest && opposed > 4*agreed
}
