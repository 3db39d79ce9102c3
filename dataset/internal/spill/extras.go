package spill

import (
	"slices"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/internal/schema"
)

// extras are the optional columns of one label, such as its MultiPV lines and WDL:
// for each of extraColumns a length of two bytes, and that many bytes. They follow a
// Pick or a row only if its extraCount is not 0, so that other records stay small.
type extras []byte

// An extraCount is the number of a label's extras that are not null. Where a
// position has several labels, the one with the most is kept.
type extraCount uint8

type extraColumn struct {
	schema.RowCodec[dataset.Batch]
	bit    dataset.Columns
	flip   func([]byte)
	absent bool
}

var extraColumns = extraColumnsOf(dataset.Form{})

func extraColumnsOf(form dataset.Form) (columns []extraColumn) {
	for _, c := range form.RowSchema().All() {
		if c.Extra {
			columns = append(columns, extraColumn{c.Codec.(schema.RowCodec[dataset.Batch]), dataset.Columns(c.Bit), c.Flip, c.Absent})
		}
	}
	return columns
}

// ExtraColumns returns the columns that AppendLoose takes from a batch.
func ExtraColumns() (set dataset.Columns) {
	for _, c := range extraColumns {
		set |= c.bit
	}
	return set
}

// appendExtras appends the extras of row i, unless all are null.
func appendExtras(dst []byte, b *dataset.Batch, i int) (_ []byte, count extraCount) {
	start := len(dst)
	for _, c := range extraColumns {
		raw := c.Bytes(b, i)
		dst, count = append(le.AppendUint16(dst, uint16(len(raw))), raw...), count+extraCount(bit(len(raw) > 0))
	}
	if count == 0 {
		return dst[:start], 0
	}
	return dst, count
}

// next splits off one column's bytes. Empty extras give a null.
func (e extras) next() (raw []byte, rest extras) {
	if len(e) == 0 {
		return nil, nil
	}
	end := 2 + int(le.Uint16(e))
	return e[2:end], e[end:]
}

// cutExtras splits what follows a Pick or a row.
func cutExtras(b []byte, count extraCount) (e extras, rest []byte) {
	if count == 0 {
		return nil, b
	}
	end := 0
	for range extraColumns {
		end += 2 + int(le.Uint16(b[end:]))
	}
	return b[:end], b[end:]
}

// flipIf turns the extras to the other side's view, in place.
func (e extras) flipIf(flipped bool) {
	if !flipped {
		return
	}
	var raw []byte
	for _, c := range extraColumns {
		if raw, e = e.next(); len(raw) > 0 && c.flip != nil {
			c.flip(raw)
		}
	}
}

// unpack stores the extras, which may be empty, as row i of the columns that the dataset has.
func (e extras) unpack(columns []extraColumn, b *dataset.Batch, i int) {
	var raw []byte
	for _, c := range columns {
		if raw, e = e.next(); !c.absent {
			c.SetBytes(b, i, raw)
		}
	}
}

// An extrasKey names one of the labels that the copies of a game have for a row.
type extrasKey struct {
	rowKey
	label
}

// noteExtras keeps the first extras that come with each label, in White's view.
func (g *group) noteExtras(m *Pick, e extras) {
	key := extrasKey{keyOf(m), m.label()}
	if g.extras[key] != nil {
		return
	}
	if g.extras == nil {
		g.extras = map[extrasKey]extras{}
	}
	e = slices.Clone(e)
	e.flipIf(m.Flipped)
	g.extras[key] = e
}

// appendExtrasOf appends the extras of the label that a Pick has ended up with.
func (g *group) appendExtrasOf(dst []byte, m *Pick, flipped bool) []byte {
	start := len(dst)
	dst = append(dst, g.extras[extrasKey{keyOf(m), m.label()}]...)
	extras(dst[start:]).flipIf(flipped)
	return dst
}
