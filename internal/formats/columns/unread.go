package columns

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/chessmill/chessmill/internal/formats"
)

var (
	labelWord  = regexp.MustCompile(`eval|score|^cp|cps?$|centipawn|^mate(in)?$|result|outcome|winner|wdl|value|label|target|winprob|winrate`)
	evalWord   = regexp.MustCompile(`eval|cp|centipawn|^ce$`)
	resultWord = regexp.MustCompile(`result|outcome|winner|wdl`)
	// scoreInText finds a score among other words: "eval=35", "Cp(+35)", "{+0.30/12}".
	scoreInText  = regexp.MustCompile(`(?i)(\b(eval|score|cp|ce|mate)|['"]value)\b['" :=(]+[-+#]*\d|^[{(\[]?([-+]\d+\.\d+|[-+]?[\d.]+(/\d+|[)}%])$)`)
	resultInText = regexp.MustCompile(`(^|[\s:="])(1-0|0-1|1/2-1/2)($|[\s"])`)
)

// mostTags bounds the tags of a position. More columns are the features of a network.
const mostTags = 100

// account goes through the columns that have no role. Each becomes a tag, and one that
// looks like a label is reported too.
func (in inference) account(fen *column) {
	rest := slices.DeleteFunc(slices.Clone(in.columns), func(c *column) bool { return c.role != unread })
	if len(rest) > mostTags && in.Holds != games {
		in.addWarning(fmt.Sprintf("its %d other columns are too many to keep as tags", len(rest)))
	}
	for _, c := range rest {
		rule, known := ruleOf(c)
		if !known && !in.isNoLabel(c, fen) {
			c.watched = in.isEmpty(c)
			playable := fen != nil && !in.Opcodes && in.mostly(c, wholeMove.MatchString) && in.canBePlayed(c, fen)
			if text, stop := in.unreadLabel(c, in.values(c), playable); stop {
				in.doubt = cmp.Or(in.doubt, errors.New(text))
			} else {
				in.addWarning(text)
			}
		}
		nested := in.any(c, isList) && (in.Holds != games || strings.Contains(c.name, "."))
		if rule.name != "" && !nested && (known || in.Holds == games || len(rest) <= mostTags) {
			c.role, c.tag, in.tagged = tagRole, rule, in.tagged || known
		}
	}
}

// isNoLabel knows row numbers, the index that pandas and R write without a name, folders such
// as run=3, and the names of harmless columns.
func (in inference) isNoLabel(c, fen *column) bool {
	switch {
	case in.mostly(c, isPGNResult):
		return false
	case c.folder:
		return isHarmless(c.name) || !labelWord.MatchString(c.key)
	case c.name == "" && c.number == 1 && in.Names != nil:
		return true
	}
	return isHarmless(c.name) || fen != nil && (c.name == Prefix || c.name == "" && c.number < fen.number) && in.countsUp(c)
}

func (m *Mapping) addWarning(text string) {
	const most = 5
	if text != "" && len(m.warnings) < most {
		m.warnings = append(m.warnings, text)
	}
}

// unreadLabel returns what to say of a column that is not read, or "". The reading must stop if
// the column is clearly a label that the table otherwise lacks, or may be its only label.
func (m *Mapping) unreadLabel(c *column, cells []string, playable bool) (text string, stop bool) {
	r, clear := m.resembles(c.name, cells)
	if playable {
		r, clear = bestRole, false
	}
	_, named := m.named[string(r)]
	lacking := !m.has(r) && (r != evalRole || !m.has(evalsRole)) && (r != bestRole || !m.has(moveRole)) && !m.inMoves[r]
	if r == unread || named || m.has(solutionRole) || !lacking && c.name != "" && !labelWord.MatchString(plainName(c.name)) {
		return "", false
	}
	labelled := len(m.named) > 0 || slices.ContainsFunc([]role{evalRole, mateRole, resultRole, bestRole, moveRole, movesRole, pgnRole}, m.has)
	counts := r == evalRole && c.name != "" && c.name != Prefix && areCounts(cells, math.MaxFloat64)
	if stop = lacking && (clear || !labelled && !counts); !stop && !clear && len(m.named) > 0 {
		return "", false
	}
	var why string // no flag can read the column
	switch {
	case r == resultRole && (mostly(cells, threeShares.MatchString) || winWord.MatchString(snakeCase(c.name)) && !slices.ContainsFunc(cells, isDrawOrLoss)):
		why = "a result is one number, such as the share of wins plus half that of draws"
	case r == evalRole && m.Holds == games && !mostly(cells, isScoreList):
		why = "a game's scores are a list of numbers, one for each half-move"
	case r == evalRole && m.Holds != games && mostly(cells, isScoreList):
		why = "a position's score is one number, in a column of its own"
	}
	if why != "" {
		return fmt.Sprintf("%s is not read: %s; --columns %s= leaves it", c, why, r), stop
	}
	what := map[role]string{evalRole: "scores", resultRole: "results", mateRole: "moves to mate", bestRole: "best moves"}[r]
	return fmt.Sprintf("%s may hold %s, and is not read; %s reads it, and --columns %s= leaves it", c, what, c.flag(r), r), stop
}

// resembles returns the label that a column's cells look like, and whether they can hardly be
// anything else.
func (m *Mapping) resembles(name string, cells []string) (_ role, clear bool) {
	plain := plainName(name)
	named := labelWord.MatchString(plain)
	some := func(is func(string) bool) bool { return slices.ContainsFunc(cells, is) }
	// Scores take both signs. A board of piece codes does too, but stays small, and a hash is huge.
	spreads := func(words []string, least float64) bool {
		return slices.ContainsFunc(words, func(text string) bool { return strings.ContainsAny(text, "+-#M") }) &&
			slices.ContainsFunc(words, func(text string) bool { s, _ := parseScore(text); return s.value > least || s.mate })
	}
	isSmall := func(text string) bool {
		n, err := strconv.Atoi(text)
		return err == nil && max(n, -n) <= formats.MostPawns
	}
	isHuge := func(text string) bool { s, _ := parseScore(text); return s.value > 1e7 }
	switch {
	case len(cells) == 0, mostly(cells, isHuge):
	case mostly(cells, isPlainResult), mostly(cells, resultInText.MatchString), winWord.MatchString(snakeCase(name)):
		return resultRole, true
	case resultWord.MatchString(plain) && !mostly(cells, oneOf("true", "false")):
		return resultRole, !mostly(cells, threeShares.MatchString) && !strings.Contains(plain, "wdl")
	case !named && all(cells, oneOf("0", "1")) && (m.Holds == games || m.has(evalRole) || m.has(resultRole)):
	case mateWord.MatchString(snakeCase(name)) && m.Holds != games && mostly(cells, isScore) && !all(cells, oneOf("0", "1")):
		return mateRole, true
	case holdsResults(cells) && (m.Holds != games || !evalWord.MatchString(plain)):
		soft := some(func(text string) bool {
			n, _ := parseNumber(text)
			return n != -1 && n != 0 && n != 0.5 && n != 1 && n != 2
		})
		if m.Holds != games && (evalWord.MatchString(plain) || named && !m.has(evalRole) && m.has(resultRole)) {
			return evalRole, true
		}
		return resultRole, !soft && (named || some(isDrawOrLoss) || some(isResultWord))
	case !named && name != "" && len(cells) >= manyCells && all(cells, isSmall):
		// Such as the codes of pieces: among many scores, some are larger or have decimals.
	case mostly(cells, isScore) && m.Holds != games:
		return evalRole, named || spreads(cells, 1)
	case mostly(cells, isScore) && evalName.MatchString(plain):
		return evalRole, true
	case mostly(cells, isScoreList):
		words := items(strings.ReplaceAll(strings.Join(cells, " "), outer, " "))
		if m.Holds == games {
			return evalRole, named || spreads(words, 0)
		} else if named || spreads(words, formats.MostPawns) && !slices.ContainsFunc(words, isHuge) {
			return evalRole, true
		}
	case mostly(cells, scoreInText.MatchString) && (m.Holds != games || cells[0][0] == '['):
		return evalRole, true
	}
	return unread, false
}

// isDrawOrLoss tells the numbers that a result has and a flag has not.
func isDrawOrLoss(text string) bool {
	n, _ := parseNumber(text)
	return n == 0.5 || n == -1
}

// manyCells are enough to judge a column by the values that it lacks.
const manyCells = 50

// areCounts reports whether there are many cells, and all are numbers from 0 to most without a sign.
func areCounts(cells []string, most float64) bool {
	return len(cells) >= manyCells && all(cells, func(text string) bool {
		s, ok := parseScore(text)
		return ok && !s.signed && !s.mate && s.value <= most
	})
}

func isScoreList(list string) bool {
	words := items(list)
	return len(words) > 1 && all(words, func(word string) bool { return isScore(word) || isMissing(word) }) && slices.ContainsFunc(words, isScore)
}

func isPGNResult(text string) bool { return resultInText.FindString(text) == text }
