// Package columns is the one mapping from the columns of a table to their roles.
// It serves CSV, EPD opcodes, JSON and the binary tables, for games and for positions.
// A label is read by a convention that its name or its values show, or as the user
// says. A column that looks like a label and is not read is reported.
//
// A container fills a Sample with its first rows and calls Infer. It then gives each
// row to a Decoder: Add for each cell that the Mapping Reads, and Finish. Every cell is text:
//
//   - Null is "". A number is decimal with a point, a boolean is true or false, and a
//     date or time is as in ISO 8601. Bytes that are no text are left out.
//   - Each leaf of a struct is a column, named by its path with dots: players.white.rating.
//   - A list is one cell, with Separator(1) between its items. A null item is "". The
//     items of a list within a list have Separator(2) between them, and so on, so the
//     argument is Parquet's repetition level.
//   - A list of structs is a list for each leaf, with an item for every struct:
//     analysis.eval and analysis.mate. List levels add nothing to a name.
//
// Values that hold for all rows, and the file's metadata, go into the Sample alone.
package columns

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/pgn"
)

// MaxColumns bounds the memory of a row.
const MaxColumns = 10_000

const games = formats.Games

// A role is what a column holds. Those of formats.Roles have the same names.
type role string

const (
	unread     role = ""
	fenRole    role = "fen" // in a table of games, of the start
	movesRole  role = "moves"
	pgnRole    role = "pgn"
	evalRole   role = "eval"
	mateRole   role = "mate"
	resultRole role = "result"
	bestRole   role = "best"
	moveRole   role = "move"
	gameRole   role = "game"
	clockRole  role = "clock"

	ignoredRole   role = "ignored" // at the user's word
	eitherRole    role = "either"  // a score or a result: its values must tell
	isMateRole    role = "is mate" // says whether the score counts moves
	depthRole     role = "depth"
	nodesRole     role = "nodes"
	solutionRole  role = "solution"
	ratingRole    role = "rating"
	themesRole    role = "themes"
	halfMovesRole role = "hmvc"
	numberRole    role = "fmvn"

	tagRole    role = "tag"
	statusRole role = "status"
	evalsRole  role = "evals" // a score for each move
	matesRole  role = "mates"
	clocksRole role = "clocks"
)

type column struct {
	name   string // "" without a header
	key    string // by which conventions know it
	number int    // from 1
	role   role
	// guessed says that the role comes from the first rows' values, so that a
	// later row can contradict it.
	guessed bool
	// comment says that cells which do not fit the role are other text.
	comment bool
	// watched says that the column is unread and was empty in the first rows.
	watched bool
	// searched says that the column is a field of a position's list of searches.
	searched bool
	// folder says that the column comes from a folder's name.
	folder bool
	tag    tagRule
}

func newColumn(name string, number int) *column {
	field := searchField.FindString(name)
	return &column{name: name, key: plainName(name[len(field):]), number: number, searched: field != ""}
}

// String names the column in a message.
func (c *column) String() string {
	if c.name == "" {
		return "column " + strconv.Itoa(c.number)
	}
	return fmt.Sprintf("column %.40q", c.name)
}

// flag is what gives the column a role.
func (c *column) flag(r role) string {
	switch {
	case c.name == "":
		return fmt.Sprintf("--columns %s=%d", r, c.number)
	case strings.ContainsFunc(c.name, func(c rune) bool { return !isAlphanumeric(c) && c != '_' && c != '.' }):
		return fmt.Sprintf("--columns %s=%.40q", r, c.name)
	}
	return fmt.Sprintf("--columns %s=%.40s", r, c.name)
}

// A Sample is the first rows of a table, from which its mapping is worked out.
type Sample struct {
	Names []string // nil without a header
	Rows  [][]string

	// Source may be nil. A folder above it with a name such as result=1 is a further column,
	// which the Decoder adds to each row.
	Source *input.Source
	// Metadata is the file's or schema's keys and values. Those of a dataset's shard
	// say how its labels are stored.
	Metadata map[string]string

	// Keyed says that each cell comes with its name, so later rows may bring new ones.
	Keyed bool
	// Opcodes says that the names are EPD's.
	Opcodes bool
	// Separator is that of a text table. Bars and semicolons have conventions of their own.
	Separator byte
}

// Separator returns the byte between two items of a list at the given depth, from 1.
func Separator(depth int) byte { return byte(0x20 - min(depth, 3)) }

// Set fills a cell of the last row of a sample that is Keyed.
func (s *Sample) Set(name, text string) {
	i := slices.Index(s.Names, name)
	if i < 0 && len(s.Names) == maxKeys {
		return
	} else if i < 0 {
		i, s.Names = len(s.Names), append(s.Names, strings.Clone(name))
	}
	row := &s.Rows[len(s.Rows)-1]
	for len(*row) <= i {
		*row = append(*row, "")
	}
	(*row)[i] = strings.Clone(text)
}

// maxKeys is how many names are remembered. Others are looked up each time.
const maxKeys = 500

// A Mapping says how to read the rows of one table. Goroutines may share it.
type Mapping struct {
	comments *pgn.Scores // how the scores in the comments of games are read

	Holds input.Content
	// Searches says that a row is one line of one search of its position.
	Searches bool

	columns   []*column
	constants []cell
	numbered  bool // the table has no header
	opcodes   bool
	named     map[string]string // the columns that the user named, by role

	given        formats.Options // by flags and names
	typed        formats.Options // by flags
	opts         formats.Options // with nothing left open
	signs, shown uint16          // of this table, and of its input
	unitsInPawn  float64
	clockUnit    float32

	inMoves map[role]bool // the labels that the text of the games has
	side    *column       // in a table of games, the colour whose results are the "mover's"

	numericResults bool
	forLastMover   bool // the scores are for the side that is not to move
	wIsWhite       bool // among the results, and not a win
	slashedDates   bool // whose day and month could be either way round
	decimalComma   bool
	chess960       bool // KQkq name the outermost rooks
	lichess        bool
	shard          bool // of a dataset
	tagged         bool // some column has one of PGN's tags

	warnings        []string
	doubt, conflict error // within the table, and with other tables
}

func (m *Mapping) find(r role) *column {
	if i := slices.IndexFunc(m.columns, func(c *column) bool { return c.role == r }); i >= 0 {
		return m.columns[i]
	}
	return nil
}

func (m *Mapping) has(r role) bool { return m.find(r) != nil }

// isOpen reports whether a role is still to be had.
func (m *Mapping) isOpen(r role) bool {
	_, named := m.named[string(r)]
	return !named && !m.has(r)
}

// Reads reports whether the cells of a column, counted from 0, matter at all.
func (m *Mapping) Reads(i int) bool {
	c := m.columns[i]
	return c.watched || c.role != unread && c.role != ignoredRole
}

// Kind is what the table was recognised as.
func (m *Mapping) Kind(format string) input.Kind {
	return input.Kind{Format: format, Holds: m.Holds, Continues: m.Searches, Signs: input.Signs{Input: m.signs}}
}

// Conventions says how the table is read, since the file does not.
func (m *Mapping) Conventions() formats.Conventions {
	c := formats.Conventions{
		Options: m.opts, Stated: m.typed, Note: m.describe(), Warnings: m.warnings, Doubt: cmp.Or(m.doubt, m.conflict), Tagged: m.tagged,
	}
	c.Stated.ScoreUnit = m.given.ScoreUnit
	if !m.numericResults || m.shard {
		c.Stated.ResultView = m.opts.ResultView
	}
	if m.shard && m.given.ScoreView != "" {
		c.Stated.ScoreView = m.given.ScoreView
	} else if m.shard && m.has(evalRole) && m.shown&(whiteScores|moverScores) == 0 {
		c.Doubt = errors.New("these are a dataset's rows, but nothing shows whether it was built with --flip; give --score-view mover if so, else --score-view white")
	}
	if m.slashedDates && bits.OnesCount16(m.shown&(dayFirst|monthFirst)) != 1 {
		c.Warnings = append(c.Warnings, "the dates do not show whether the day or the month comes first, so the filters cannot read them; save them as 2021-03-14")
	}
	return c
}

func (m *Mapping) describe() string {
	if m.has(solutionRole) {
		return "Lichess puzzles, each taken after the opponent's first move"
	}
	view := map[string]string{formats.White: "White", formats.Mover: "the side to move"}
	scale := map[string]string{formats.Points: "1, 0.5 or 0", formats.Signed: "1, 0 or -1", formats.Classes: "2, 1 or 0"}
	scoreView := view[m.opts.ScoreView]
	if m.forLastMover {
		scoreView = "the side that has just moved"
	}
	if m.side != nil {
		view[formats.Mover] = "the side in " + m.side.String()
	}
	unit := m.opts.ScoreUnit
	if unit != formats.Pawns && unit != formats.Centipawns {
		unit += " to a pawn"
	}
	var parts []string
	for _, c := range m.columns {
		name := c.String()
		if m.opcodes {
			name = c.name
		}
		switch {
		case c.role == movesRole || c.role == pgnRole:
			parts = append(parts, "games, with their moves in "+name)
		case c.role == evalRole || c.role == evalsRole:
			parts = append(parts, fmt.Sprintf("%s is read as %s for %s", name, unit, scoreView))
		case c.role == mateRole:
			parts = append(parts, name+" counts the moves to mate")
		case c.role == resultRole && !m.numericResults:
			parts = append(parts, name+" is the result")
		case c.role == resultRole:
			parts = append(parts, fmt.Sprintf("%s is the result, %s for %s", name, scale[m.opts.ResultScale], view[m.opts.ResultView]))
		case c.role == clockRole:
			parts = append(parts, name+" is the seconds left to the side to move")
		case c.role == gameRole:
			parts = append(parts, name+" names the game")
		}
	}
	if m.Searches {
		parts = append(parts, "a position gets the first line of its deepest search")
	}
	if m.shown&listsFromStart != 0 && m.has(evalsRole) {
		parts = append(parts, "a game's first score is that of its start position")
	}
	if m.chess960 {
		parts = append(parts, "the positions are Chess960")
	}
	if len(parts) == 0 {
		return "positions without scores or results"
	}
	return strings.Join(parts, "; ")
}
