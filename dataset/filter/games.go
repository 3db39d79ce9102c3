package filter

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/pgn"
)

type tagCheck struct {
	name   string
	passes func(*pgn.Game) bool
}

// Game checks the tags of a game.
func (f *Filter) Game(g *pgn.Game) (reason string) {
	for _, check := range f.tagChecks {
		if !check.passes(g) {
			return check.name
		}
	}
	return ""
}

// ChecksTags reports whether Game can turn anything down.
func (f *Filter) ChecksTags() bool { return len(f.tagChecks) > 0 }

// GameLimits returns Options.SampleGames and Options.MaxGames.
func (f *Filter) GameLimits() (share float64, most int) { return f.opts.SampleGames, f.opts.MaxGames }

// Sample applies Options.SampleGames to a hash of a game. A smaller share is
// thus a part of any larger one.
func (f *Filter) Sample(hash uint64) (reason string) {
	if f.opts.SampleGames == 0 {
		return ""
	}
	// Mixed again, as a game's id also decides its place in a dataset.
	var random rand.PCG
	random.Seed(hash, hash)
	if float64(random.Uint64()>>11) >= f.opts.SampleGames*(1<<53) {
		return "sample_games"
	}
	return ""
}

func (o *Options) tagChecks() ([]tagCheck, error) {
	speeds, err := parseSpeeds(o.TimeControls)
	if err != nil {
		return nil, err
	}
	since, until, err := parsePeriod(o.Since, o.Until)
	if err != nil {
		return nil, err
	}
	openings, err := parseOpenings(o.ECO)
	if err != nil {
		return nil, err
	}
	endings := normalEndings(o.Terminations)

	var checks []tagCheck
	add := func(wanted bool, name string, passes func(*pgn.Game) bool) {
		if wanted {
			checks = append(checks, tagCheck{name, passes})
		}
	}
	add(o.MinElo > 0, "min_elo", func(g *pgn.Game) bool {
		return g.Elo(board.White) >= o.MinElo && g.Elo(board.Black) >= o.MinElo
	})
	add(o.MaxElo > 0, "max_elo", func(g *pgn.Game) bool {
		white, black := g.Elo(board.White), g.Elo(board.Black)
		return min(white, black) > 0 && max(white, black) <= o.MaxElo
	})
	add(len(speeds) > 0, "time_control", func(g *pgn.Game) bool {
		return slices.Contains(speeds, speedOf(g.Tag("TimeControl")))
	})
	add(o.Since != "", "since", func(g *pgn.Game) bool {
		days, ok := parseDate(g.Date())
		return ok && days.first >= since
	})
	add(o.Until != "", "until", func(g *pgn.Game) bool {
		days, ok := parseDate(g.Date())
		return ok && days.last <= until
	})
	add(len(o.Players) > 0, "player", func(g *pgn.Game) bool {
		return isAmong(g.Tag("White"), o.Players) || isAmong(g.Tag("Black"), o.Players)
	})
	add(o.SkipBots, "skip_bots", func(g *pgn.Game) bool { return !hasBot(g) })
	add(len(openings) > 0, "eco", func(g *pgn.Game) bool { return openings.hold(g.Tag("ECO")) })
	add(len(endings) > 0, "termination", func(g *pgn.Game) bool { return endedBy(g, endings) })
	return checks, nil
}

// isAmong matches a whole name, or its part before the comma.
func isAmong(name string, wanted []string) bool {
	surname, _, _ := strings.Cut(name, ",")
	return slices.ContainsFunc(wanted, func(w string) bool {
		return strings.EqualFold(w, strings.TrimSpace(name)) || strings.EqualFold(w, strings.TrimSpace(surname))
	})
}

// botMarks are the tags by which Lichess, the PGN standard and FICS mark a program.
var botMarks = []pgn.Tag{
	{Name: "WhiteTitle", Value: "BOT"}, {Name: "BlackTitle", Value: "BOT"},
	{Name: "WhiteType", Value: "program"}, {Name: "BlackType", Value: "program"},
	{Name: "WhiteIsComp", Value: "Yes"}, {Name: "BlackIsComp", Value: "Yes"},
}

func hasBot(g *pgn.Game) bool {
	return slices.ContainsFunc(botMarks, func(t pgn.Tag) bool { return strings.EqualFold(g.Tag(t.Name), t.Value) })
}

// openings are inclusive ranges of ECO codes, numbered from 0 for A00.
type openings [][2]int

func parseOpenings(entries []string) (openings, error) {
	var ranges openings
	for _, entry := range entries {
		from, to, isRange := strings.Cut(strings.ReplaceAll(entry, " ", ""), "-")
		if !isRange {
			to = from
		}
		if from == "" || to == "" || len(from) > 3 || len(to) > 3 {
			from = "?"
		}
		first, last := ecoNumber(from+"00"), ecoNumber(to+"99")
		if first < 0 || last < first {
			return nil, fmt.Errorf("--eco %q: give a code, its beginning or a range, such as B20, B2 or B20-B99", entry)
		}
		ranges = append(ranges, [2]int{first, last})
	}
	return ranges, nil
}

// ecoNumber reads the first three characters, as some programs extend the code.
// It returns -1 for anything but a code.
func ecoNumber(code string) int {
	if len(code) < 3 {
		return -1
	}
	volume, tens, units := (code[0]|0x20)-'a', code[1]-'0', code[2]-'0'
	if volume >= 5 || tens > 9 || units > 9 {
		return -1
	}
	return 100*int(volume) + 10*int(tens) + int(units)
}

func (o openings) hold(code string) bool {
	n := ecoNumber(strings.TrimSpace(code))
	return slices.ContainsFunc(o, func(r [2]int) bool { return r[0] <= n && n <= r[1] })
}

func normalEndings(words []string) []string {
	var endings []string
	for _, w := range words {
		endings = append(endings, strings.NewReplacer("-", " ", "_", " ").Replace(strings.TrimSpace(w)))
	}
	return endings
}

func endedBy(g *pgn.Game, endings []string) bool {
	termination := g.Tag("Termination")
	if g.PlayedResult() != g.Result && (standardEnding(termination) == "normal" || strings.EqualFold(termination, "normal")) {
		termination = cmp.Or(g.Tag("TerminationDetails"), "abandoned")
	}
	class := standardEnding(termination)
	return slices.ContainsFunc(endings, func(w string) bool {
		return containsFold(class, w) || containsFold(termination, w)
	})
}

// standardEnding gives the PGN standard's word for a missing tag, which is how
// many programs mark an ordinary end, and for the sentences of Chess.com.
func standardEnding(termination string) string {
	switch {
	case strings.Contains(termination, " won on time"), strings.Contains(termination, " by timeout"):
		return "time forfeit"
	case termination == "", strings.Contains(termination, " won by "), strings.Contains(termination, " drawn by "):
		return "normal"
	}
	return ""
}

func containsFold(text, word string) bool {
	for i := 0; i+len(word) <= len(text); i++ {
		if strings.EqualFold(text[i:i+len(word)], word) {
			return true
		}
	}
	return false
}
