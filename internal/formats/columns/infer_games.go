package columns

import (
	"regexp"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/board"
)

var (
	pgnShape    = regexp.MustCompile(`^\s*\[\s*\w+\s+"`)
	firstNumber = regexp.MustCompile(`^\s*(\{[^}]*\}\s*)?\d*\.*\s*`)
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
	for _, r := range []role{fenRole, evalRole, mateRole, bestRole, moveRole} {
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
			c.role = pgnRole
			return true
		}
	}
	return in.isOpen(movesRole) && in.findMoves(fens)
}

func (in inference) isScoreOfPosition(c *column) bool {
	return slices.ContainsFunc(positionNames, func(known convention) bool {
		return known.role == evalRole && known.name.MatchString(plainName(c.name)) && in.mostly(c, isScore) && plainName(c.name) != "evals"
	})
}

// findMoves takes a column by its name or, in a table without positions, by its values.
func (in inference) findMoves(fens []*column) bool {
	start := in.firstNamed(startName)
	if start == nil && len(fens) > 0 {
		// Moves beside a FEN may also be a puzzle, an engine's line or a book's.
		if in.firstNamed(gameNames[0].name) == nil && in.firstNamed(gameNames[1].name) == nil {
			return false
		}
		start = fens[0]
	}
	for _, byName := range []bool{true, false} {
		for _, c := range in.columns {
			if c.role != unread || NamesGames(c.name) != byName || !byName && (len(fens) > 0 || !in.mostly(c, hasSpace)) {
				continue
			}
			if in.canBePlayed(c, start) || in.canBePlayed(c, nil) {
				c.role = movesRole
				return true
			}
		}
	}
	return false
}

func hasSpace(text string) bool { return strings.Contains(text, " ") }

// canBePlayed tries the first move of each row, from the start that a column
// gives or else from the standard one.
func (in inference) canBePlayed(moves, start *column) bool {
	legal, all := 0, 0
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
		if move, _ := firstMove(&position, strings.TrimSpace(firstNumber.ReplaceAllString(text, ""))); move != board.NoMove {
			legal++
		}
	}
	return 2*legal > all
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
	in.assignByName(gameNames, func(_ *column, r role) role { return r })
	in.clockUnit = 1
	if in.firstNamed(lichessKey) != nil {
		in.clockUnit = 100
	}
	for _, c := range in.columns {
		if c.role != unread {
			continue
		}
		if in.isOpen(resultRole) && !in.has(pgnRole) && in.mostly(c, isPlainResult) && !harmless.MatchString(plainName(c.name)) {
			in.addWarning(in.unreadWarning(c, resultRole))
		}
		c.role, c.tag = tagRole, ruleOf(c)
	}
}
