// Package pgn reads and writes chess games as text.
//
// The reader takes files as they are found in the wild: compressed, in any
// usual encoding, with loose notation and the odd broken game. It keeps each
// game's tags and main line, with the scores and clocks from its comments.
// [File] and [Games] are the way in.
package pgn

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/chessmill/chessmill/board"
)

// NoClock stands for the absence of a clock reading.
const NoClock = -1

// A Tag is a tag pair, unescaped and in UTF-8.
type Tag struct{ Name, Value string }

// A Game is the main line of a game. Every move in it is legal.
type Game struct {
	Tags  []Tag
	Start board.Position
	Moves []board.Move
	// Evals[i] is the score for White after Moves[i], or board.NoScore.
	// It is empty if the game has no score at all.
	Evals []board.Score
	// Doubt, if not "", says why the scores in the game's comments were left unread:
	// their form, view or unit is unclear. Evals is then empty.
	Doubt string
	// Clocks[i] is the seconds left to the player who made Moves[i], or NoClock.
	// It is empty if the game has no clock at all.
	Clocks []float32
	// Result is as recorded; see PlayedResult.
	Result board.Result

	// Line (from 1) and Offset (in bytes, after decompression) say where the
	// game begins in its input.
	Line, Offset int64
}

// Tag returns the value of a tag, or "". Names ignore case, and of several tags
// with one name the last counts.
func (g *Game) Tag(name string) string {
	if i := g.tagIndex(name); i >= 0 {
		return g.Tags[i].Value
	}
	return ""
}

// SetTag changes the value of a tag, or adds the tag.
func (g *Game) SetTag(name, value string) {
	if i := g.tagIndex(name); i >= 0 {
		g.Tags[i].Value = value
		return
	}
	g.Tags = append(g.Tags, Tag{name, value})
}

func (g *Game) tagIndex(name string) int {
	for i := len(g.Tags) - 1; i >= 0; i-- {
		if g.Tags[i].is(name) {
			return i
		}
	}
	return -1
}

func (t *Tag) is(name string) bool {
	return len(t.Name) == len(name) && strings.EqualFold(t.Name, name)
}

// Date returns the Date tag, or the UTCDate tag if that one does not give a year.
func (g *Game) Date() string {
	date := g.Tag("Date")
	if date == "" || date[0] < '1' || date[0] > '9' {
		if utc := g.Tag("UTCDate"); utc != "" {
			return utc
		}
	}
	return date
}

// mover returns the side that plays Moves[i].
func (g *Game) mover(i int) board.Color { return g.Start.Turn() ^ board.Color(i&1) }

// Elo returns a player's rating, or 0 if it is unknown.
func (g *Game) Elo(c board.Color) int {
	// Lichess marks a provisional rating with a question mark.
	text := strings.TrimRight(strings.TrimSpace(g.Tag([...]string{"WhiteElo", "BlackElo"}[c&1])), "?")
	if text == "" || len(text) > 4 {
		return 0
	}
	elo, _ := strconv.Atoi(text)
	return max(elo, 0)
}

// Positions yields every position of the game, one more than it has moves, with
// the number of half-moves played. Each replaces the one before; copy it to keep it.
func (g *Game) Positions() iter.Seq2[int, *board.Position] {
	return func(yield func(int, *board.Position) bool) {
		position := g.Start
		for i, m := range g.Moves {
			if !yield(i, &position) {
				return
			}
			position.Play(m)
		}
		yield(len(g.Moves), &position)
	}
}

// EvalAt returns the score for White after i half-moves, or board.NoScore.
func (g *Game) EvalAt(i int) board.Score {
	if i < 1 || i > len(g.Evals) {
		return board.NoScore
	}
	return g.Evals[i-1]
}

// ClockAt returns the seconds left to the side that is to move after i
// half-moves, which is its clock after its previous move, or NoClock.
func (g *Game) ClockAt(i int) float32 {
	if i < 2 || i-1 > len(g.Clocks) {
		return NoClock
	}
	return g.Clocks[i-2]
}

// Clone returns a copy that shares no memory with g, not even that of its strings.
func (g *Game) Clone() *Game {
	clone := *g
	clone.Moves, clone.Evals, clone.Clocks = cloneOrNil(g.Moves), cloneOrNil(g.Evals), cloneOrNil(g.Clocks)
	clone.Tags = cloneOrNil(g.Tags)
	size := 0
	for _, t := range g.Tags {
		size += len(t.Name) + len(t.Value)
	}
	var text strings.Builder
	text.Grow(size)
	keep := func(s string) string {
		text.WriteString(s)
		return text.String()[text.Len()-len(s):]
	}
	for i, t := range g.Tags {
		clone.Tags[i] = Tag{keep(t.Name), keep(t.Value)}
	}
	return &clone
}

func cloneOrNil[T any](s []T) []T {
	if len(s) == 0 {
		return nil
	}
	return slices.Clone(s)
}
