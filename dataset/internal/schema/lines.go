package schema

import (
	"fmt"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset/internal/table"
)

// lines is the columns line_moves and line_evals, which are read together.
type lines struct{ most int }

func (lines) fields() []table.Field {
	return []table.Field{nullable("line_moves", table.ListInt16, 0), nullable("line_evals", table.ListInt16, 0)}
}

func (lines) resize(b *Batch, rows int) {
	b.LineMoves, b.LineEvals = table.Resize(b.LineMoves, rows), table.Resize(b.LineEvals, rows)
}

func (lines) target(*Batch, []table.Column) {}

func (lines) encode(b *Batch, out []table.Column) {
	out[0].Reset()
	out[1].Reset()
	for i := range b.LineMoves {
		appendList(&out[0], b.LineMoves[i])
		appendList(&out[1], b.LineEvals[i])
	}
}

func (c lines) decode(b *Batch, in []table.Column) error {
	cutLists(b.LineMoves, &in[0])
	cutLists(b.LineEvals, &in[1])
	if err := CheckLines(b.LineMoves, b.LineEvals, c.most); err != nil {
		return fmt.Errorf("%w: %w", table.ErrDamaged, err)
	}
	return nil
}

// CheckLines reports a row whose moves and evals do not pair up, or are too many.
func CheckLines(moves [][]int16, evals [][]board.Score, most int) error {
	for i := range moves {
		if len(moves[i]) != len(evals[i]) || len(moves[i]) > most {
			return fmt.Errorf("row %d of a chunk has %d line_moves and %d line_evals, with multipv %d", i, len(moves[i]), len(evals[i]), most)
		}
	}
	return nil
}

func appendList[T ~int16](c *table.Column, items []T) {
	c.Data = append(c.Data, table.Bytes(items)...)
	c.Offsets = append(c.Offsets, int32(len(c.Data)/2))
}

// cutLists copies a column's items, as its memory is used again, and gives each row its own.
func cutLists[T ~int16](rows [][]T, c *table.Column) {
	items := append([]T(nil), table.Values[T](c.Data)...)
	for i := range rows {
		from, to := c.Offsets[i], c.Offsets[i+1]
		rows[i] = items[from:to:to]
	}
}

// wdl is stored as a list, since Parquet has no arrays of a fixed size.
type wdl struct{}

func (wdl) fields() []table.Field         { return []table.Field{nullable("wdl", table.ListInt16, 0)} }
func (wdl) resize(b *Batch, rows int)     { b.WDL = table.Resize(b.WDL, rows) }
func (wdl) target(*Batch, []table.Column) {}

func (wdl) encode(b *Batch, out []table.Column) {
	out[0].Reset()
	for i := range b.WDL {
		items := b.WDL[i][:]
		if b.WDL[i] == [3]int16{} {
			items = nil
		}
		appendList(&out[0], items)
	}
}

func (wdl) decode(b *Batch, in []table.Column) error {
	clear(b.WDL)
	for i := range b.WDL {
		items := table.Values[int16](in[0].Data)[in[0].Offsets[i]:in[0].Offsets[i+1]]
		if len(items) != 0 && len(items) != 3 {
			return fmt.Errorf("%w: row %d of a chunk has a wdl of %d numbers", table.ErrDamaged, i, len(items))
		}
		copy(b.WDL[i][:], items)
	}
	return nil
}
