package encode

import (
	"encoding/binary"
	"fmt"
	"unsafe"
)

// published is the part of a definition that only the input of a published model has.
// Such a spec fixes its own view and history, and is stored in a compact form of its own.
type published struct {
	flip      bool
	looksBack bool // see Spec.LooksBack
	stored    int  // see Spec.StoredSize

	check   func(halfmoveClock, ply int) error  // see Spec.Check; may be nil
	compose func(stored []byte, m *Moment)      // see Spec.Compose
	board   func(stored []byte) (Planes, bool)  // see Spec.Board
	expand  func(tensor []uint8, stored []byte) // see Spec.Expand
}

// Published reports whether the spec is the input of a published model, such as Leela.
// Its tensor is uint8, and shows more than a board. Check, StoredSize, Compose, Expand,
// Board and Moment are for such specs alone, and panic for the others.
func (s Spec) Published() bool { return int(s) < len(specs) && specs[s].published != nil }

// Own returns the encoding with the view and history that a published spec fixes.
// History is then 0, since the earlier positions are part of the tensor.
func (e Encoding) Own() Encoding {
	if e.Spec.Published() {
		e.Flip, e.History = specs[e.Spec].published.flip, 0
	}
	return e
}

// Boards returns the encoding in which a network of chessmill's sees a dataset that has
// this one: 12x8x8 in place of a published spec, and otherwise the same.
func (e Encoding) Boards() Encoding {
	if e.Spec.Published() {
		e.Spec = Spec12x8x8
	}
	return e
}

// LooksBack reports whether the tensor depends on Moment.Trail.
func (s Spec) LooksBack() bool { return s.Published() && specs[s].published.looksBack }

// Check reports move counters that the tensor cannot hold.
func (s Spec) Check(halfmoveClock, ply int) error {
	if check := specs[s].published.check; check != nil {
		return check(halfmoveClock, ply)
	}
	return nil
}

// StoredSize returns the bytes of a tensor's stored form. Unless that is the tensor
// itself, it is a little-endian bitboard for each plane.
func (s Spec) StoredSize() int { return specs[s].published.stored }

// Compose writes the stored form of a moment's tensor to the first StoredSize bytes.
// Check must have accepted the moment's counters.
func (s Spec) Compose(stored []byte, m *Moment) { specs[s].published.compose(stored, m) }

// Expand overwrites the first Size values of tensor with what is stored.
func (s Spec) Expand(tensor []uint8, stored []byte) {
	specs[s].published.expand(tensor[:s.Size()], stored[:s.StoredSize()])
}

// Board returns the pieces of the position that a stored tensor shows, in its view.
func (s Spec) Board(stored []byte) (Planes, error) {
	planes, ok := specs[s].published.board(stored)
	if !ok {
		return planes, fmt.Errorf("it holds a value that %s does not use", s)
	}
	return planes, nil
}

var le = binary.LittleEndian

func putPlanes(stored []byte, first int, planes *Planes) {
	*(*[96]byte)(stored[8*first:]) = *(*[96]byte)(unsafe.Pointer(planes)) // little-endian, as are all processors that we build for
}

// putFlag fills a plane with the lowest bit of flag.
func putFlag(stored []byte, plane int, flag uint8) { le.PutUint64(stored[8*plane:], -uint64(flag&1)) }

// planesFrom returns a published.board for twelve planes that begin at first.
func planesFrom(first int) func([]byte) (Planes, bool) {
	return func(stored []byte) (planes Planes, _ bool) {
		for i := range planes {
			planes[i] = le.Uint64(stored[8*(first+i):])
		}
		return planes, true
	}
}

func expandBits(tensor []uint8, stored []byte) {
	for i := range tensor {
		tensor[i] = stored[i/8] >> (i % 8) & 1
	}
}
