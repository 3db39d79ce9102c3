// Package theme names the ideas in a puzzle as Lichess does. Every theme is a
// pure function of a position and a line; no engine is asked.
package theme

import (
	"slices"
	"strconv"

	"github.com/chessmill/chessmill/board"
)

// Of returns the sorted themes of a puzzle. moves are legal from before: the
// opponent's move that sets the puzzle up, then at least one of the solver's.
func Of(before board.Position, moves []board.Move) []string {
	l := newLine(before, moves)
	themes := []string{l.length(), l.phase()}
	for _, t := range tactics {
		if t.in(l) {
			themes = append(themes, t.name)
		}
	}
	themes = append(append(themes, l.endgames()...), l.mates()...)
	if !slices.Contains(themes, "fork") && !slices.Contains(themes, "backRankMate") {
		themes = append(themes, l.wingAttacks()...)
	}
	slices.Sort(themes)
	return themes
}

// Update returns the themes that Of found, and those of earlier that it has no
// rule for, such as crushing, zugzwang or a person's own.
func Update(earlier, found []string) []string {
	themes := append(slices.DeleteFunc(slices.Clone(earlier), hasRule), found...)
	slices.Sort(themes)
	return slices.Compact(themes)
}

// hasRule reports whether Of can give a theme.
func hasRule(name string) bool {
	named := func(r rule) bool { return r.name == name }
	return slices.ContainsFunc(tactics, named) || slices.ContainsFunc(matingPatterns, named) ||
		slices.Contains(lengthNames[:], name) || slices.Contains(endgameNames[:], name) || slices.Contains(otherNames, name)
}

var otherNames = []string{
	"opening", "middlegame", "endgame", "queenRookEndgame", "kingsideAttack", "queensideAttack",
	"mate", "mateIn1", "mateIn2", "mateIn3", "mateIn4", "mateIn5",
}

// OfScore names a line that does not mate by the score of its last move.
func OfScore(centipawns int) string {
	switch {
	case centipawns > 600:
		return "crushing"
	case centipawns > 200:
		return "advantage"
	}
	return "equality"
}

// A rule tells whether a line has a theme.
type rule struct {
	name string
	in   func(*line) bool
}

var lengthNames = [...]string{"oneMove", "short", "long", "veryLong"}

func (l *line) length() string { return lengthNames[min(len(l.moves), len(lengthNames))-1] }

func (l *line) mates() []string {
	if !l.last().mates() {
		return nil
	}
	themes := []string{"mate", "mateIn" + strconv.Itoa(min(len(l.moves), 5))}
	for _, pattern := range matingPatterns {
		if pattern.in(l) {
			return append(themes, pattern.name)
		}
	}
	return themes
}

func (l *line) phase() string {
	const firstRank, eighthRank = board.Bitboard(0xff), board.Bitboard(0xff) << 56
	p := l.start()
	atHome := min((p.ByColor(board.White) & firstRank).Count(), (p.ByColor(board.Black) & eighthRank).Count())
	switch n := majorsAndMinors(p).Count(); {
	case n <= 6:
		return "endgame"
	case n <= 10 || atHome < 4:
		return "middlegame"
	}
	return "opening"
}

var endgameNames = [...]string{"pawnEndgame", "knightEndgame", "bishopEndgame", "rookEndgame", "queenEndgame"}

func (l *line) endgames() []string {
	if name := endgame(l.start()); name != "" && name == endgame(l.moves[0].after) {
		return []string{name}
	}
	return nil
}

func endgame(p *board.Position) string {
	for role, name := range endgameNames {
		if kind := p.ByRole(board.Role(role)); kind != 0 && majorsAndMinors(p)&^kind == 0 {
			return name
		}
	}
	if queens := p.ByRole(board.Queen); queens.Count() == 1 && majorsAndMinors(p) == queens|p.ByRole(board.Rook) {
		return "queenRookEndgame"
	}
	return ""
}
