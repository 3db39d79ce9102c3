package columns

import (
	"strconv"
	"strings"
	"time"
)

// A tagRule turns a column of a table of games into a tag.
type tagRule struct {
	name    string // "" drops the column
	convert func(string) string
}

// The parts of a time control that Lichess's export gives apart.
const initialTag, incrementTag = "ClockInitial", "ClockIncrement"

// knownTags has PGN's tags by the plain names that tables give them, with $ for
// white or black.
var knownTags = map[string]tagRule{
	"$ $id $name $player $username $playername $user players$username players$name": {name: "$"},
	"$elo $rating elo$ rating$ players$rating":                                      {"$Elo", wholeNumber},
	"$title players$usertitle":                                                      {name: "$Title"},
	"$ratingdiff players$ratingdiff":                                                {"$RatingDiff", wholeNumber},

	"event":                              {name: "Event"},
	"site url link gameurl":              {name: "Site"},
	"round":                              {name: "Round"},
	"date gamedate":                      {"Date", pgnDate},
	"utcdate createdat endtime":          {"UTCDate", pgnDate},
	"utctime":                            {name: "UTCTime"},
	"eco openingeco ecocode":             {name: "ECO"},
	"opening openingname":                {name: "Opening"},
	"termination":                        {name: "Termination"},
	"timecontrol":                        {name: "TimeControl"},
	"incrementcode":                      {"TimeControl", minutesToSeconds},
	"daysperturn":                        {"TimeControl", func(string) string { return "-" }},
	"clockinitial":                       {name: initialTag},
	"clockincrement":                     {name: incrementTag},
	"variant rules":                      {name: "Variant"},
	"chess960":                           {"Variant", variantIfTrue},
	"fen setup result tcn file line pgn": {}, // the game's start, result and place come from elsewhere
}

var tagRules = func() map[string]tagRule {
	rules := map[string]tagRule{}
	for names, rule := range knownTags {
		for _, side := range []string{"White", "Black"} {
			for name := range strings.FieldsSeq(strings.ReplaceAll(names, "$", strings.ToLower(side))) {
				rules[name] = tagRule{strings.ReplaceAll(rule.name, "$", side), rule.convert}
			}
		}
	}
	return rules
}()

func ruleOf(c *column) tagRule {
	name := c.name
	for _, prefix := range []string{"tags.", "headers."} {
		name = strings.TrimPrefix(name, prefix)
	}
	rule, known := tagRules[plainName(name)]
	switch {
	case known && (name == c.name || rule.name == ""):
		return rule
	case plainName(name) == "":
		return tagRule{}
	}
	return tagRule{name: name}
}

// wholeNumber undoes what pandas makes of a column of integers with gaps.
func wholeNumber(text string) string { return strings.TrimSuffix(text, ".0") }

func variantIfTrue(text string) string {
	if strings.EqualFold(text, "true") {
		return "Chess960"
	}
	return ""
}

// minutesToSeconds turns "15+2" into "900+2".
func minutesToSeconds(text string) string {
	minutes, increment, _ := strings.Cut(text, "+")
	n, err := strconv.Atoi(minutes)
	if err != nil {
		return text
	}
	return strconv.Itoa(60*n) + "+" + increment
}

// pgnDate takes ISO dates, and seconds or milliseconds since 1970. Other forms,
// in which day and month could be either way round, stay as they are.
func pgnDate(text string) string {
	const size = len(time.DateOnly)
	if len(text) >= size && text[4] == '.' {
		return text
	}
	if date, err := time.Parse(time.DateOnly, text[:min(len(text), size)]); err == nil {
		return date.Format("2006.01.02")
	}
	seconds, _ := parseNumber(text)
	if seconds > 1e11 {
		seconds /= 1000
	}
	if seconds < 1e8 || seconds > 1e11 {
		return text
	}
	return time.Unix(int64(seconds), 0).UTC().Format("2006.01.02")
}

// statuses has what the status of a Lichess game says: its Termination tag, and
// whether it is a draw if nobody won.
var statuses = map[string]struct {
	termination string
	drawn       bool
}{
	"mate": {"Normal", false}, "resign": {"Normal", false}, "draw": {"Normal", true}, "stalemate": {"Normal", true},
	"insufficientMaterialClaim": {"Normal", true}, "outoftime": {"Time forfeit", true}, "timeout": {"Abandoned", true},
	"aborted": {"Abandoned", false}, "noStart": {"Abandoned", false}, "cheat": {"Rules infraction", false},
	"created": {"Unterminated", false}, "started": {"Unterminated", false}, "abandoned": {"Abandoned", false},
}
