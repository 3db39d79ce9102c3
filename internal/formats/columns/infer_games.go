package columns

import (
	"regexp"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/board"
)

var (
	pgnShape       = regexp.MustCompile(`^\s*\[\s*\w+\s+"`)
	onlyTags       = regexp.MustCompile(`^(\s*\[\s*\w+\s+"[^\n]*?"\s*\])+[\s\d.]*$`)
	notAMove       = regexp.MustCompile(`\{[^}]*\}?|\([^)]*\)?|\$\d+|\b\d+\.+|,`)
	scoreInComment = regexp.MustCompile(`\{[^}]*(eval|%ce|%evp|\bcp\b|[-+=]\d+[.,]\d|\d/\d)`)
	// Only Lichess's export has these, and its clocks are in hundredths of a second.
	lichessKey = regexp.MustCompile(`^(speed|perf|createdat)$`)
)

// findGames reports whether a row is a game, and gives the column of its moves its role.
func (in inference) findGames() bool {
	if in.Opcodes {
		return false
	}
	if c := in.find(movesRole); c != nil && in.isPuzzles(c) && len(in.fenColumns()) > 0 {
		c.role = solutionRole
		return false
	}
	if in.has(movesRole) || in.has(pgnRole) {
		return true
	}
	if c := in.find(evalRole); c != nil && !in.mostly(c, isScoreList) {
		return false
	}
	for _, r := range []role{fenRole, mateRole, bestRole, moveRole} {
		if in.has(r) {
			return false
		}
	}
	fens := in.fenColumns()
	if len(fens) > 0 && slices.ContainsFunc(in.columns, in.isScoreOfPosition) {
		return false
	}
	for _, c := range in.columns {
		if c.role == unread && in.isOpen(pgnRole) && in.mostly(c, pgnShape.MatchString) {
			if c.role = pgnRole; in.mostly(c, onlyTags.MatchString) && in.isOpen(movesRole) {
				in.findMoves(nil)
			}
			return true
		}
	}
	return in.isOpen(movesRole) && in.findMoves(fens)
}

func (in inference) isScoreOfPosition(c *column) bool {
	return slices.ContainsFunc(positionNames, func(known convention) bool {
		return known.role == evalRole && known.name.MatchString(c.key) && in.mostly(c, isScore) && in.namesScore(c) && c.key != "evals"
	})
}

// findMoves takes a column by its name or, in a table without positions, by its values.
func (in inference) findMoves(fens []*column) bool {
	start := in.firstNamed(startName)
	// Moves beside a FEN may also be a puzzle, an engine's line or a book's, unless they have a result.
	needsResult := start == nil && len(fens) > 0 && !slices.ContainsFunc(in.columns, func(c *column) bool {
		return resultWord.MatchString(c.key)
	})
	if start == nil && len(fens) > 0 {
		start = fens[0]
	}
	for _, byName := range []bool{true, false} {
		for _, c := range in.columns {
			switch {
			case c.role != unread || c.searched || NamesGames(c.name) != byName || !byName && !in.mostly(c, hasSpace):
			case needsResult && !in.mostly(c, resultInText.MatchString):
			case (byName || len(fens) == 0) && in.canBePlayed(c, start), in.canBePlayed(c, nil) && (byName || len(fens) == 0 || !in.canBePlayed(c, start)):
				c.role = movesRole
				return true
			}
		}
	}
	return false
}

func isBlack(text string) bool { return plainResult(text) == board.BlackWins }

func hasSpace(text string) bool { return strings.ContainsAny(text, " ,;|"+outer) }

// canBePlayed tries the first move of each row, from the start that a column
// gives or else from the standard one.
func (in inference) canBePlayed(moves, start *column) bool {
	legal, all := in.countLegal(moves, start)
	return 2*legal > all
}

func (in inference) countLegal(moves, start *column) (legal, all int) {
	for _, row := range in.Rows {
		text := string(appendMovetext(nil, cellOf(row, moves)))
		if text == "" {
			continue
		}
		all++
		position := board.Start()
		if start != nil && cellOf(row, start) != "" {
			var err error
			if position, err = board.ParseFEN(cellOf(row, start)); err != nil {
				continue
			}
		}
		if move, _ := firstMove(&position, strings.TrimSpace(notAMove.ReplaceAllString(text[:min(len(text), 300)], " "))); move != board.NoMove {
			legal++
		}
	}
	return legal, all
}

func (in inference) assignGames() {
	if start := in.firstNamed(startName); start != nil {
		in.assign(start, fenRole)
	}
	// A column called FEN is the start only if the moves begin there: exports
	// also give the position in which a game ended.
	if fen, moves := in.firstNamed(plainFENName), in.find(movesRole); fen != nil && moves != nil && in.canBePlayed(moves, fen) {
		in.assign(fen, fenRole)
	}
	for single, list := range map[role]role{evalRole: evalsRole, clockRole: clocksRole} {
		if c := in.find(single); c != nil {
			c.role = list
		}
	}
	in.assignByName(gameNames, func(c *column, r role) role {
		if !c.searched && (c.key == "value" || c.key == "type") {
			return unread
		} else if r == evalsRole && in.named[string(evalRole)] == "" && !in.isOpen(evalRole) {
			return ignoredRole
		} else if r == evalsRole && !strings.Contains(c.name, ".") && c.key != "evals" && !in.mostly(c, isScoreList) {
			return unread
		}
		return r
	})
	if in.lichess = in.firstNamed(lichessKey) != nil; in.lichess {
		in.clockUnit = 100
	}
	if c := in.firstNamed(sideName); c != nil && in.any(c, isBlack) {
		in.side = c
	}
	inText := func(label *regexp.Regexp) bool {
		return slices.ContainsFunc(in.columns, func(c *column) bool {
			return (c.role == movesRole || c.role == pgnRole) && in.any(c, label.MatchString)
		})
	}
	in.inMoves = map[role]bool{evalRole: inText(scoreInComment), resultRole: inText(resultInText)}
	in.account(nil)
}
