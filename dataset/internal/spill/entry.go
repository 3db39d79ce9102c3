package spill

import (
	"math"
	"unsafe"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/internal/table"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/pgn"
)

// An entry is what one input says about one game. It is a header, then the
// game if the kind has one, then picks to its end. Entries sort by game, and
// then in input order, after what the dataset holds already.
type header struct {
	id    [8]byte // big-endian, as are the next two
	input [4]byte // from 1, or 0 for the dataset that is appended to
	_     [8]byte // the offset in that input, which only the sort looks at
	kind  kind
}

type kind uint8

const (
	wholeGame  kind = iota // gives a row for every position
	pickedGame             // gives a row for each of its picks
	loosePick              // one pick, perhaps with extras, for the game before it from the same input
	heldGame               // the dataset that is appended to has the game in its games table
	heldRows               // it also has ordinary rows of the game
	heldMined              // it has this mined row
)

// A Pick is a position of a game that is picked to become a row, with its labels.
type Pick struct {
	Ply, Count   int32
	Value, Clock float32 // or NaN
	Eval         board.Score
	EvalSource   int16
	Move, Best   int16 // in the move table
	Source       int8
	// Flipped says that Value, Eval, Move and Best are in Black's view.
	Flipped    bool
	extraCount extraCount
}

const pickSize = int(unsafe.Sizeof(Pick{}))

var nan = float32(math.NaN())

// PickOf returns the ordinary row of a game after i half-moves.
func PickOf(g *pgn.Game, i int) (m Pick) {
	m.set(g, i)
	return m
}

// appendPicks appends a game's first n ordinary rows.
func appendPicks(picks []Pick, g *pgn.Game, n int) []Pick {
	start := len(picks)
	picks = append(picks, make([]Pick, n)...)
	for i := range n {
		picks[start+i].set(g, i)
	}
	return picks
}

// set fills in a zero Pick in place. Building one and copying it is slower, because
// the processor cannot forward the narrow stores to a wide load.
func (m *Pick) set(g *pgn.Game, i int) {
	m.Ply, m.Count, m.Value, m.Clock = int32(g.Start.Ply()+i), 1, formats.ValueOf(g.Result), g.ClockAt(i)
	m.Eval, m.Move, m.Best = g.EvalAt(i), -1, -1
	if m.Clock < 0 {
		m.Clock = nan
	}
	if i < len(g.Moves) {
		m.Move = encode.MoveIndex(g.Moves[i], g.Start.Chess960(), false)
	}
}

// bytesOf views a value without pointers as bytes.
func bytesOf[T any](v *T) []byte { return table.Bytes(unsafe.Slice(v, 1)) }

// take copies a value from the start of b, and returns the rest.
func take[T any](v *T, b []byte) []byte { return b[copy(bytesOf(v), b):] }

func appendHeader(dst []byte, id int64, input int, offset int64, k kind) []byte {
	dst = be.AppendUint32(be.AppendUint64(dst, uint64(id)), uint32(input))
	return append(be.AppendUint64(dst, uint64(offset)), byte(k))
}

// AppendWhole appends the entry of a game that gives all its positions.
func AppendWhole(dst []byte, input int, file string, g *pgn.Game) []byte {
	dst = appendHeader(dst, GameID(g), input, g.Offset, wholeGame)
	return appendSlice(appendSlice(appendGame(dst, g, dataset.SourceGame, file), g.Evals), g.Clocks)
}

// AppendChain appends the entry of a chain, which gives a row for each of its
// records. It reuses picks, and returns them.
func AppendChain(dst []byte, input int, file string, c *formats.Chain, picks []Pick) ([]byte, []Pick) {
	picks = appendPicks(picks[:0], &c.Game, len(c.Scores))
	for i, score := range c.Scores {
		picks[i].Eval = score
	}
	for i, move := range c.Best {
		picks[i].Best = encode.MoveIndex(move, c.Start.Chess960(), false)
	}
	return AppendPicked(dst, input, &dataset.Game{Game: c.Game, ID: chainID(c), File: file}, picks...), picks
}

// AppendPicked appends the entry of a game that gives only the picked rows, and
// those of any AppendLoose from the same input.
func AppendPicked(dst []byte, input int, g *dataset.Game, picks ...Pick) []byte {
	dst = appendHeader(dst, g.ID, input, g.Offset, pickedGame)
	return append(appendGame(dst, &g.Game, g.Source, g.File), table.Bytes(picks)...)
}

// AppendLoose appends the entry of row i of a dataset that is read as input. m
// has all of it but its extras.
func AppendLoose(dst []byte, input int, b *dataset.Batch, i int, m *Pick) []byte {
	dst = appendHeader(dst, b.GameID[i], input, math.MaxInt64, loosePick)
	start := len(dst)
	dst, count := appendExtras(append(dst, bytesOf(m)...), b, i)
	view[Pick](dst[start:]).extraCount = count
	return dst
}

// AppendRecord appends the entry of a record of a list of positions.
func AppendRecord(dst []byte, input int, file string, r *formats.Record) []byte {
	g := dataset.Game{ID: recordID(r), Source: dataset.SourceList, File: file}
	g.Start, g.Result, g.Line, g.Offset = r.Position, r.Result, r.Line, r.Offset
	if g.Tags = r.Tags; r.Game != "" {
		g.Tags = append(g.Tags, pgn.Tag{Name: formats.SplitTag, Value: r.Game})
	}
	m, chess960 := PickOf(&g.Game, 0), r.Position.Chess960()
	m.Source, m.Value, m.Eval = dataset.SourceList, r.Value, r.Eval
	if r.HasClock {
		m.Clock = r.Clock
	}
	m.Move, m.Best = encode.MoveIndex(r.Move, chess960, false), encode.MoveIndex(r.Best, chess960, false)
	return AppendPicked(dst, input, &g, m)
}

// AppendHeldGame appends the entry that says that the dataset has a game.
// source is that of the rows it came with.
func AppendHeldGame(dst []byte, gameID int64, source int8) []byte {
	if source == dataset.SourceMined {
		return appendHeader(dst, gameID, 0, 0, heldGame)
	}
	return appendHeader(dst, gameID, 0, 0, heldRows)
}

// AppendHeldRow appends the entry that says that the dataset has a row.
func AppendHeldRow(dst []byte, gameID int64, ply int32, source int8) []byte {
	if source != dataset.SourceMined {
		return appendHeader(dst, gameID, 0, 0, heldRows)
	}
	return append(appendHeader(dst, gameID, 0, 0, heldMined), bytesOf(&Pick{Ply: ply})...)
}

func appendSlice[T any](dst []byte, values []T) []byte {
	raw := table.Bytes(values)
	return append(le.AppendUint32(dst, uint32(len(raw))), raw...)
}

func appendText(dst []byte, text string) []byte {
	return append(le.AppendUint32(dst, uint32(len(text))), text...)
}

// cut splits off what appendSlice or appendText wrote.
func cut(b []byte) (field, rest []byte) {
	end := 4 + le.Uint32(b)
	return b[4:end], b[end:]
}

// copyValues replaces values with those in raw, which need not be aligned.
func copyValues[T any](values []T, raw []byte) []T {
	values = table.Resize(values, len(raw)/int(unsafe.Sizeof(*new(T))))
	copy(table.Bytes(values), raw)
	return values
}
