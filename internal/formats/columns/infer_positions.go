package columns

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/board"
)

var (
	// Placement matches the pieces of a FEN, also as file names spell them.
	Placement = regexp.MustCompile(`([1-8pnbrqkPNBRQK]+/){7}[1-8pnbrqkPNBRQK]+|([1-8pnbrqkPNBRQK]{1,8}-){7}[1-8pnbrqkPNBRQK]{1,8}`)
	moveShape = regexp.MustCompile(`^([KQRBN]?[a-h]?[1-8]?x?[a-h][1-8]|O-O)`)
	uciMoves  = regexp.MustCompile(`^[a-h][1-8][a-h][1-8][qrbn]?([ \x1f][a-h][1-8][a-h][1-8][qrbn]?)+$`)
	// threeShares are the chances of a win, a draw and a loss in one cell.
	threeShares = regexp.MustCompile(`^[\[(]?([\d.]+[ ,/\x1f]+){2}[\d.]+[ \])]*$`)
)

// Prefix is the key of a number or result that stands before a FEN, with only a space between.
const Prefix = "prefix"

func (in inference) assignPositions() error {
	fen, err := in.findFEN()
	if err != nil {
		return err
	}
	if in.mostly(fen, func(text string) bool { return Placement.FindString(text) == text }) {
		return fmt.Errorf("%s has boards without the side to move, which a position needs; save whole FENs", fen)
	}
	in.chess960 = areChess960(in.values(fen))
	for _, c := range in.columns {
		if c.role == unread && !labelWord.MatchString(c.key) && in.repeatsTurn(c, fen) {
			c.role = ignoredRole
		}
	}
	switch {
	case in.Opcodes:
		in.assignByName(opcodes, in.confirmOpcode)
	case in.Names != nil:
		in.takeShard()
		in.assignByName(positionNames, in.confirm)
	default:
		in.assignByValue(fen)
	}
	in.Searches = in.has(depthRole) && !in.find(depthRole).searched && in.has(bestRole) && (in.has(evalRole) || in.has(mateRole)) && in.firstNamed(gameOrder) == nil
	if c := in.find(depthRole); c != nil && !c.searched && !in.Searches {
		c.role = unread
	}
	in.dropEarlierMoves(fen)
	in.account(fen)
	return nil
}

// repeatsTurn tells a column that gives the side to move from one that gives the winner.
func (in inference) repeatsTurn(c, fen *column) bool {
	return len(in.Rows) > 1 && !slices.ContainsFunc(in.Rows, func(row []string) bool {
		_, turn, _ := strings.Cut(cellOf(row, fen), " ")
		side := strings.ToLower(cellOf(row, c))
		return !slices.Contains([]string{"w", "b", "white", "black"}, side) || !strings.HasPrefix(turn, side[:1])
	})
}

// gameOrder shows that a table goes through games, and is no list of searches.
var gameOrder = regexp.MustCompile(`^(ply|movenumber)$`)

func (in inference) fenColumns() []*column {
	return slices.DeleteFunc(slices.Clone(in.columns), func(c *column) bool {
		return c.role != unread || !in.mostly(c, Placement.MatchString)
	})
}

func (in inference) findFEN() (*column, error) {
	if c := in.find(fenRole); c != nil {
		return c, nil
	}
	found := in.fenColumns()
	plain := slices.IndexFunc(found, func(c *column) bool { return plainFENName.MatchString(plainName(c.name)) })
	switch {
	case in.Opcodes:
		found = in.columns
	case len(found) == 0 || !in.isOpen(fenRole):
		return nil, ErrNoChess
	case plain >= 0:
		found = found[plain:]
	case len(found) > 1:
		return nil, fmt.Errorf("%s and %s both hold FENs; say which the labels belong to, as with %s", found[0], found[1], found[1].flag(fenRole))
	}
	found[0].role = fenRole
	return found[0], nil
}

// areChess960 goes by the file as a whole, since one FEN cannot always tell
// Chess960 from rights that a standard game has lost.
func areChess960(fens []string) bool {
	withRights, only960 := 0, 0
	for _, fen := range fens {
		fields := strings.Fields(fen)
		if len(fields) < 3 || strings.Trim(fields[2], "KQkq") != "" {
			continue
		}
		withRights++
		standard, _ := board.ParseFEN(fen)
		shuffled, _ := board.ParseFEN960(fen)
		rooks := shuffled.Setup().CastlingRooks
		mirrored := rooks&0xff == rooks>>56 && rooks != 0 && shuffled.King(board.White).File() == shuffled.King(board.Black).File()
		if mirrored && rooks.Count() == len(fields[2]) && (standard.Chess960() || standard.Setup().CastlingRooks != rooks) {
			only960++
		}
	}
	const fewest = 3
	return only960 >= fewest && 3*only960 > withRights
}

func (in inference) confirm(c *column, suggested role) role {
	fits := true
	switch suggested {
	case eitherRole:
		c.guessed = true
		if !in.has(resultRole) && in.holdsResults(c) && !in.hasMateFlag() && (in.typed.ScoreUnit == "" || in.has(evalRole) || !in.mostly(c, isScore)) {
			return resultRole
		}
		suggested, fits = evalRole, in.namesScore(c) && (in.isEmpty(c) || in.mostly(c, isScore))
	case evalRole:
		fits = in.namesScore(c)
	case resultRole:
		fits = !in.mostly(c, threeShares.MatchString)
	case mateRole:
		fits = in.isEmpty(c) || c.searched || in.mostly(c, isScore)
	case nodesRole:
		fits = c.searched
	case clockRole:
		fits = in.isEmpty(c) || in.mostly(c, func(text string) bool { _, ok := parseClock(text); return ok })
	case isMateRole:
		fits = in.mostly(c, oneOf("cp", "mate", "true", "false")) || plainName(c.name) == "ismate"
	case bestRole, moveRole:
		fits = in.isEmpty(c) || c.searched || in.mostly(c, moveShape.MatchString)
	case solutionRole:
		fits = in.isPuzzles(c)
	case ratingRole, themesRole:
		fits = in.has(solutionRole)
	case gameRole:
		fits = !in.has(solutionRole)
	}
	if !fits {
		return unread
	}
	return suggested
}

// namesScore is for a column whose name ends as a score's does. It turns down prev_eval and
// loss_cp, and a "score" that stays between 0 and 100 for long, which is a percentage or a grade.
func (in inference) namesScore(c *column) bool {
	graded := !evalWord.MatchString(c.key) && in.given.ScoreUnit == "" && areCounts(in.values(c), 100)
	return !graded && !isOtherScore(c)
}

func (in inference) hasMateFlag() bool {
	return slices.ContainsFunc(in.columns, func(c *column) bool { return in.mostly(c, oneOf("cp", "mate")) })
}

func (in inference) isPuzzles(moves *column) bool {
	return in.lookUp("rating") != nil && in.mostly(moves, uciMoves.MatchString)
}

// confirmOpcode takes a comment for the result only if it is written as one. By
// custom c9 may also have it as a number.
func (in inference) confirmOpcode(c *column, suggested role) role {
	if suggested != resultRole {
		return suggested
	}
	c.comment = true
	if in.mostly(c, isPlainResult) || c.name == "c9" && in.any(c, isResult) {
		return resultRole
	}
	return unread
}

var puzzleColumns = strings.Fields("PuzzleId FEN Moves Rating RatingDeviation Popularity NbPlays Themes GameUrl OpeningTags")

// assignByValue takes the columns after the FEN or, if there are none, those before it.
func (in inference) assignByValue(fen *column) {
	own := in.columns[:len(in.columns)-len(in.constants)]
	after := own[min(fen.number, len(own)):]
	if fen.number == 2 && len(after) > 0 && in.mostly(after[0], uciMoves.MatchString) {
		for i, c := range own[:min(len(own), len(puzzleColumns))] {
			c.name = puzzleColumns[i]
			in.assign(c, map[string]role{"Moves": solutionRole, "Rating": ratingRole, "Themes": themesRole}[c.name])
		}
		return
	}
	if in.Separator == '|' && len(after) == 2 && in.mostly(after[0], isScore) && in.holdsResults(after[1]) {
		in.assign(after[0], evalRole) // even if every score in sight is 0
		in.assign(after[1], resultRole)
	}
	if len(after) == 0 {
		after = own
	}
	for _, c := range after {
		if c.role != unread || c.number < fen.number && in.neverFalls(c) {
			continue // it may number the rows or the games
		}
		c.guessed = true
		switch {
		case c != after[len(after)-1] && all(in.values(c), oneOf("=")): // as in "FEN = 35"
			c.role = ignoredRole
		case in.holdsResults(c):
			in.assign(c, resultRole)
		case in.mostly(c, isScore):
			in.assign(c, evalRole)
		case in.mostly(c, moveShape.MatchString):
			in.assign(c, bestRole)
		}
	}
}

// neverFalls tells a column of whole numbers in order.
func (in inference) neverFalls(c *column) bool {
	last := math.Inf(-1)
	return !in.any(c, func(text string) bool {
		n, ok := parseNumber(text)
		falls := n < last
		last = n
		return !ok || falls || n != math.Trunc(n)
	})
}

// countsUp tells a column of row numbers.
func (in inference) countsUp(c *column) bool {
	cells := in.values(c)
	return in.neverFalls(c) && len(cells) == len(slices.Compact(cells))
}

// holdsResults is false as soon as a number shows the column to hold scores.
func holdsResults(cells []string) bool {
	classes := all(cells, oneOf("0", "1", "2")) && slices.Contains(cells, "0") && slices.Contains(cells, "1")
	return classes || mostly(cells, isResult) && !slices.ContainsFunc(cells, func(text string) bool { return isScore(text) && !isResult(text) })
}

func (in inference) holdsResults(c *column) bool { return holdsResults(in.values(c)) }

// dropEarlierMoves leaves a column of moves unread if they lead to the positions
// and not away from them.
func (in inference) dropEarlierMoves(fen *column) {
	c := in.find(moveRole)
	if _, named := in.named[string(moveRole)]; c == nil || named || in.Opcodes {
		return
	}
	if legal, all := in.countLegal(c, fen); 2*legal < all {
		c.role = ignoredRole
		in.warnings = append(in.warnings, fmt.Sprintf(
			"%s is not read: its moves are not legal in their positions, and may be those that led there; --columns move= says so", c))
	}
}
