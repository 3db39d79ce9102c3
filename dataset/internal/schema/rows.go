// Package schema lists the columns of a dataset's files, and converts between
// them and batches of rows.
package schema

import (
	"encoding/json"
	"math"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset/internal/table"
	"github.com/chessmill/chessmill/encode"
)

// Format is the latest version of the dataset format.
const Format = 2

// fileFormat is the version in each file's metadata. Format 2 only adds columns,
// so a labelled copy can keep the files of its games table as they are.
const fileFormat = 1

// Batch has the fields of dataset.Batch, which documents them, so that one
// converts to the other.
type Batch struct {
	Len            int
	Board, History []encode.Planes
	Value          []float32
	Result         []int8
	Eval           []board.Score
	EvalSource     []int16
	Move, Best     []int16
	BlackToMove    []bool
	Castling       []int8
	Chess960       []bool
	EnPassant      []int8
	HalfmoveClock  []int16
	Ply            []int32
	NumberOfMoves  []int32
	Clock          []float32
	WhiteElo       []int16
	BlackElo       []int16
	GameID         []int64
	Source         []int8
	Count          []int32
	FEN            []string
	LineMoves      [][]int16
	LineEvals      [][]board.Score
	WDL            [][3]int16
}

// Settings has the fields of dataset.Settings, likewise.
type Settings struct {
	FileFormat, Compression string
	ChunkSize               int
	Val, Test               float64
	Dedupe, FEN             bool
	MultiPV                 int
	WDL, StripPaths         bool
}

// Description is dataset.Form, which decides the columns and format of the files.
type Description struct {
	encode.Encoding
	Layout string
	Settings
	SplitByTags bool // by player or date, which an append must follow
}

// Format returns the oldest version of the format that can hold the dataset. A
// release that would not know all of it then refuses it.
func (d Description) Format() int {
	if d.MultiPV > 0 || d.WDL || d.SplitByTags {
		return 2
	}
	return 1
}

func (d Description) file(fields []table.Field) table.Schema {
	metadata, _ := json.Marshal(struct {
		Format int `json:"format"`
		encode.Encoding
		Layout string `json:"layout"`
	}{fileFormat, d.Encoding, d.Layout})
	return table.Schema{Fields: fields, Metadata: string(metadata), Parquet: d.FileFormat == "parquet", Compression: d.Compression}
}

// A column ties one slice of a Batch to the fields that store it.
type column interface {
	fields() []table.Field
	// resize gives the slice room for so many rows.
	resize(b *Batch, rows int)
	// encode fills in one table column for each field. They may point into b.
	encode(b *Batch, out []table.Column)
	// target prepares the table columns for reading, and decode completes b.
	target(b *Batch, out []table.Column)
	decode(b *Batch, in []table.Column) error
}

// Rows is the schema of the shards.
type Rows struct {
	table.Schema
	columns []placedColumn
}

type placedColumn struct {
	column
	bit      uint32 // in a dataset.Columns
	from, to int    // its fields
}

// NewRows returns the schema of a dataset's shards.
func NewRows(d Description) *Rows {
	var r Rows
	var fields []table.Field
	for i, c := range rowColumns(d) {
		if c != nil {
			from := len(fields)
			fields = append(fields, c.fields()...)
			r.columns = append(r.columns, placedColumn{c, 1 << i, from, len(fields)})
		}
	}
	r.Schema = d.file(fields)
	return &r
}

// rowColumns lists the columns in the order of the bits of dataset.Columns,
// with nil for those that the dataset lacks.
func rowColumns(d Description) []column {
	optional := func(present bool, c column) column {
		if present {
			return c
		}
		return nil
	}
	return []column{
		newBoards(d, "board", 0, func(b *Batch) *[]encode.Planes { return &b.Board }),
		optional(d.History > 0, newBoards(d, "history", d.History, func(b *Batch) *[]encode.Planes { return &b.History })),
		plainOf(nullable("value", table.Float32, 0), func(b *Batch) *[]float32 { return &b.Value }),
		plainOf(nullable("result", table.Int8, math.MinInt8), func(b *Batch) *[]int8 { return &b.Result }),
		plainOf(nullable("eval", table.Int16, int64(board.NoScore)), func(b *Batch) *[]board.Score { return &b.Eval }),
		plainOf(nullable("eval_source", table.Int16, -1), func(b *Batch) *[]int16 { return &b.EvalSource }),
		plainOf(nullable("move", table.Int16, -1), func(b *Batch) *[]int16 { return &b.Move }),
		plainOf(nullable("best", table.Int16, -1), func(b *Batch) *[]int16 { return &b.Best }),
		plainOf(required("black_to_move", table.Bool), func(b *Batch) *[]bool { return &b.BlackToMove }),
		plainOf(required("castling", table.Int8), func(b *Batch) *[]int8 { return &b.Castling }),
		plainOf(required("chess960", table.Bool), func(b *Batch) *[]bool { return &b.Chess960 }),
		plainOf(nullable("en_passant", table.Int8, 0), func(b *Batch) *[]int8 { return &b.EnPassant }),
		plainOf(required("halfmove_clock", table.Int16), func(b *Batch) *[]int16 { return &b.HalfmoveClock }),
		plainOf(required("ply", table.Int32), func(b *Batch) *[]int32 { return &b.Ply }),
		plainOf(nullable("number_of_moves", table.Int32, -1), func(b *Batch) *[]int32 { return &b.NumberOfMoves }),
		plainOf(nullable("clock", table.Float32, 0), func(b *Batch) *[]float32 { return &b.Clock }),
		plainOf(nullable("white_elo", table.Int16, 0), func(b *Batch) *[]int16 { return &b.WhiteElo }),
		plainOf(nullable("black_elo", table.Int16, 0), func(b *Batch) *[]int16 { return &b.BlackElo }),
		plainOf(required("game_id", table.Int64), func(b *Batch) *[]int64 { return &b.GameID }),
		plainOf(required("source", table.Int8), func(b *Batch) *[]int8 { return &b.Source }),
		optional(d.Dedupe, plainOf(required("count", table.Int32), func(b *Batch) *[]int32 { return &b.Count })),
		optional(d.FEN, fens{}),
		optional(d.MultiPV > 0, lines{d.MultiPV}),
		optional(d.WDL, wdl{}),
	}
}

func required(name string, t table.Type) table.Field { return table.Field{Name: name, Type: t} }

func nullable(name string, t table.Type, null int64) table.Field {
	return table.Field{Name: name, Type: t, Nullable: true, Null: null}
}

// Resize gives every column that the dataset has room for so many rows.
func (r *Rows) Resize(b *Batch, rows int) {
	b.Len = rows
	for _, c := range r.columns {
		c.resize(b, rows)
	}
}

// Scratch is one goroutine's working memory for one schema.
type Scratch struct {
	columns []table.Column
	wanted  []*table.Column
	file    table.Scratch
}

// Encode replaces chunk with a batch that has all of the dataset's columns.
func (r *Rows) Encode(chunk *table.Chunk, b *Batch, s *Scratch) error {
	s.columns = table.Resize(s.columns, len(r.Fields))
	for _, c := range r.columns {
		c.encode(b, s.columns[c.from:c.to])
	}
	return chunk.Encode(&r.Schema, b.Len, s.columns)
}

// Read fills the columns of b whose bits are set, and empties the others.
func (r *Rows) Read(f *table.File, chunk int, bits uint32, b *Batch, s *Scratch) error {
	s.columns, s.wanted = table.Resize(s.columns, len(r.Fields)), table.Resize(s.wanted, len(r.Fields))
	clear(s.wanted)
	b.Len, b.History, b.Count, b.FEN = f.Rows(chunk), b.History[:0], b.Count[:0], b.FEN[:0]
	b.LineMoves, b.LineEvals, b.WDL = b.LineMoves[:0], b.LineEvals[:0], b.WDL[:0]
	for _, c := range r.columns {
		if bits&c.bit == 0 {
			c.resize(b, 0)
			continue
		}
		c.resize(b, b.Len)
		c.target(b, s.columns[c.from:c.to])
		for i := c.from; i < c.to; i++ {
			s.wanted[i] = &s.columns[i]
		}
	}
	if err := f.Read(chunk, s.wanted, &s.file); err != nil {
		return err
	}
	for _, c := range r.columns {
		if bits&c.bit == 0 {
			continue
		}
		if err := c.decode(b, s.columns[c.from:c.to]); err != nil {
			return err
		}
	}
	return nil
}

// plain is a column that is stored just as it lies in memory.
type plain[T any] struct {
	field table.Field
	slice func(*Batch) *[]T
}

func plainOf[T any](field table.Field, slice func(*Batch) *[]T) column { return plain[T]{field, slice} }

func (c plain[T]) fields() []table.Field               { return []table.Field{c.field} }
func (c plain[T]) resize(b *Batch, rows int)           { *c.slice(b) = table.Resize(*c.slice(b), rows) }
func (c plain[T]) encode(b *Batch, out []table.Column) { out[0].Data = table.Bytes(*c.slice(b)) }
func (c plain[T]) target(b *Batch, out []table.Column) { c.encode(b, out) }
func (c plain[T]) decode(*Batch, []table.Column) error { return nil }

type fens struct{}

func (fens) fields() []table.Field         { return []table.Field{required("fen", table.String)} }
func (fens) resize(b *Batch, rows int)     { b.FEN = table.Resize(b.FEN, rows) }
func (fens) target(*Batch, []table.Column) {}

func (fens) encode(b *Batch, out []table.Column) {
	out[0].Reset()
	for _, fen := range b.FEN {
		out[0].AppendString(fen)
	}
}

func (fens) decode(b *Batch, in []table.Column) error {
	all := string(in[0].Data)
	for i := range b.FEN {
		b.FEN[i] = all[in[0].Offsets[i]:in[0].Offsets[i+1]]
	}
	return nil
}
