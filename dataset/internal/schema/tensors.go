package schema

import (
	"github.com/chessmill/chessmill/dataset/internal/table"
	"github.com/chessmill/chessmill/encode"
)

// Tensors is the column of a published spec. It is written from the stored form of the
// tensors, and reading fills in the boards too. A dataset stores planes as bits;
// only the stream of the encode command may expand them to the dense layout.
func Tensors[B any](boards func(*B) *[]encode.Planes, stored func(*B) *[]byte, spec encode.Spec, layout string) Codec[B] {
	return tensors[B]{boards, stored, spec, layout == "dense"}
}

type tensors[B any] struct {
	boards slice[B, encode.Planes]
	stored slice[B, byte]
	spec   encode.Spec
	dense  bool
}

func (c tensors[B]) Fields(name string) []table.Field {
	if c.dense {
		return []table.Field{{Name: name, Type: table.Tensor, Shape: c.spec.Shape(), Unsigned: true}}
	}
	return []table.Field{{Name: name, Type: table.Words, Shape: []int{c.spec.StoredSize() / 8}}}
}

func (c tensors[B]) Resize(b *B, rows int) {
	c.boards.Resize(b, rows)
	c.stored.Resize(b, rows*c.spec.StoredSize())
}

func (c tensors[B]) Encode(b *B, out []table.Column) {
	size, stored := c.spec.Size(), c.spec.StoredSize()
	if !c.dense || size == stored {
		out[0].Data = *c.stored(b)
		return
	}
	rows := len(*c.boards(b))
	out[0].Data = table.Resize(out[0].Data, rows*size)
	for i := range rows {
		c.spec.Expand(out[0].Data[i*size:], (*c.stored(b))[i*stored:])
	}
}

func (c tensors[B]) Target(b *B, out []table.Column) { out[0].Data = *c.stored(b) }

func (c tensors[B]) Decode(b *B, _ []table.Column) (err error) {
	boards, stored := *c.boards(b), *c.stored(b)
	for i := 0; i < len(boards) && err == nil; i++ {
		boards[i], err = c.spec.Board(stored[i*c.spec.StoredSize():])
	}
	return err
}
