package puzzle

import (
	"regexp"
	"strconv"
	"strings"
)

// Header names the columns of Lichess's CSV.
var Header = []string{"PuzzleId", "FEN", "Moves", "Rating", "RatingDeviation", "Popularity", "NbPlays", "Themes", "GameUrl", "OpeningTags"}

// Row returns the cells under Header. Those that only players can fill are empty.
func (p *Puzzle) Row() []string {
	moves := make([]string, len(p.Moves))
	for i, m := range p.Moves {
		moves[i] = m.UCI(p.Before.Chess960())
	}
	rating := ""
	if p.Rating > 0 {
		rating = strconv.Itoa(p.Rating)
	}
	return []string{p.ID, p.Before.FEN(), strings.Join(moves, " "), rating, "", "", "", strings.Join(p.Themes, " "), p.URL, p.openingTags()}
}

var openingWord = regexp.MustCompile(`[\pL\pN][\pL\pN-]*`)

// openingTags turns "King's Gambit: Falkbeer Countergambit, Modern" into a tag
// for the family and one for the variation. A late puzzle has none.
func (p *Puzzle) openingTags() string {
	const lastMove = 20
	if p.Game == nil || p.Before.MoveNumber() > lastMove {
		return ""
	}
	tag := func(name string) string { return strings.Join(openingWord.FindAllString(name, -1), "_") }
	name, _, _ := strings.Cut(strings.ReplaceAll(p.Game.Tag("Opening"), "'", ""), ",")
	if family, _, _ := strings.Cut(name, ":"); tag(family) != tag(name) {
		return strings.TrimSpace(tag(family) + " " + tag(name))
	}
	return tag(name)
}
