package schema

import (
	"fmt"
	"math/bits"

	"github.com/chessmill/chessmill/dataset/internal/table"
	"github.com/chessmill/chessmill/encode"
)

// boards is what the three layouts of the board and history columns share.
type boards struct {
	name    string
	spec    encode.Spec
	history int // 0 for the board itself
	slice   func(*Batch) *[]encode.Planes
}

func newBoards(d Description, name string, history int, slice func(*Batch) *[]encode.Planes) column {
	b := boards{name, d.Spec, history, slice}
	switch d.Layout {
	case "packed":
		return packed{b}
	case "sparse":
		return sparse{b}
	}
	return dense{b}
}

func (c boards) perRow() int               { return max(c.history, 1) }
func (c boards) resize(b *Batch, rows int) { *c.slice(b) = table.Resize(*c.slice(b), rows*c.perRow()) }

func (c boards) damaged(row int, cause any) error {
	return fmt.Errorf("%w: column %s, row %d of its chunk: %v", table.ErrDamaged, c.name, row, cause)
}

type packed struct{ boards }

func (c packed) fields() []table.Field {
	return []table.Field{{Name: c.name, Type: table.Words, Shape: []int{12 * c.perRow()}}}
}

func (c packed) encode(b *Batch, out []table.Column) { out[0].Data = table.Bytes(*c.slice(b)) }
func (c packed) target(b *Batch, out []table.Column) { c.encode(b, out) }
func (c packed) decode(*Batch, []table.Column) error { return nil }

type dense struct{ boards }

func (c dense) fields() []table.Field {
	shape := c.spec.Shape()
	if c.history > 0 {
		shape = append([]int{c.history}, shape...)
	}
	return []table.Field{{Name: c.name, Type: table.Tensor, Shape: shape}}
}

// target offers room for the boards as signs. With twelve planes, that is the batch itself.
func (c dense) target(b *Batch, out []table.Column) {
	all, signs := *c.slice(b), &out[0].Signs
	if c.spec.Size() == 12*64 {
		signs.Positive, signs.Negative = table.Values[uint64](table.Bytes(all)), signs.Negative[:0]
		return
	}
	signs.Positive, signs.Negative = table.Resize(signs.Positive, 6*len(all)), table.Resize(signs.Negative, 6*len(all))
}

// encode gives the boards as signs. With twelve planes, they are the positive ones as they lie.
func (c dense) encode(b *Batch, out []table.Column) {
	all, planes, signs := *c.slice(b), c.spec.Size()/64, &out[0].Signs
	signs.Negative = table.Resize(signs.Negative, len(all)*planes)
	if planes == 12 {
		signs.Positive = table.Values[uint64](table.Bytes(all))
		clear(signs.Negative)
		return
	}
	signs.Positive = table.Resize(signs.Positive, len(all)*planes)
	for i := range all {
		copy(signs.Positive[6*i:], all[i][:6])
		copy(signs.Negative[6*i:], all[i][6:])
	}
}

func (c dense) decode(b *Batch, in []table.Column) error {
	all, size, tensors := *c.slice(b), c.spec.Size(), table.Values[int8](in[0].Data)
	if signs := in[0].Signs; len(tensors) == 0 {
		for i := range len(signs.Negative) / 6 {
			copy(all[i][:6], signs.Positive[6*i:])
			copy(all[i][6:], signs.Negative[6*i:])
		}
		return nil
	}
	for i := range all {
		planes, err := c.spec.Decode(tensors[i*size:][:size])
		if err != nil {
			return c.damaged(i/c.perRow(), err)
		}
		all[i] = planes
	}
	return nil
}

type sparse struct{ boards }

func (c sparse) fields() []table.Field {
	return []table.Field{required(c.name+"_index", table.ListInt16), required(c.name+"_value", table.ListInt8)}
}

func (sparse) target(*Batch, []table.Column) {}

func (c sparse) encode(b *Batch, out []table.Column) {
	all, planes := *c.slice(b), c.spec.Size()/64
	indexes, values := table.Values[int16](out[0].Data[:cap(out[0].Data)])[:0], out[1].Data[:0]
	offsets := append(out[0].Offsets[:0], 0)
	for i := range all {
		base := i % c.perRow() * c.spec.Size()
		for plane := range planes {
			var negative uint64
			if planes == 6 {
				negative = all[i][6+plane]
			}
			for set := all[i][plane] | negative; set != 0; set &= set - 1 {
				square := bits.TrailingZeros64(set)
				indexes = append(indexes, int16(base+64*plane+square))
				values = append(values, -byte(negative>>square&1)|1)
			}
		}
		if (i+1)%c.perRow() == 0 {
			offsets = append(offsets, int32(len(values)))
		}
	}
	out[0], out[1] = table.Column{Data: table.Bytes(indexes), Offsets: offsets}, table.Column{Data: values, Offsets: offsets}
}

func (c sparse) decode(b *Batch, in []table.Column) error {
	all, planes := *c.slice(b), c.spec.Size()/64
	indexes, values := table.Values[int16](in[0].Data), table.Values[int8](in[1].Data)
	clear(all)
	for row := range b.Len {
		from, to := in[0].Offsets[row], in[0].Offsets[row+1]
		if in[1].Offsets[row] != from || in[1].Offsets[row+1] != to {
			return c.damaged(row, "its indexes and values differ in number")
		}
		words := table.Values[uint64](table.Bytes(all[row*c.perRow() : (row+1)*c.perRow()]))
		for i, index := range indexes[from:to] {
			word, value := int(uint16(index))/64, values[int(from)+i]
			if word >= planes*c.perRow() || value != 1 && (value != -1 || planes != 6) {
				return c.damaged(row, fmt.Sprintf("%s has no value %d at index %d", c.spec, value, index))
			}
			if planes == 6 {
				word += word/6*6 + int(value>>1&6)
			}
			words[word] |= 1 << (index & 63)
		}
	}
	return nil
}
