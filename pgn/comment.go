package pgn

import (
	"bytes"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/pgn/pgntext"
)

// A form is a way to write a score in a comment. Of several on one move, the first
// in this list counts.
type form uint8

const (
	evalCommand form = iota // [%eval 0.31], [%eval 31,14]
	whiteValue              // d=14, wv=0.31
	withDepth               // +0.31/14 0.5s, (Nf3) +0.31/14 5, 31/14 40ms, +0.31 14/21 60 9000
	profile                 // [%evp 0,2,20,31,25]
	named                   // ev=0.31, score cp 31, [%ce 31]
	bare                    // +0.31
	unknown                 // a number that may be a score, read only on request
	aside                   // a percentage or the two ends of an arrow, never read
	forms
)

// A written is a score as a comment gives it, before its view and unit are known.
type written struct {
	move  int32 // the index of the move that it follows
	value int32 // in thousandths of its unit, or a board.Score if it is a mate
	mate  bool
}

// A series is the scores that one game has in one form.
type series struct {
	scores []written
	traits
	example []byte // the first comment
}

// traits are what the notation of a series shows; each holds if any score has it.
type traits struct {
	certain   bool // it cannot be anything but a score, even if it stands alone
	plausible bool // it is not just a whole number in prose
	decimals  bool
	signed    bool
	arena     bool // moves in brackets come before it
	inPlies   bool // it is from a program that counts mates in half-moves
	depth     bool // a depth follows it
	timed     bool // a time with its unit follows it, as cutechess and its kin write
}

// A commentReader sets a game's clocks, and collects its scores as they are written.
type commentReader struct {
	game    *Game
	key     string // the word that the user says scores follow, or ""
	inPawns bool   // the user says so
	series  [forms]series
	found   bool // any series has a score
	move    int  // the index of the move that the comment follows
	comment []byte
}

func (r *commentReader) read(g *Game, text []byte, comments []pgntext.Comment) {
	if r.found {
		for i := range r.series {
			r.series[i] = series{scores: r.series[i].scores[:0]}
		}
	}
	r.game, r.found = g, false
	for _, c := range comments {
		r.move, r.comment = int(c.Words)-1, text[c.Start:c.End]
		if seconds, ok := pgntext.Clock(r.comment); ok {
			r.setClock(float32(seconds))
		} else if rest := r.readUsualCommands(r.comment); len(rest) > 0 {
			r.readAnything(rest)
		}
	}
	r.series[withDepth].countMates()
}

// readUsualCommands is the fast path. It reads the [%clk] and [%eval] that a comment
// begins with, and returns what follows them.
func (r *commentReader) readUsualCommands(text []byte) []byte {
	for text = trimLeft(text); len(text) > 0; {
		var rest []byte
		if hasPrefix(text, "[%clk ") {
			rest = r.readClock(text[len("[%clk "):])
		} else if hasPrefix(text, "[%eval ") {
			rest = r.readEval(text[len("[%eval "):])
		}
		if !hasPrefix(rest, "]") {
			break
		}
		text = trimLeft(rest[1:])
	}
	return text
}

func (r *commentReader) readAnything(text []byte) {
	for rest := text; ; {
		i := bytes.IndexByte(rest, '%')
		if i < 0 {
			break
		}
		switch rest = rest[i+1:]; {
		case hasPrefix(rest, "clk"):
			r.readClock(trimLeft(rest[len("clk"):]))
		case hasPrefix(rest, "eval"):
			r.readEval(trimLeft(rest[len("eval"):]))
		case hasPrefix(rest, "evp"):
			r.readProfile(trimLeft(rest[len("evp"):]))
		}
	}
	if r.move >= 0 && !r.has(evalCommand) && !r.readEngineScore(text) {
		r.readNumbers(text)
	}
}

// has reports whether the current move has a score in a form.
func (r *commentReader) has(f form) bool {
	scores := r.series[f].scores
	return len(scores) > 0 && int(scores[len(scores)-1].move) >= r.move
}

// add notes a score of the current move, unless that has one in this form. mate is
// the score if n is a mate.
func (r *commentReader) add(f form, n *number, mate board.Score) *traits {
	s := &r.series[f]
	if r.move < 0 || r.move >= len(r.game.Moves) || r.has(f) {
		return &s.traits
	}
	if len(s.scores) == 0 {
		s.example, r.found = r.comment, true
	}
	score := written{int32(r.move), int32(mate), n.mate}
	if !n.mate {
		score.value = int32(n.sign * (1000*n.whole + n.thousandths))
	}
	s.scores = append(s.scores, score)
	s.decimals, s.signed = s.decimals || n.decimals > 0, s.signed || n.signed
	return &s.traits
}

// readEval reads "0.17", "-1.5,23", "#-3" or "-#3".
func (r *commentReader) readEval(text []byte) (rest []byte) {
	var n number
	if !n.readScore(text) {
		return nil
	}
	if r.inPawns {
		n.readLooseScore(text) // "0,31" is then no 0 at depth 31
	}
	t := r.add(evalCommand, &n, r.plainMate(&n))
	t.certain, t.depth = true, t.depth || hasPrefix(n.rest, ",")
	return n.rest
}

// plainMate takes a mate as counted in moves, from the position after the move. A 0
// without a sign says that the move has mated, whatever the view.
func (r *commentReader) plainMate(n *number) board.Score {
	if !n.mate || n.whole == 0 && !n.signed {
		return 0
	}
	return n.mateIn(n.whole)
}

// readProfile reads ChessBase's "first,last,...": centipawns for White after each
// number of half-moves from first to last, with 32767 for none.
func (r *commentReader) readProfile(text []byte) {
	const none = 32767
	move := r.move
	var first number
	ok := first.readDigits(text)
	for field, rest := 1, first.rest; ok && hasPrefix(trimLeft(rest), ","); field++ {
		var n number
		ok = n.readScore(trimLeft(trimLeft(rest)[1:]))
		rest, r.move = n.rest, first.whole+field-3
		if ok && field > 1 && n.whole != none {
			r.add(profile, &n, r.plainMate(&n)).certain = true
		}
	}
	r.move = move
}

func (r *commentReader) readClock(text []byte) (rest []byte) {
	seconds, rest := parseClock(text)
	if seconds != NoClock {
		r.setClock(seconds)
	}
	return rest
}

func (r *commentReader) setClock(seconds float32) {
	if g := r.game; r.move >= 0 {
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

// parseClock reads "1:29:08", "0:02:59.9" or "2:59".
func parseClock(text []byte) (_ float32, rest []byte) {
	if len(text) > 7 && text[1] == ':' && text[4] == ':' && text[7] == ']' { // the usual h:mm:ss
		h, m1, m2, s1, s2 := text[0]-'0', text[2]-'0', text[3]-'0', text[5]-'0', text[6]-'0'
		if max(h, m1, m2, s1, s2) < 10 {
			return float32(3600*int(h) + 60*int(10*m1+m2) + int(10*s1+s2)), text[7:]
		}
	}
	seconds := 0
	for range 3 {
		var n number
		ok := n.readDigits(text)
		if !ok {
			break
		}
		seconds = 60*seconds + n.whole
		if !hasPrefix(n.rest, ":") {
			return float32(float64(seconds) + float64(n.thousandths)/1000), n.rest
		}
		text = n.rest[1:]
	}
	return NoClock, text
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
