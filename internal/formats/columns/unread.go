package columns

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	labelWord  = regexp.MustCompile(`eval|score|^cp|cps?$|centipawn|^mate(in)?$|result|outcome|winner|wdl|value|label|target|winprob|winrate`)
	resultWord = regexp.MustCompile(`result|outcome|winner|wdl`)
	// scoreInText finds a score among other words: "eval=35", "Cp(+35)", "{+0.30/12}".
	scoreInText  = regexp.MustCompile(`(?i)(\b(eval|score|cp|ce|mate)|['"]value)\b['" :=(]+[-+#]*\d|^[{(\[]?([-+]\d+\.\d+|[-+]?[\d.]+/\d+$)`)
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
		numbering := fen != nil && (c.name == Prefix || c.name == "" && c.number < fen.number) && in.countsUp(c)
		if !known && !numbering && !isHarmless(c.name) {
			c.watched = in.isEmpty(c)
			in.reportLabel(c, in.values(c))
		}
		nested := in.any(c, isList) && (in.Holds != games || strings.Contains(c.name, "."))
		if rule.name != "" && !nested && (known || in.Holds == games || len(rest) <= mostTags) {
			c.role, c.tag, in.tagged = tagRole, rule, in.tagged || known
		}
	}
}

func (in inference) reportLabel(c *column, cells []string) {
	if text, stop := in.unreadLabel(c, cells); stop {
		in.doubt = cmp.Or(in.doubt, errors.New(text))
	} else {
		in.addWarning(text)
	}
}

func (m *Mapping) addWarning(text string) {
	const most = 5
	if text != "" && len(m.warnings) < most {
		m.warnings = append(m.warnings, text)
	}
}

// unreadLabel returns what to say of a column that is not read, or "". The reading must stop if
// the column is clearly a label that the table otherwise lacks, or may be its only label.
func (m *Mapping) unreadLabel(c *column, cells []string) (text string, stop bool) {
	r, clear := m.resembles(plainName(c.name), cells)
	_, named := m.named[string(r)]
	lacking := !m.has(r) && (r != evalRole || !m.has(evalsRole)) && !m.inMoves[r]
	if r == unread || named || m.has(solutionRole) || !lacking && c.name != "" && !labelWord.MatchString(plainName(c.name)) {
		return "", false
	}
	labelled := len(m.named) > 0 || slices.ContainsFunc([]role{evalRole, mateRole, resultRole, bestRole, moveRole, movesRole, pgnRole}, m.has)
	if stop = lacking && (clear || !labelled); !stop && !clear && len(m.named) > 0 {
		return "", false
	}
	if mostly(cells, threeShares.MatchString) && r == resultRole {
		return fmt.Sprintf("%s is not read: a result is one number, such as the share of wins plus half that of draws; --columns result= leaves it", c), stop
	}
	what := map[role]string{evalRole: "scores", resultRole: "results"}[r]
	return fmt.Sprintf("%s may hold %s, and is not read; %s reads it, and --columns %s= leaves it", c, what, c.flag(r), r), stop
}

// resembles returns the label that a column's cells look like, and whether they can hardly be
// anything else.
func (m *Mapping) resembles(name string, cells []string) (_ role, clear bool) {
	named := labelWord.MatchString(name)
	some := func(is func(string) bool) bool { return slices.ContainsFunc(cells, is) }
	among := func(want float64) bool {
		return some(func(text string) bool { n, ok := parseNumber(text); return ok && n == want })
	}
	signed := func(text string) bool { return strings.ContainsAny(text, "+-#M") }
	isFlag := func(text string) bool { return text == "0" || text == "1" }
	switch {
	case len(cells) == 0:
	case mostly(cells, isPlainResult), mostly(cells, resultInText.MatchString):
		return resultRole, true
	case resultWord.MatchString(name) && !mostly(cells, isBoolean):
		return resultRole, !mostly(cells, threeShares.MatchString) && !strings.Contains(name, "wdl")
	case m.Holds == games && mostly(cells, isScoreList):
		return evalRole, named || some(func(list string) bool { return slices.ContainsFunc(items(list), signed) })
	case m.Holds == games, !named && !some(func(text string) bool { return !isFlag(text) }) && (m.has(evalRole) || m.has(resultRole)):
	case holdsResults(cells):
		soft := some(func(text string) bool { n, _ := parseNumber(text); return n != -1 && n != 0 && n != 0.5 && n != 1 })
		if named && !m.has(evalRole) && m.has(resultRole) {
			return evalRole, true
		}
		return resultRole, !soft && (named || among(0.5) || among(-1) && among(0) || some(isResultWord))
	case mostly(cells, isScore), mostly(cells, isScoreList) && named:
		return evalRole, named || some(signed) && some(func(text string) bool { s, _ := parseScore(text); return s.value > 1 || s.mate })
	case mostly(cells, scoreInText.MatchString):
		return evalRole, true
	}
	return unread, false
}

func isScoreList(list string) bool {
	words := items(list)
	return len(words) > 1 && !slices.ContainsFunc(words, func(word string) bool { return !isScore(word) && !isMissing(word) }) &&
		slices.ContainsFunc(words, isScore)
}

func isBoolean(text string) bool {
	return strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
}
