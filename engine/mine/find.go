package mine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/pgn"
)

const maxPVLength = 5

// Find is a searched position of a game.
type Find struct {
	Game *pgn.Game
	// Played is the number of the game's half-moves that lead to Position.
	Played   int
	Position board.Position

	// Best and Second are the scores of the two best moves, for the side to
	// move. Second is board.NoScore if the engine gave none.
	Best, Second board.Score
	PV           []board.Move // the best line's first few moves
	Depth        int
	Seconds      int
	Complexity   int // how often the engine changed its best move
	// Disagreement is the network's expected score for the side to move less
	// the engine's, if the position was kept for that; otherwise 0.
	Disagreement float64
}

// Line returns the best line in SAN.
func (f *Find) Line() []string {
	position, line := f.Position, make([]string, len(f.PV))
	for i, move := range f.PV {
		line[i] = position.SAN(move)
		position.Play(move)
	}
	return line
}

// origin names the game: "White - Black, Event, Site, Date, R" and the round.
func (f *Find) origin() string {
	return fmt.Sprintf("%s - %s, %s, %s, %s, R%s",
		f.tag("White"), f.tag("Black"), f.tag("Event"), f.tag("Site"), f.tag("Date"), f.tag("Round"))
}

func (f *Find) tag(name string) string {
	if name == "Date" {
		return cmp.Or(f.Game.Date(), "????.??.??")
	}
	return cmp.Or(f.Game.Tag(name), "?")
}

// epd returns the find as one line of EPD.
func (f *Find) epd(engine string) []byte {
	p, line := &f.Position, f.Line()
	second := "none"
	if f.Second != board.NoScore {
		second = fmt.Sprint(int(f.Second))
	}
	text := fmt.Appendf(p.AppendEPD(nil), " bm %s; ce %d; sm %s; acd %d; acs %d; fmvn %d; hmvc %d; pv %s;",
		line[0], int(f.Best), p.SAN(f.Game.Moves[f.Played]), f.Depth, f.Seconds,
		p.MoveNumber(), p.HalfmoveClock(), strings.Join(line, " "))
	comments := []string{f.origin(), fmt.Sprint("Complexity: ", f.Complexity), "bestscore2: " + second, "Analyzing engine: " + engine}
	if f.Disagreement != 0 {
		comments = append(comments, fmt.Sprintf("Disagreement: %+.3f", f.Disagreement))
	}
	for i, comment := range comments {
		text = append(appendQuoted(fmt.Appendf(text, " c%d ", i), comment), ';')
	}
	return append(text, '\n')
}

// appendQuoted writes an EPD string, which stays on its line whatever it holds.
func appendQuoted(text []byte, s string) []byte {
	text = append(text, '"')
	for _, c := range []byte(s) {
		if c == '"' || c == '\\' {
			text = append(text, '\\')
		}
		text = append(text, max(c, ' '))
	}
	return append(text, '"')
}

// puzzle returns the find as a game of one move, the best; with leadIn, the
// game's move before it comes first. positions are those of the whole game.
func (f *Find) puzzle(leadIn bool, positions []board.Position) []byte {
	game := pgn.Game{Tags: slices.Clone(f.Game.Tags), Start: f.Position, Moves: f.PV[:1]}
	for _, name := range []string{"Event", "Site", "Date", "Round", "White", "Black"} {
		game.SetTag(name, f.tag(name))
	}
	if leadIn && f.Played > 0 {
		game.Start = positions[f.Played-1]
		game.Moves = []board.Move{f.Game.Moves[f.Played-1], f.PV[0]}
	}
	end := f.Position
	end.Play(f.PV[0])
	game.Result = end.Outcome()
	return game.AppendPGN(nil, nil)
}
