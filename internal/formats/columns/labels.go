package columns

import (
	"math"
	"strconv"
	"strings"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/pgn"
)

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
func (m *Mapping) mayPartThousands(text string) bool {
	mark := len(text) - len(",234")
	return mark > 0 && (text[mark] == ',' || text[mark] == '.' && m.decimalComma) &&
		strings.Trim(text[:mark], "+-0") != ""
}

// A score is as the file writes it.
type score struct {
	value                  float64 // without its sign
	negative, signed, mate bool
}

// parseScore reads "+36", "-0.5", "cp 36", "36cp", "#+5", "-M5" or "mate -5".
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
	s.value, ok = parseNumber(strings.TrimRight(strings.TrimSuffix(text, "cp"), " "))
	return s, ok && s.value >= 0
}

func isScore(text string) bool {
	_, ok := parseScore(text)
	return ok
}

func (d *Decoder) setScore(c cell) *pgn.Fault {
	s, ok := parseScore(c.text)
	inCentipawns := d.opts.ScoreUnit == formats.Centipawns
	switch {
	case !ok && c.guessed && isPlainResult(c.text):
		return faultf(contradiction, "%s was taken for scores by its first rows, but here it is %.30q; give %s", c.column, c.text, c.flag(resultRole))
	case !ok:
		return faultf(pgn.Unreadable, "%.30q is not a score", c.text)
	case inCentipawns && d.mayPartThousands(c.text):
		return faultf(pgn.Unreadable, "the score %.30q is ambiguous; save it without a thousands separator, or give --score-unit pawns", c.text)
	}
	if flag := strings.ToLower(d.text(isMateRole)); flag == "mate" || flag == "true" || flag == "1" {
		s.mate = true
	} else if inCentipawns {
		s.findMate()
	}
	r := &d.record
	if _, mate := r.Eval.MateMoves(); !mate { // a column for mates outranks this one
		r.Eval = d.forWhite(s, r.Position.Turn(), s.mate && r.Position.InCheck())
		r.Fractional = !s.mate && s.value != math.Round(s.value)
	}
	return nil
}

// findMate knows two ways to write a mate as centipawns: the EPD standard's 32767
// less the half-moves, and our own 32000 less the moves.
func (s *score) findMate() {
	const standardMate = 32767
	switch size := int(min(s.value, standardMate+1)); {
	case s.mate || size <= int(board.MaxCentipawns) || size > standardMate:
	case size > int(board.Mate):
		s.mate, s.signed, s.value = true, true, float64((standardMate-size+1)/2)
	default:
		s.mate, s.signed, s.value = true, true, float64(int(board.Mate)-size)
	}
}

// setMate reads a column of moves to mate, in which 0 may also mean none.
func (d *Decoder) setMate(text string) *pgn.Fault {
	s, ok := parseScore(text)
	if !ok {
		return faultf(pgn.Unreadable, "%.30q is not a number of moves to mate", text)
	}
	if p := &d.record.Position; s.value != 0 || p.InCheck() && !p.HasLegalMove() {
		s.mate = true
		d.record.Eval = d.forWhite(s, p.Turn(), p.InCheck())
	}
	return nil
}

func (m *Mapping) forWhite(s score, turn board.Color, inCheck bool) board.Score {
	if !s.mate {
		s.value *= 100 / m.unitsInPawn
	}
	size := int(math.Round(min(s.value, math.MaxInt16)))
	value := board.Centipawns(size)
	switch {
	case s.mate && size == 0 && (!s.signed || inCheck):
		return (-board.Mate).For(turn) // whatever the sign: the side to move is mated
	case s.mate:
		value = -board.MateIn(-size)
	}
	if s.negative {
		value = -value
	}
	if m.forLastMover {
		return value.For(turn.Other())
	} else if m.opts.ScoreView == formats.Mover {
		return value.For(turn)
	}
	return value
}
