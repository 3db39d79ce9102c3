package columns

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/formats"
)

// A tagRule turns a column into a tag.
type tagRule struct {
	name    string // "" drops the column
	convert func(string) string
	date    bool
}

// The parts of a time control that Lichess's export gives apart.
const initialTag, incrementTag = "ClockInitial", "ClockIncrement"

// The ratings of a position may be those of the side to move and the other.
const moverElo, opponentElo = "MoverElo", "OpponentElo"

// knownTags has PGN's tags by the plain names that tables give them, with $ for
// white or black.
var knownTags = map[string]tagRule{
	"$ $id $name $player $username $playername $user players$username players$name": {name: "$"},
	"$elo $rating elo$ rating$ players$rating":                                      {name: "$Elo", convert: plainRating},
	"$title players$usertitle":                                                      {name: "$Title"},
	"$ratingdiff players$ratingdiff":                                                {name: "$RatingDiff", convert: wholeNumber},
	"activeelo moverelo playerelo activerating":                                     {name: moverElo, convert: plainRating},
	"opponentelo opponentrating":                                                    {name: opponentElo, convert: plainRating},

	"event":                     {name: "Event"},
	"site url link gameurl":     {name: "Site"},
	"round":                     {name: "Round"},
	"date gamedate":             {name: "Date", date: true},
	"utcdate createdat endtime": {name: "UTCDate", date: true},
	"utctime":                   {name: "UTCTime"},
	"eco openingeco ecocode":    {name: "ECO"},
	"opening openingname":       {name: "Opening"},
	"termination":               {name: "Termination"},
	"timecontrol":               {name: "TimeControl"},
	"incrementcode":             {name: "TimeControl", convert: minutesToSeconds},
	"daysperturn":               {name: "TimeControl", convert: func(string) string { return "-" }},
	"clockinitial":              {name: initialTag},
	"clockincrement":            {name: incrementTag},
	"variant rules":             {name: "Variant"},
	"chess960":                  {name: "Variant", convert: variantIfTrue},
	"fen setup result tcn file line pgn splitgroup": {}, // the game's start, result and place come from elsewhere
}

var tagRules = func() map[string]tagRule {
	rules := map[string]tagRule{}
	for names, rule := range knownTags {
		for _, side := range []string{"White", "Black"} {
			for name := range strings.FieldsSeq(strings.ReplaceAll(names, "$", strings.ToLower(side))) {
				rules[name] = tagRule{strings.ReplaceAll(rule.name, "$", side), rule.convert, rule.date}
			}
		}
	}
	return rules
}()

// ruleOf also reports whether the column is one of PGN's tags.
func ruleOf(c *column) (_ tagRule, known bool) {
	name := c.name
	for _, prefix := range []string{"tags.", "headers."} {
		name = strings.TrimPrefix(name, prefix)
	}
	rule, known := tagRules[plainName(name)]
	switch {
	case known && (name == c.name || rule.name == ""):
		return rule, rule.name != ""
	case c.name == "" && c.number > 0:
		return tagRule{name: "Column" + strconv.Itoa(c.number)}, false
	case plainName(name) == "" || c.searched:
		return tagRule{}, false
	}
	return tagRule{name: name}, known
}

// eachTag calls add with the tags of the row.
func (d *Decoder) eachTag(turn board.Color, sink formats.Sink, add func(name, value string)) {
	elo := [...]string{board.White: "WhiteElo", board.Black: "BlackElo"}
	for _, c := range d.cells {
		name, value := c.tag.name, c.text
		switch {
		case c.role == ratingRole:
			name, value = "Rating", plainRating(value)
		case c.role == themesRole:
			name = "Themes"
		case c.role != tagRole:
			continue
		case c.tag.date:
			value = pgnDate(value, d.shown)
		case c.tag.convert != nil:
			value = c.tag.convert(value)
		}
		if name == moverElo && d.Holds != games {
			name = elo[turn]
		} else if name == opponentElo && d.Holds != games {
			name = elo[turn.Other()]
		}
		if value != "" {
			add(name, decode(strings.ReplaceAll(value, outer, " "), sink))
		}
	}
}

var spelledRating = regexp.MustCompile(`^(\d)[,.'’\pZ]?(\d{3})([.,]\d+)?$|^(\d{1,3})[.,]\d+$`)

// plainRating takes 1,500 and 1500.0 for 1500.
func plainRating(text string) string {
	if strings.Trim(text, "0123456789") == "" {
		return text
	}
	return spelledRating.ReplaceAllString(text, "$1$2$4")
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

var yearLast = regexp.MustCompile(`^(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)\b`)

// splitDate takes a date such as 14.03.2021 or 3/14/21.
func splitDate(text string) (first, second, year int, ok bool) {
	parts := yearLast.FindStringSubmatch(text)
	if parts == nil {
		return 0, 0, 0, false
	}
	first, _ = strconv.Atoi(parts[1])
	second, _ = strconv.Atoi(parts[2])
	date, _ := time.Parse("2006"[4-len(parts[3]):], parts[3])
	return first, second, date.Year(), true
}

var dateLayouts = []string{"2006-1-2", "2006/1/2", "20060102", "2 Jan 2006", "2-Jan-2006", "2-Jan-06", "Jan 2, 2006", "2 January 2006", "January 2, 2006"}

// pgnDate takes dates as programs and spreadsheets write them, Excel's days since 1900, and seconds
// or milliseconds since 1970. If the signs leave the order of day and month open, only a date with dots is read.
func pgnDate(text string, signs uint16) string {
	const size = len(time.DateOnly)
	if len(text) >= size && text[4] == '.' {
		return text
	}
	if date, err := time.Parse(time.DateOnly, text[:min(len(text), size)]); err == nil {
		return date.Format("2006.01.02")
	}
	if day, month, year, ok := splitDate(text); ok {
		switch signs &= dayFirst | monthFirst; {
		case signs == monthFirst:
			day, month = month, day
		case signs != dayFirst && day != month && !strings.Contains(text, "."):
			return text
		}
		if month > 12 {
			return text
		}
		return fmt.Sprintf("%d.%02d.%02d", year, month, day)
	}
	for _, layout := range dateLayouts {
		if date, err := time.Parse(layout, text); err == nil {
			return date.Format("2006.01.02")
		}
	}
	seconds, _ := parseNumber(text)
	if seconds > 1e11 {
		seconds /= 1000
	} else if seconds >= 1e4 && seconds < 1e5 {
		const day, daysTo1970 = 24 * 60 * 60, 25569
		return time.Unix((int64(seconds)-daysTo1970)*day, 0).UTC().Format("2006.01.02")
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
