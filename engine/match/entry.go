package match

import (
	"encoding/binary"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/internal/ending"
)

// An entry is a game in a journal. Its lists are packed, since a game at a tiny
// limit is played in little more time than JSON takes over its numbers.
type entry struct {
	Number       int
	FEN          string `json:",omitempty"`
	Chess960     bool   `json:",omitempty"`
	OpeningPlies int
	Random       []byte `json:",omitempty"`
	Moves        []byte
	Evals        []byte    // from the start position on
	Seconds      []float32 `json:",omitempty"`
	Result       int8
	Ending       ending.Reason
}

func (g *game) entry() *entry {
	e := &entry{
		Number: g.number, Chess960: g.start.Chess960(), OpeningPlies: g.openingPlies, Random: g.random,
		Moves: pack(g.moves), Evals: pack(g.evals), Result: int8(g.result), Ending: g.ending,
	}
	if g.start != board.Start() {
		e.FEN = g.start.FEN()
	}
	if g.limits[board.White].Clock > 0 || g.limits[board.Black].Clock > 0 {
		e.Seconds = g.seconds
	}
	return e
}

// game returns what the entry has of a game, which is enough to count and write it.
func (e *entry) game() (g *game, err error) {
	g = &game{
		number: e.Number, start: board.Start(), openingPlies: e.OpeningPlies, random: e.Random, seconds: e.Seconds,
		moves: unpack[board.Move](e.Moves), evals: unpack[board.Score](e.Evals), result: board.Result(e.Result), ending: e.Ending,
	}
	if e.Chess960 {
		g.start, err = board.ParseFEN960(e.FEN)
	} else if e.FEN != "" {
		g.start, err = board.ParseFEN(e.FEN)
	}
	return g, err
}

func pack[T board.Move | board.Score](values []T) []byte {
	packed := make([]byte, 0, 2*len(values))
	for _, value := range values {
		packed = binary.LittleEndian.AppendUint16(packed, uint16(value))
	}
	return packed
}

func unpack[T board.Move | board.Score](packed []byte) []T {
	values := make([]T, len(packed)/2)
	for i := range values {
		values[i] = T(binary.LittleEndian.Uint16(packed[2*i:]))
	}
	return values
}
