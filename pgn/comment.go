package pgn

import (
	"bytes"
	"strings"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/pgn/pgntext"
)

// readComments sets Evals and Clocks. If a move has several scores or clocks, the
// first counts. It reports whether the engines' scores turned out to be for White
// rather than for the mover.
func (g *Game) readComments(text []byte, comments []pgntext.Comment) (forWhite bool) {
	if len(comments) == 0 {
		return false
	}
	r := commentReader{game: g}
	r.readAll(text, comments)
	if 2*r.wholeScores > len(comments) && r.wholeScores > 1 {
		// A single comment such as 1/2 is prose. It is a score only if most of the game's
		// comments have that form.
		g.Evals, r.takeWhole = g.Evals[:0], true
		r.readAll(text, comments)
	}
	switch {
	case r.sawWholeWithDepth && !r.sawDecimals:
		// ChessBase and ChessGUI write [%eval 31,14], in centipawns.
		g.Evals, r.centipawns = g.Evals[:0], true
		r.readAll(text, comments)
		if g.scoresFavourTheMover() {
			g.negateBlacksScores()
		}
	case r.sawEngine && !r.sawEval && clearlyDisagree(g.Evals):
		g.negateBlacksScores()
		forWhite = true
	}
	r.readProfile()
	return forWhite
}

func (g *Game) negateBlacksScores() {
	for i := range g.Evals {
		g.Evals[i] = g.Evals[i].For(g.mover(i))
	}
}

func (g *Game) mover(i int) board.Color { return g.Start.Turn() ^ board.Color(i&1) }

// scoresFavourTheMover tells ChessGUI's scores, which are the mover's, from
// ChessBase's, which are White's. Nothing in the comments says which. But a
// score for White seldom changes sign from one half-move to the next.
func (g *Game) scoresFavourTheMover() bool {
	if strings.HasPrefix(g.Tag("Site"), "ChessGUI") {
		return true
	}
	const decisive = 500
	agreement := 0
	for i := 1; i < len(g.Evals); i++ {
		if a, b := g.Evals[i-1], g.Evals[i]; a != board.NoScore && b != board.NoScore {
			agreement += int(max(-decisive, min(a, decisive))) * int(max(-decisive, min(b, decisive)))
		}
	}
	return agreement < 0
}

type commentReader struct {
	game       *Game
	move       int  // the index of the move that the comment follows
	centipawns bool // the unit of %eval

	takeWhole bool // engines' scores in centipawns count

	sawDecimals, sawWholeWithDepth bool
	sawEval, sawEngine             bool
	wholeScores                    int
	profile                        []byte // what follows %evp
}

func (r *commentReader) readAll(text []byte, comments []pgntext.Comment) {
	for _, c := range comments {
		r.move = int(c.Words) - 1
		comment := text[c.Start:c.End]
		if !r.readCommands(comment) {
			r.readEngineScore(comment)
		}
	}
}

func (r *commentReader) readEngineScore(comment []byte) {
	n, form := cutEngineScore(comment)
	if form == whole && !n.mate && !r.takeWhole {
		r.wholeScores++
	} else if form == forWhite {
		r.setEval(n.fromEngine(form))
	} else if form != noForm {
		r.sawEngine = true
		r.setEval(n.fromEngine(form).For(r.game.mover(r.move)))
	}
}

// readProfile takes ChessBase's [%evp first,last,...]: centipawns for White after
// each number of half-moves from first to last, with 32767 for none.
func (r *commentReader) readProfile() {
	const none = 32767
	first, ok := cutNumber(trimLeft(r.profile))
	for field, rest := 1, first.rest; ok && hasPrefix(trimLeft(rest), ","); field++ {
		var n number
		n, ok = cutScore(trimLeft(trimLeft(rest)[1:]))
		rest, r.move = n.rest, first.whole+field-3
		if ok && field > 1 && n.whole != none {
			r.setEval(board.Centipawns(n.sign * n.whole))
		}
	}
}

// readCommands takes [%eval ...] and [%clk ...], and reports whether it found a score.
func (r *commentReader) readCommands(text []byte) (scored bool) {
	for {
		i := bytes.IndexByte(text, '%')
		if i < 0 {
			return scored
		}
		text = text[i+1:]
		switch {
		case hasPrefix(text, "clk"):
			text = trimLeft(text[len("clk"):])
			r.setClock(parseClock(text))
		case hasPrefix(text, "eval"):
			score := r.parseEval(trimLeft(text[len("eval"):]))
			r.setEval(score)
			scored = scored || score != board.NoScore
			r.sawEval = r.sawEval || scored
		case hasPrefix(text, "evp"):
			r.profile = text[len("evp"):]
		}
	}
}

func (r *commentReader) setEval(score board.Score) {
	if g := r.game; score != board.NoScore && r.move >= 0 && r.move < len(g.Moves) {
		g.Evals = setFirst(g.Evals, len(g.Moves), r.move, score, board.NoScore)
	}
}

func (r *commentReader) setClock(seconds float32) {
	if g := r.game; seconds != NoClock && r.move >= 0 {
		g.Clocks = setFirst(g.Clocks, len(g.Moves), r.move, seconds, NoClock)
	}
}

// setFirst sets a value unless it is set already. It first pads values to the given
// length with none, the mark for a missing value.
func setFirst[T comparable](values []T, length, i int, value, none T) []T {
	for len(values) < length {
		values = append(values, none)
	}
	if values[i] == none {
		values[i] = value
	}
	return values
}

// parseEval reads "0.17", "-1.5,23", "#-3" or "-#3".
func (r *commentReader) parseEval(text []byte) board.Score {
	n, ok := cutScore(text)
	switch {
	case !ok:
		return board.NoScore
	case n.mate && n.whole == 0 && !n.signed:
		return board.Mate.For(r.game.mover(r.move))
	case n.mate:
		r.sawWholeWithDepth = r.sawWholeWithDepth || hasPrefix(text, "-#")
		return n.mateIn(n.whole)
	}
	r.sawDecimals = r.sawDecimals || n.decimals > 0
	r.sawWholeWithDepth = r.sawWholeWithDepth || n.decimals == 0 && hasPrefix(n.rest, ",")
	if r.centipawns {
		return board.Centipawns(n.sign * n.whole)
	}
	return n.pawns()
}

// parseClock reads "1:29:08", "0:02:59.9" or "2:59".
func parseClock(text []byte) float32 {
	seconds := 0
	for range 3 {
		n, ok := cutNumber(text)
		if !ok {
			break
		}
		seconds = 60*seconds + n.whole
		if !hasPrefix(n.rest, ":") {
			return float32(float64(seconds) + float64(n.thousandths)/1000)
		}
		text = n.rest[1:]
	}
	return NoClock
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

func trimLeft(text []byte) []byte {
	for len(text) > 0 && text[0] <= ' ' {
		text = text[1:]
	}
	return text
}
