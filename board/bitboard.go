package board

import "math/bits"

// Bitboard is a set of squares: bit n stands for square n.
type Bitboard uint64

const (
	fileA     Bitboard = 0x0101010101010101
	fileH              = fileA << 7
	rank1     Bitboard = 0xff
	rank8              = rank1 << 56
	backRanks          = rank1 | rank8
	darks     Bitboard = 0xaa55aa55aa55aa55
)

// Has reports whether s is in the set.
func (b Bitboard) Has(s Square) bool { return b&s.Bit() != 0 }

// Count returns the number of squares in the set.
func (b Bitboard) Count() int { return bits.OnesCount64(uint64(b)) }

// First returns the lowest square of the set, or NoSquare if it is empty.
// A loop over a set reads:
//
//	for ; b != 0; b &= b - 1 { use(b.First()) }
func (b Bitboard) First() Square { return Square(bits.TrailingZeros64(uint64(b))) }

// Flip returns the set with its ranks mirrored.
func (b Bitboard) Flip() Bitboard { return Bitboard(bits.ReverseBytes64(uint64(b))) }

func (b Bitboard) last() Square { return Square(63 - bits.LeadingZeros64(uint64(b))) }

func (b Bitboard) several() bool { return b&(b-1) != 0 }

// forward moves every square one rank up the board as c sees it. Squares on
// c's last rank wrap around; no pawn stands there.
func (b Bitboard) forward(c Color) Bitboard {
	return Bitboard(bits.RotateLeft64(uint64(b), 8-16*int(c)))
}

func homeRank(c Color) Bitboard { return rank1 << (56 * (c & 1)) }
