package encode

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/internal/kernel"
)

// Features says what a network is fed after the board, which always comes first.
type Features struct {
	// History adds the earlier boards, latest first.
	History bool
	// State then adds 13 inputs: Black to move, the castling rights K, Q, k and q,
	// and the en passant file, a to h.
	State bool
	// Ratings then adds 48 inputs for Sample.Ratings.
	Ratings bool
}

const stateSize = 1 + 4 + 8

// ParseFeatures reads names that Names returns, in any order.
func ParseFeatures(names []string) (Features, error) {
	for _, name := range names {
		if name != "board" && name != "history" && name != "state" && name != "ratings" {
			return Features{}, fmt.Errorf("unknown feature %q: choose among board, history, state and ratings", name)
		}
	}
	if !slices.Contains(names, "board") {
		return Features{}, errors.New("the features must include board")
	}
	return Features{History: slices.Contains(names, "history"), State: slices.Contains(names, "state"), Ratings: slices.Contains(names, "ratings")}, nil
}

// Names returns "board", followed by "history", "state" and "ratings" if they are fed.
func (f Features) Names() []string {
	names := []string{"board"}
	if f.History {
		names = append(names, "history")
	}
	if f.State {
		names = append(names, "state")
	}
	if f.Ratings {
		names = append(names, "ratings")
	}
	return names
}

// String returns the names, joined by commas.
func (f Features) String() string { return strings.Join(f.Names(), ",") }

// MarshalJSON writes the names as a list.
func (f Features) MarshalJSON() ([]byte, error) { return json.Marshal(f.Names()) }

// UnmarshalJSON reads a list of names.
func (f *Features) UnmarshalJSON(data []byte) error {
	var names []string
	err := json.Unmarshal(data, &names)
	if err == nil {
		*f, err = ParseFeatures(names)
	}
	return err
}

// Input defines a network's input vector. Every value in it is 0, 1 or −1.
type Input struct {
	Encoding
	Features Features `json:"features"`
}

// Negative is set in the index of an input whose value is −1.
const Negative = 1 << 15

// Validate reports why no network can have this input, if so.
func (in Input) Validate() error {
	if in.Features.History && in.History == 0 {
		return errors.New("the history feature needs a dataset built with a history")
	}
	if in.Spec.Published() {
		return fmt.Errorf("a network of chessmill's is fed boards, not the tensors of %s", in.Spec)
	}
	return in.Encoding.Validate()
}

// Size returns the length of the vector.
func (in Input) Size() int {
	size := in.boardsSize()
	if in.Features.State {
		size += stateSize
	}
	if in.Features.Ratings {
		size += ratingsSize
	}
	return size
}

func (in Input) boardsSize() int {
	if in.Features.History {
		return in.Spec.Size() * (1 + in.History)
	}
	return in.Spec.Size()
}

// AppendActive appends the index of each non-zero input of a sample, with
// Negative set where the value is −1. It reads only the features that are fed.
func (in Input) AppendActive(active []uint16, s *Sample) []uint16 {
	active = in.Spec.appendActive(active, &s.Board, 0)
	if in.Features.History {
		for i := range in.History {
			active = in.Spec.appendActive(active, &s.History[i], (1+i)*in.Spec.Size())
		}
	}
	if in.Features.State {
		state := uint64(s.Castling&15) << 1
		if s.BlackToMove {
			state |= 1
		}
		if s.EnPassant != 0 {
			state |= 1 << (5 + s.EnPassant&7)
		}
		active = appendBits(active, state, uint16(in.boardsSize()))
	}
	if in.Features.Ratings {
		active = appendBits(active, s.Ratings.inputs(), uint16(in.Size()-ratingsSize))
	}
	return active
}

func (s Spec) appendActive(active []uint16, planes *Planes, offset int) []uint16 {
	return kernel.AppendPieces(active, (*[12]uint64)(planes), uint16(offset), uint16(offset)+specs[s].firstBlack)
}

func appendBits(active []uint16, set uint64, first uint16) []uint16 {
	for ; set != 0; set &= set - 1 {
		active = append(active, first+uint16(bits.TrailingZeros64(set)))
	}
	return active
}
