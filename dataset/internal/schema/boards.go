package schema

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/chessmill/chessmill/dataset/internal/table"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/kernel"
)

// Boards is a column of boards in a layout. With a history, each row has so many,
// and otherwise one.
func Boards[B any](values func(*B) *[]encode.Planes, spec encode.Spec, layout string, history int) Codec[B] {
	b := boards[B]{values, spec, history}
	switch layout {
	case "packed":
		return packed[B]{b}
	case "sparse":
		return sparse[B]{b}
	}
	return dense[B]{b}
}

// boards is what the three layouts share.
type boards[B any] struct {
	slice[B, encode.Planes]
	spec    encode.Spec
	history int
}

func (c boards[B]) perRow() int           { return max(c.history, 1) }
func (c boards[B]) Resize(b *B, rows int) { c.slice.Resize(b, rows*c.perRow()) }

// makeRoom sizes signs for the boards. If the spec allows, the positive ones are
// the boards' own memory, which saves a copy.
func (c boards[B]) makeRoom(signs *table.Signs, all []encode.Planes) {
	words := len(all) * c.spec.Size() / 64
	if signs.Negative = table.Resize(signs.Negative, words); c.spec.IsBitboards() {
		signs.Positive = table.Values[uint64](table.Bytes(all))
	} else {
		signs.Positive = table.Resize(signs.Positive, words)
	}
}

func (c boards[B]) toSigns(signs *table.Signs, all []encode.Planes) {
	if c.makeRoom(signs, all); c.spec.IsBitboards() {
		clear(signs.Negative)
	} else {
		c.spec.ToSigns(signs.Positive, signs.Negative, all)
	}
}

func (c boards[B]) errValue() error {
	return fmt.Errorf("it holds a value that %s does not use", c.spec)
}

type packed[B any] struct{ boards[B] }

func (c packed[B]) Fields(name string) []table.Field {
	return []table.Field{{Name: name, Type: table.Words, Shape: []int{12 * c.perRow()}}}
}

func (c packed[B]) Encode(b *B, out []table.Column) { out[0].Data = table.Bytes(*c.slice(b)) }
func (c packed[B]) Target(b *B, out []table.Column) { c.Encode(b, out) }
func (c packed[B]) Decode(*B, []table.Column) error { return nil }

type dense[B any] struct{ boards[B] }

func (c dense[B]) Fields(name string) []table.Field {
	shape := c.spec.Shape()
	if c.history > 0 {
		shape = append([]int{c.history}, shape...)
	}
	return []table.Field{{Name: name, Type: table.Tensor, Shape: shape}}
}

func (c dense[B]) Encode(b *B, out []table.Column) { c.toSigns(&out[0].Signs, *c.slice(b)) }

func (c dense[B]) Target(b *B, out []table.Column) {
	signs := &out[0].Signs
	if c.makeRoom(signs, *c.slice(b)); c.spec.IsBitboards() {
		signs.Negative = signs.Negative[:0] // there must be none
	}
}

// Decode takes the signs if the file could be read straight into them, and otherwise the tensors.
func (c dense[B]) Decode(b *B, in []table.Column) error {
	all, signs, tensors := *c.slice(b), &in[0].Signs, table.Values[int8](in[0].Data)
	if len(tensors) == 0 && c.spec.IsBitboards() {
		return nil
	}
	c.makeRoom(signs, all)
	if len(tensors) > 0 && !kernel.Signs(signs.Positive, signs.Negative, tensors) || !c.spec.FromSigns(all, signs.Positive, signs.Negative) {
		return c.errValue()
	}
	return nil
}

// sparse works through the signs of a few rows at a time, so that they stay in the cache.
type sparse[B any] struct{ boards[B] }

const sparseRows = 64

func (sparse[B]) Fields(name string) []table.Field {
	return []table.Field{required(name+"_index", table.ListInt16), required(name+"_value", table.ListInt8)}
}

func (c sparse[B]) Encode(b *B, out []table.Column) {
	var signs table.Signs
	words := c.perRow() * c.spec.Size() / 64
	indexes, values := table.Values[int16](out[0].Data[:cap(out[0].Data)])[:0], out[1].Data[:0]
	offsets := append(out[0].Offsets[:0], 0)
	for some := range slices.Chunk(*c.slice(b), sparseRows*c.perRow()) {
		c.toSigns(&signs, some)
		for first := 0; first < len(signs.Positive); first += words {
			indexes, values = appendSparse(indexes, values, signs.Positive[first:][:words], signs.Negative[first:][:words])
			offsets = append(offsets, int32(len(values)))
		}
	}
	out[0], out[1] = table.Column{Data: table.Bytes(indexes), Offsets: offsets}, table.Column{Data: values, Offsets: offsets}
}

func appendSparse(indexes []int16, values []byte, positive, negative []uint64) ([]int16, []byte) {
	for word, minus := range negative {
		for set := positive[word] | minus; set != 0; set &= set - 1 {
			bit := bits.TrailingZeros64(set)
			indexes, values = append(indexes, int16(64*word+bit)), append(values, -byte(minus>>bit&1)|1)
		}
	}
	return indexes, values
}

func (c sparse[B]) Decode(b *B, in []table.Column) error {
	var signs table.Signs
	words, row := c.perRow()*c.spec.Size()/64, 0
	indexes, values := table.Values[int16](in[0].Data), table.Values[int8](in[1].Data)
	for some := range slices.Chunk(*c.slice(b), sparseRows*c.perRow()) {
		c.makeRoom(&signs, some)
		clear(signs.Positive)
		clear(signs.Negative)
		for first := 0; first < len(signs.Positive); first, row = first+words, row+1 {
			from, to := in[0].Offsets[row], in[0].Offsets[row+1]
			if in[1].Offsets[row] != from || in[1].Offsets[row+1] != to {
				return fmt.Errorf("row %d of a chunk has indexes and values that differ in number", row)
			}
			if !setSparse(signs.Positive[first:][:words], signs.Negative[first:][:words], indexes[from:to], values[from:to]) {
				return fmt.Errorf("row %d of a chunk has an index or value that %s does not use", row, c.spec)
			}
		}
		if !c.spec.FromSigns(some, signs.Positive, signs.Negative) {
			return c.errValue()
		}
	}
	return nil
}

// setSparse reports whether every index is in range, and every value 1 or −1.
func setSparse(positive, negative []uint64, indexes []int16, values []int8) bool {
	sets := [2][]uint64{positive, negative}
	for i, index := range indexes {
		word, value := int(uint16(index))/64, values[i]
		if word >= len(positive) || (value+1)&^2 != 0 {
			return false
		}
		sets[uint8(value)>>7][word] |= 1 << (index & 63)
	}
	return true
}
