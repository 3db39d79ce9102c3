package positions

import (
	"cmp"
	"errors"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/pgntext"
	"github.com/chessmill/chessmill/pgn"
)

func (r *reader) setPosition(fen string) *pgn.Fault {
	var err error
	if r.record.Position, err = board.ParseFEN(fen); err != nil {
		return faultf(pgn.BadPosition, "%v", err)
	}
	return nil
}

// isMissing knows the ways in which programs write an empty cell.
func isMissing(text string) bool {
	if len(text) > len("(none)") {
		return false
	}
	switch strings.ToLower(text) {
	case "", "-", "?", "*", "na", "n/a", "#n/a", "<na>", "nan", "null", `\n`, "none", "(none)":
		return true
	}
	return false
}

// parseNumber also takes a decimal comma.
func parseNumber(text string) (float64, bool) {
	n, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	return n, err == nil && !math.IsNaN(n) && !math.IsInf(n, 0)
}

// mayPartThousands reports whether a number looks like "1,234", or like "1.234"
// in a file with semicolons, as spreadsheets write where the comma is decimal.
func (f *layout) mayPartThousands(text string) bool {
	mark := len(text) - len(",234")
	return mark > 0 && (text[mark] == ',' || text[mark] == '.' && f.separator == ';') &&
		strings.Trim(text[:mark], "+-0") != ""
}

// A score is as the file writes it.
type score struct {
	value                  float64 // without its sign
	negative, signed, mate bool
}

// parseScore reads "+36", "-0.5", "cp 36", "#+5", "-M5" or "mate -5".
func parseScore(text string) (s score, ok bool) {
	cutSign := func() {
		if text != "" && (text[0] == '+' || text[0] == '-') && !s.signed {
			text, s.signed, s.negative = text[1:], true, text[0] == '-'
		}
	}
	cutSign()
	for _, word := range []string{"cp", "mate in", "mate", "m", "#"} {
		if len(text) > len(word) && text[0] != '0' && strings.EqualFold(text[:len(word)], word) {
			text, s.mate = strings.TrimSpace(text[len(word):]), word != "cp"
			cutSign()
			break
		}
	}
	s.value, ok = parseNumber(text)
	return s, ok && s.value >= 0
}

func (r *reader) setScore(text string) *pgn.Fault {
	s, ok := parseScore(text)
	if !ok {
		return faultf(pgn.Unreadable, "%.30q is not a score", text)
	}
	if r.opts.ScoreUnit == formats.Centipawns && r.mayPartThousands(text) {
		return faultf(pgn.Unreadable, "the score %.30q is ambiguous; save it without a thousands separator, or give --score-unit pawns", text)
	}
	if _, mate := r.record.Eval.MateMoves(); !mate { // a column for mates outranks this one
		r.record.Eval = r.forWhite(s)
		r.record.Fractional = !s.mate && s.value != math.Round(s.value) && r.opts.ScoreUnit == formats.Centipawns
	}
	return nil
}

// setMate reads a column of moves to mate, in which 0 may also mean none.
func (r *reader) setMate(text string) *pgn.Fault {
	s, ok := parseScore(text)
	if !ok {
		return faultf(pgn.Unreadable, "%.30q is not a number of moves to mate", text)
	}
	if p := &r.record.Position; s.value != 0 || p.InCheck() && !p.HasLegalMove() {
		s.mate = true
		r.record.Eval = r.forWhite(s)
	}
	return nil
}

func (r *reader) forWhite(s score) board.Score {
	turn := r.record.Position.Turn()
	if r.opts.ScoreUnit == formats.Pawns && !s.mate {
		s.value *= 100
	}
	size := int(math.Round(min(s.value, math.MaxInt16)))
	value := board.Centipawns(size)
	switch {
	case s.mate && size == 0 && (!s.signed || r.record.Position.InCheck()):
		return (-board.Mate).For(turn) // whatever the sign: the side to move is mated
	case s.mate:
		value = -board.MateIn(-size)
	}
	if s.negative {
		value = -value
	}
	if r.opts.ScoreView == formats.Mover {
		return value.For(turn)
	}
	return value
}

// plainResult reads the forms that name the winner, and so need no point of view.
func plainResult(text string) board.Result {
	switch strings.ToLower(text) {
	case "white", "white wins":
		return board.WhiteWins
	case "black", "black wins":
		return board.BlackWins
	case "draw", "d", "=":
		return board.Draw
	}
	return pgntext.ParseResult([]byte(text))
}

func isPlainResult(text string) bool { return plainResult(text) != board.NoResult }

func (r *reader) setResult(text string) *pgn.Fault {
	values := [...]float32{board.WhiteWins: 1, board.Draw: 0.5, board.BlackWins: 0}
	if result := plainResult(text); result != board.NoResult {
		r.record.Result, r.record.Value = result, values[result]
		return nil
	}
	n, ok := parseNumber(text)
	if r.opts.ResultScale == formats.Signed {
		n = (n + 1) / 2
	}
	switch {
	case ok && n == -1 && r.opts.ResultScale == formats.Points:
		return faultf(pgn.Unreadable, "the result is -1; if this file writes a draw as 0, give --result-scale signed")
	case !ok || n < 0 || n > 1:
		return faultf(pgn.Unreadable, "%.30q is not a result", text)
	case r.opts.ResultView == formats.Mover && r.record.Position.Turn() == board.Black:
		n = 1 - n
	}
	r.record.Value = float32(n)
	for result := board.WhiteWins; result <= board.Draw; result++ {
		if values[result] == r.record.Value {
			r.record.Result = result
		}
	}
	return nil
}

func (r *reader) setRating(text string) *pgn.Fault {
	digits := strings.Map(func(c rune) rune {
		if c == ',' || c == '.' || unicode.IsSpace(c) { // between thousands
			return -1
		}
		return c
	}, strings.TrimSuffix(strings.TrimSuffix(text, ".0"), ",0"))
	rating, err := strconv.Atoi(digits)
	if err != nil || rating < 0 || rating > 9999 {
		return faultf(pgn.Unreadable, "%.30q is not a rating", text)
	}
	r.record.Rating = rating
	return nil
}

// firstMove reads the first of one or more moves, in SAN or UCI.
func firstMove(position *board.Position, text string) (board.Move, *pgn.Fault) {
	if end := strings.IndexAny(text, " \t,"); end >= 0 {
		text = text[:end]
	}
	switch m, err := position.ParseSAN([]byte(text)); {
	case err == nil, isMissing(text), pgntext.IsNullMove([]byte(text)):
		return m, nil
	case errors.Is(err, board.ErrIllegalMove):
		return m, faultf(pgn.IllegalMove, "illegal move %.30s", text)
	case errors.Is(err, board.ErrAmbiguousMove):
		return m, faultf(pgn.AmbiguousMove, "ambiguous move %.30s", text)
	}
	return board.NoMove, faultf(pgn.Unreadable, "%.30q is not a move", text)
}

// setPuzzle takes the moves of a Lichess puzzle, of which the first is the opponent's.
func (r *reader) setPuzzle(moves string) *pgn.Fault {
	position, first := r.record.Position, true
	for text := range strings.FieldsSeq(moves) {
		m, fault := firstMove(&position, text)
		if m == board.NoMove {
			return cmp.Or(fault, faultf(pgn.NullMove, "null move %s in a puzzle", text))
		}
		position.Play(m)
		if first {
			r.record.Position, first = position, false
		} else {
			r.record.Solution = append(r.record.Solution, m)
			r.record.Best = r.record.Solution[0]
		}
	}
	return nil
}
