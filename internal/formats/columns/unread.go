package columns

import (
	"fmt"
	"regexp"
)

func (in inference) warnOfUnread(fen *column) {
	if in.has(solutionRole) {
		return
	}
	for _, c := range in.columns {
		switch {
		case c.role != unread:
		case c.name != "" && harmless.MatchString(plainName(c.name)):
		case (c.name == Prefix || c.name == "" && c.number < fen.number) && in.countsUp(c):
		case in.isEmpty(c):
			c.watched = true
		case in.holdsResults(c):
			in.addWarning(in.unreadWarning(c, resultRole))
		case in.mostly(c, isScore):
			in.addWarning(in.unreadWarning(c, evalRole))
		case plainName(c.name) == "wdl" && !in.has(resultRole):
			in.addWarning(fmt.Sprintf("%s is not read: a result is one number, such as the share of wins plus half that of draws", c))
		}
	}
}

func (in inference) addWarning(text string) {
	const most = 5
	if text != "" && len(in.warnings) < most {
		in.warnings = append(in.warnings, text)
	}
}

// unreadWarning is "" if the user has spoken for the role, or if a named column
// has it and this one's name is no rival.
func (m *Mapping) unreadWarning(c *column, r role) string {
	_, named := m.named[string(r)]
	if named || m.has(r) && c.name != "" && !labelWord.MatchString(plainName(c.name)) {
		return ""
	}
	what := map[role]string{evalRole: "scores", resultRole: "results"}[r]
	return fmt.Sprintf("%s may hold %s, and is not read; %s reads it", c, what, c.flag(r))
}

var labelWord = regexp.MustCompile(`eval|score|cp|mate|result|outcome|winner|wdl|value|label|target`)
