package solve

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/pgn"
)

var unknown = regexp.MustCompile(`^[-?. ]*$|(\.\?+)+$`)

// known drops what PGN marks as unknown in a tag, as in "?" or "1997.??.??".
func known(tag string) string { return unknown.ReplaceAllString(tag, "") }

// Origin names a game by what is known of it: "White - Black, Event, Site, Date, round N".
func Origin(g *pgn.Game) string {
	parts := []string{"", known(g.Tag("Event")), known(g.Tag("Site")), known(g.Date()), known(g.Tag("Round"))}
	if white, black := known(g.Tag("White")), known(g.Tag("Black")); white+black != "" {
		parts[0] = cmp.Or(white, "NN") + " - " + cmp.Or(black, "NN")
	}
	if strings.Contains(parts[2], "://") {
		parts[2] = "" // the page links to it
	}
	if parts[4] != "" {
		parts[4] = "round " + parts[4]
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

var (
	wordStart = regexp.MustCompile(`[A-Z0-9]`)
	// irregular are the themes whose names do not split into plain words.
	irregular = map[string]string{
		"attackingF2F7": "attack on f2 or f7", "xRayAttack": "x-ray attack", "mateIn5": "mate in 5 or more",
		"anastasiaMate": "Anastasia's mate", "arabianMate": "Arabian mate", "bodenMate": "Boden's mate",
		"queenRookEndgame": "queen and rook endgame", "underPromotion": "underpromotion",
		"short": "two moves", "long": "three moves", "veryLong": "four moves or more",
	}
)

// themeWords turns "backRankMate" into "back rank mate".
func themeWords(name string) string {
	return cmp.Or(irregular[name], strings.ToLower(wordStart.ReplaceAllString(name, " $0")))
}
