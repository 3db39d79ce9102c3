package encode

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/kernel"
)

// Spec names the form of a board's tensor. The zero value is Spec12x8x8.
type Spec uint8

const (
	// Spec12x8x8 has a plane for each piece of each colour; a piece is 1.
	Spec12x8x8 Spec = iota
	// Spec6x8x8 has a plane for each type of piece; White is 1 and Black −1.
	Spec6x8x8
	// Spec768 is Spec12x8x8 as a flat vector.
	Spec768
	// Spec384 is Spec6x8x8 as a flat vector.
	Spec384
	// SpecLeela is the input of Leela Chess Zero. For it and those below, see Spec.Published.
	SpecLeela
	// SpecMaia2 is the input of Maia-2.
	SpecMaia2
	// SpecMaia3 is the input of Maia-3.
	SpecMaia3
	// SpecTokens is the input of searchless_chess.
	SpecTokens
)

var specs = [...]*definition{
	Spec12x8x8: &spec12x8x8, Spec6x8x8: &spec6x8x8, Spec768: spec768, Spec384: spec384,
	SpecLeela: &specLeela, SpecMaia2: &specMaia2, SpecMaia3: &specMaia3, SpecTokens: &specTokens,
}

// A definition is all that is particular to one spec. Each has a file of its own.
type definition struct {
	name  string
	about string // what the values mean, for a dataset's card
	shape []int
	size  int // the product of shape
	moves *moveTable

	published *published // or nil for a spec of boards alone, which has the fields below

	toSigns     func(positive, negative []uint64, boards []Planes)      // see Spec.ToSigns
	fromSigns   func(boards []Planes, positive, negative []uint64) bool // see Spec.FromSigns
	isBitboards bool                                                    // see Spec.IsBitboards
	// firstBlack is what Input.AppendActive gives for a black pawn on a1.
	firstBlack uint16
}

// flat returns the same spec with one dimension.
func (d definition) flat(name string) *definition {
	d.name, d.shape = name, []int{d.size}
	return &d
}

// Specs returns every spec.
func Specs() (all []Spec) {
	for s := range specs {
		all = append(all, Spec(s))
	}
	return all
}

// ParseSpec reads a name that String returns.
func ParseSpec(name string) (Spec, error) {
	var names []string
	for s, d := range specs {
		if strings.EqualFold(name, d.name) {
			return Spec(s), nil
		}
		names = append(names, d.name)
	}
	last := len(names) - 1
	return 0, fmt.Errorf("unknown spec %q: choose %s or %s", name, strings.Join(names[:last], ", "), names[last])
}

// String returns the spec's name, such as "12x8x8".
func (s Spec) String() string {
	if int(s) >= len(specs) {
		return fmt.Sprintf("Spec(%d)", uint8(s))
	}
	return specs[s].name
}

// MarshalText returns the spec's name.
func (s Spec) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a spec's name.
func (s *Spec) UnmarshalText(text []byte) (err error) {
	*s, err = ParseSpec(string(text))
	return err
}

// About says in a sentence what the values of a tensor mean.
func (s Spec) About() string { return specs[s].about }

// Size returns the number of values in a tensor.
func (s Spec) Size() int { return specs[s].size }

// Shape returns the dimensions of a tensor.
func (s Spec) Shape() []int { return slices.Clone(specs[s].shape) }

// Moves returns the spec's move table.
func (s Spec) Moves() []string { return slices.Clone(specs[s].moves.names) }

// MoveIndex is the function [MoveIndex] for the spec's move table.
func (s Spec) MoveIndex(m board.Move, chess960, flipped bool) int16 {
	return specs[s].moves.index(m, chess960, flipped)
}

// DecodeMove is the function [DecodeMove] for the spec's move table.
func (s Spec) DecodeMove(p *board.Position, index int16, flipped bool) (board.Move, error) {
	return specs[s].moves.decode(p, index, flipped)
}

// ImportMove turns an index of the table [Moves] into one of the spec's own table.
// planes are the board in the same view.
func (s Spec) ImportMove(index int16, planes *Planes, chess960 bool) int16 {
	return uciMoves.translate(index, specs[s].moves, planes, chess960)
}

// ExportMove is the inverse of ImportMove.
func (s Spec) ExportMove(index int16, planes *Planes, chess960 bool) int16 {
	return specs[s].moves.translate(index, uciMoves, planes, chess960)
}

// ToSigns writes the tensors of boards, such as a position and its history, as
// bits: value i is 1 where positive has bit i, −1 where negative has, and otherwise
// 0. Each board takes Size/64 words of both.
func (s Spec) ToSigns(positive, negative []uint64, boards []Planes) {
	specs[s].toSigns(positive, negative, boards)
}

// FromSigns is the inverse of ToSigns. It reports whether the spec uses all the values.
func (s Spec) FromSigns(boards []Planes, positive, negative []uint64) bool {
	return specs[s].fromSigns(boards, positive, negative)
}

// IsBitboards reports whether a tensor is just the bits of Planes, so that ToSigns only copies.
func (s Spec) IsBitboards() bool { return specs[s].isBitboards }

// Encode overwrites the first Size values of tensor with a board. Like Decode and the
// methods for signs, it is not for a Published spec.
func (s Spec) Encode(tensor []int8, planes *Planes) {
	positive, negative := make([]uint64, s.Size()/64), make([]uint64, s.Size()/64)
	s.ToSigns(positive, negative, []Planes{*planes})
	clear(tensor[:s.Size()])
	for word := range positive {
		for set := positive[word] | negative[word]; set != 0; set &= set - 1 {
			bit := bits.TrailingZeros64(set)
			tensor[64*word+bit] = 1 - 2*int8(negative[word]>>bit&1)
		}
	}
}

// Decode is the inverse of Encode. It fails on a value that the spec does not use.
func (s Spec) Decode(tensor []int8) (Planes, error) {
	if len(tensor) != s.Size() {
		return Planes{}, fmt.Errorf("a %s tensor has %d values, not %d", s, s.Size(), len(tensor))
	}
	var planes [1]Planes
	positive, negative := make([]uint64, s.Size()/64), make([]uint64, s.Size()/64)
	if !kernel.Signs(positive, negative, tensor) || !s.FromSigns(planes[:], positive, negative) {
		return Planes{}, fmt.Errorf("the tensor holds a value that %s does not use", s)
	}
	return planes[0], nil
}
