package columns

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/pgn"
	"github.com/chessmill/chessmill/pgn/pgntext"
)

// plainResult reads the forms that name the winner, and so need no point of view.
func plainResult(text string) board.Result {
	if result := pgntext.ParseResult([]byte(text)); result != board.NoResult || text == "" || text[0] <= '9' && text != "50move" {
		return result
	}
	return resultWords[wordOf(text)]
}

func wordOf(text string) string { return cmp.Or(plainName(text[:min(len(text), 30)]), text) }

var resultWords = func() map[string]board.Result {
	words := map[string]board.Result{"b": board.BlackWins}
	for _, verb := range []string{"", "win", "wins", "won"} {
		words["white"+verb], words["black"+verb] = board.WhiteWins, board.BlackWins
	}
	for word := range strings.FieldsSeq("draw drawn d = tie remis agreed repetition stalemate 50move insufficient timevsinsufficient") {
		words[word] = board.Draw
	}
	return words
}()

func isPlainResult(text string) bool { return plainResult(text) != board.NoResult }

// winOrLoss has the words that need a point of view, with their points.
var winOrLoss = map[string]float64{
	"win": 1, "won": 1, "w": 1, "loss": 0, "lose": 0, "lost": 0, "l": 0,
	"checkmated": 0, "resigned": 0, "timeout": 0, "abandoned": 0, // Chess.com's
}

func isWinOrLoss(text string) bool {
	_, ok := winOrLoss[strings.ToLower(text)]
	return ok
}

// isResultWord reports whether a cell is a result, and no bare number.
func isResultWord(text string) bool { return isPlainResult(text) || isWinOrLoss(text) }

// IsLabel reports whether a word after a FEN is a score, a result or a move.
func IsLabel(word string) bool {
	return isResultWord(word) || isScore(word) || wholeMove.MatchString(word)
}

var wholeMove = regexp.MustCompile(`^([KQRBN]?[a-h]?[1-8]?x?[a-h][1-8]=?[QRBNqrbn]?|O-O|O-O-O)[+#]?$`)

// isResult is for a column that no name shows to hold results.
func isResult(text string) bool {
	n, ok := parseNumber(text)
	return isResultWord(text) || ok && (n == -1 || n >= 0 && n <= 1)
}

// toPoints puts a number on the scale from 0 to 1, and reports whether it fits.
func toPoints(n float64, scale string) (points float64, ok bool) {
	switch scale {
	case formats.Signed:
		return (n + 1) / 2, n >= -1 && n <= 1
	case formats.Classes:
		return n / 2, n == 0 || n == 1 || n == 2
	}
	return n, n >= 0 && n <= 1
}

// parseResult returns White's points, or NaN.
func (m *Mapping) parseResult(c cell, turn board.Color) (float32, *pgn.Fault) {
	none := formats.ValueOf(board.NoResult)
	if result := plainResult(c.text); result != board.NoResult {
		return formats.ValueOf(result), nil
	} else if m.wIsWhite && strings.EqualFold(c.text, "w") {
		return 1, nil
	}
	n, isNumber := parseNumber(c.text)
	points, fits := toPoints(n, m.opts.ResultScale)
	if !isNumber {
		points, fits = winOrLoss[strings.ToLower(c.text)]
	}
	switch {
	case !fits && c.comment && !isResult(c.text):
		return none, nil
	case !fits:
		return none, m.misfit(c, n, isNumber)
	case !isNumber && m.given.ResultView == "":
		return none, faultf(contradiction, "%s says %.30q, but not for whom; give --result-view white or --result-view mover", c.column, c.text)
	case m.opts.ResultView == formats.Mover && turn == board.Black:
		points = 1 - points
	}
	return float32(points), nil
}

// misfit tells one bad cell from one that shows the rows before it to be misread.
func (m *Mapping) misfit(c cell, n float64, isNumber bool) *pgn.Fault {
	for _, scale := range []string{formats.Points, formats.Signed, formats.Classes} {
		if _, fits := toPoints(n, scale); fits && isNumber && m.given.ResultScale == "" {
			return faultf(contradiction, "%s was read with --result-scale %s by its first rows, but here it is %s; give --result-scale %s%s",
				c.column, m.opts.ResultScale, c.text, scale, c.orAsScores())
		}
	}
	if c.guessed && isScore(c.text) {
		return faultf(contradiction, "%s was taken for results by its first rows, but here it is %.30q; give %s", c.column, c.text, c.flag(evalRole))
	}
	return faultf(pgn.Unreadable, "%.30q is not a result", c.text)
}

func (c *column) orAsScores() string {
	if !c.guessed {
		return ""
	}
	return ", or " + c.flag(evalRole) + " if these are scores"
}
