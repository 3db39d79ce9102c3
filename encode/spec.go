package encode

import (
	"fmt"
	"math/bits"
	"strings"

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
)

var specNames = [...]string{"12x8x8", "6x8x8", "768", "384"}

// ParseSpec reads a name that String returns.
func ParseSpec(name string) (Spec, error) {
	for spec, known := range specNames {
		if strings.EqualFold(name, known) {
			return Spec(spec), nil
		}
	}
	return 0, fmt.Errorf("unknown spec %q: choose 12x8x8, 6x8x8, 768 or 384", name)
}

// String returns "12x8x8", "6x8x8", "768" or "384".
func (s Spec) String() string { return specNames[s&3] }

// MarshalText returns the spec's name.
func (s Spec) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a spec's name.
func (s *Spec) UnmarshalText(text []byte) (err error) {
	*s, err = ParseSpec(string(text))
	return err
}

func (s Spec) signed() bool { return s == Spec6x8x8 || s == Spec384 }

// Size returns the number of values in a tensor: 768 or 384.
func (s Spec) Size() int {
	if s.signed() {
		return 384
	}
	return 768
}

// Shape returns the dimensions of a tensor.
func (s Spec) Shape() []int {
	if s == Spec768 || s == Spec384 {
		return []int{s.Size()}
	}
	return []int{s.Size() / 64, 8, 8}
}

// Encode overwrites the first Size values of tensor with a board.
func (s Spec) Encode(tensor []int8, planes *Planes) {
	tensor = tensor[:s.Size()]
	clear(tensor)
	for piece, plane := range planes {
		offset, value := 64*piece, int8(1)
		if piece >= 6 && s.signed() {
			offset, value = offset-384, -1
		}
		squares := (*[64]int8)(tensor[offset:])
		for ; plane != 0; plane &= plane - 1 {
			squares[bits.TrailingZeros64(plane)&63] = value
		}
	}
}

// Decode is the inverse of Encode. It fails on a value that the spec does not use.
func (s Spec) Decode(tensor []int8) (Planes, error) {
	if len(tensor) != s.Size() {
		return Planes{}, fmt.Errorf("a %s tensor has %d values, not %d", s, s.Size(), len(tensor))
	}
	var planes, negative Planes
	count := len(tensor) / 64
	valid := kernel.Signs(planes[:count], negative[:count], tensor)
	if s.signed() {
		copy(planes[count:], negative[:count])
	} else if negative != (Planes{}) {
		valid = false
	}
	if !valid {
		return Planes{}, fmt.Errorf("the tensor holds a value that %s does not use", s)
	}
	return planes, nil
}
