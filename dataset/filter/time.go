package filter

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var speedNames = []string{"bullet", "blitz", "rapid", "classical", "correspondence"}

func parseSpeeds(words []string) ([]string, error) {
	var speeds []string
	for _, word := range words {
		speed := strings.ToLower(strings.TrimSpace(word))
		if !slices.Contains(speedNames, speed) {
			return nil, fmt.Errorf("--time-control %q: choose from %s", word, strings.Join(speedNames, ", "))
		}
		speeds = append(speeds, speed)
	}
	return speeds, nil
}

// speedOf classes a TimeControl tag as Lichess does, by the seconds that a
// player has for 40 moves. It returns "" for a tag that it cannot read.
func speedOf(control string) string {
	seconds := secondsOf(control)
	if seconds < 0 {
		seconds = secondsInWords(control)
	}
	switch {
	case control == "-" || seconds >= day:
		return "correspondence"
	case seconds >= 1500:
		return "classical"
	case seconds >= 480:
		return "rapid"
	case seconds >= 180:
		return "blitz"
	case seconds >= 0:
		return "bullet"
	}
	return ""
}

const (
	usualMoves = 40
	hour       = 60 * 60
	day        = 24 * hour
)

// secondsOf reads the first period of "300+3", "40/7200:3600" or "5/move".
// It is negative for anything else.
func secondsOf(control string) float64 {
	if each, ok := strings.CutSuffix(control, "/move"); ok {
		return usualMoves * number(each)
	}
	period, _, _ := strings.Cut(control, ":")
	periods := 1.0
	if moves, rest, ok := strings.Cut(period, "/"); ok {
		if number(moves) < 1 {
			return -1
		}
		periods, period = max(usualMoves/number(moves), 1), rest
	}
	base, increment, ok := strings.Cut(strings.TrimPrefix(period, "*"), "+")
	if !ok {
		increment = "0"
	}
	if number(base) < 0 || number(increment) < 0 {
		return -1
	}
	return periods*number(base) + usualMoves*number(increment)
}

var (
	inDays  = regexp.MustCompile(`(?i)\d ?(?:days?|d|weeks?)\b|correspondence|daily|unlimited`)
	inHours = regexp.MustCompile(`(?i)^(?:\d+ ?(?:/|moves in) ?)?(\d+(?:\.\d+)?) ?h(?:ours?|rs?)?( ?(?:per |a |/)move)?`)
	inWords = regexp.MustCompile(`(?i)(\d+) ?(?:min|m\b|')(?:.*?(\d+) ?(?:sec|s\b|''|"))?`)
)

// secondsInWords reads what sites and broadcasts write, such as "3 days per move"
// or "15 min. + 10 s. per move".
func secondsInWords(control string) float64 {
	if len(control) < len("5m") {
		return -1
	}
	if inDays.MatchString(control) {
		return day
	}
	if m := inHours.FindStringSubmatch(control); m != nil {
		if m[2] != "" {
			return usualMoves * hour * number(m[1])
		}
		return hour * number(m[1]) // any minutes would not change the speed
	}
	m := inWords.FindStringSubmatch(control)
	if m == nil {
		return -1
	}
	return 60*number(m[1]) + usualMoves*max(number(m[2]), 0)
}

// number returns -1 for anything but a number.
func number(text string) float64 {
	text = strings.TrimSpace(text)
	if text == "" || text[0]-'0' > 9 {
		return -1
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return -1
	}
	return n
}

// days are the first and last day that a date can mean, as yyyymmdd.
type days struct{ first, last int }

// parseDate reads year, month and day, in that order, as far as they are known.
func parseDate(date string) (d days, ok bool) {
	parts, known := [3]int{}, 0
	for ; known < len(parts); known++ {
		digits := 0
		for ; digits < len(date) && digits < 5 && date[digits]-'0' <= 9; digits++ {
			parts[known] = 10*parts[known] + int(date[digits]-'0')
		}
		unfinished := digits < len(date) && date[digits] == '?'
		if unfinished || parts[known] == 0 || parts[known] > [...]int{9999, 12, 31}[known] || known == 0 && digits != 4 {
			break
		}
		date = date[min(digits+1, len(date)):]
	}
	year, month, day := 10000*parts[0], 100*parts[1], parts[2]
	return [...]days{
		{}, {year + 101, year + 1231}, {year + month + 1, year + month + 31}, {year + month + day, year + month + day},
	}[known], known > 0
}

var dateShape = regexp.MustCompile(`^[1-9]\d{3}([-./](0?[1-9]|1[0-2])([-./](0?[1-9]|[12]\d|3[01]))?)?$`)

func parsePeriod(since, until string) (first, last int, err error) {
	for _, flag := range [][2]string{{"--since", since}, {"--until", until}} {
		if flag[1] != "" && !dateShape.MatchString(flag[1]) {
			return 0, 0, fmt.Errorf("%s %q: give a date such as 2020, 2020-03 or 2020-03-15", flag[0], flag[1])
		}
	}
	from, _ := parseDate(since)
	to, _ := parseDate(until)
	if until != "" && from.first > to.last {
		return 0, 0, fmt.Errorf("--since %s is after --until %s", since, until)
	}
	return from.first, to.last, nil
}
