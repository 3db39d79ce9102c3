package mine

import (
	"encoding/binary"
	"encoding/json"

	"github.com/zeebo/xxh3"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/pgn"
)

// game is a game of the input.
type game struct {
	pgn.Game
	File string
	// Number counts the games that passed the filters, from 1.
	Number int64
	// Chain is a hash of this game and all before it, by which a resumed job
	// knows that its input has not changed.
	Chain uint64

	replayed []board.Position
}

// positions returns the position after each number of half-moves. The first
// call must come before goroutines share the game.
func (g *game) positions() []board.Position {
	if g.replayed == nil {
		g.replayed = make([]board.Position, 0, len(g.Moves)+1)
		for _, p := range g.Positions() {
			g.replayed = append(g.replayed, *p)
		}
	}
	return g.replayed
}

// gameJSON stands in for a game in JSON, with its start position as FEN.
type gameJSON struct {
	*plainGame
	Start    string
	Chess960 bool `json:",omitempty"`
}

type plainGame game

func (g *game) MarshalJSON() ([]byte, error) {
	return json.Marshal(gameJSON{(*plainGame)(g), g.Start.FEN(), g.Start.Chess960()})
}

func (g *game) UnmarshalJSON(text []byte) (err error) {
	stored := gameJSON{plainGame: (*plainGame)(g)}
	if err := json.Unmarshal(text, &stored); err != nil {
		return err
	}
	parse := board.ParseFEN
	if stored.Chess960 {
		parse = board.ParseFEN960
	}
	g.Start, err = parse(stored.Start)
	return err
}

// hash covers all of the game that a record can show.
func (g *game) hash(seed uint64) uint64 {
	text := g.Start.AppendFEN(nil)
	for _, tag := range g.Tags {
		text = append(append(append(append(text, 0), tag.Name...), 0), tag.Value...)
	}
	for _, move := range g.Moves {
		text = binary.LittleEndian.AppendUint16(text, uint16(move))
	}
	return xxh3.HashSeed(text, seed)
}

// firstExamined returns the index of the earliest position that is examined: the one before the move
// that leads to move number startMove.
func (g *game) firstExamined(startMove int) int {
	return min(max(0, 2*(min(startMove, 1<<20)-1)-1-g.Start.Ply()), len(g.Moves))
}

// examined returns the number of positions in the walk.
func (g *game) examined(startMove int) int64 { return int64(len(g.Moves) - g.firstExamined(startMove)) }
