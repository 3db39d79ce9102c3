// Package packed holds what the formats of engine authors share: a board in 24
// bytes, labels in two or three, and files without a header.
package packed

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"sync"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/sys/pext"
)

// RecordSize is the size of a board with its labels, the same in all these formats.
const RecordSize = 32

// Unpack returns the squares that have each code. list holds four bits for each
// occupied square, in ascending order, with the low half of a byte first.
func Unpack(occupied board.Bitboard, list []byte) (byCode [16]board.Bitboard, err error) {
	if occupied.Count() > 32 {
		return byCode, errors.New("the board has more than 32 pieces")
	}
	low, high := binary.LittleEndian.Uint64(list), binary.LittleEndian.Uint64(list[8:])
	for ; occupied != 0; occupied &= occupied - 1 {
		byCode[low&15] |= occupied & -occupied
		low, high = low>>4|high<<60, high>>4
	}
	if low|high != 0 {
		return byCode, errors.New("the board has more pieces than occupied squares")
	}
	return byCode, nil
}

// Codes gives each square a code: Codes[i] holds the squares whose code has bit i set.
type Codes [4]board.Bitboard

// RoleCodes numbers the pieces by their roles, and adds 8 for those of one colour.
func RoleCodes(p *board.Position, marked board.Color) Codes {
	rooks, kings := p.ByRole(board.Rook), p.ByRole(board.King)
	return Codes{
		p.ByRole(board.Knight) | rooks | kings, p.ByRole(board.Bishop) | rooks, p.ByRole(board.Queen) | kings, p.ByColor(marked),
	}
}

// Set gives the squares another code.
func (c *Codes) Set(squares board.Bitboard, code int) {
	for i := range c {
		c[i] &^= squares
		if code>>i&1 != 0 {
			c[i] |= squares
		}
	}
}

// nibbleTable()[occupied][set] has four bits for each occupied square of a rank, with
// the value 1 if the square is in the set. Most runs never need it.
var nibbleTable = sync.OnceValue(func() *[256][256]uint32 {
	nibbles := new([256][256]uint32)
	for occupied := range 256 {
		for set := occupied; set != 0; set = (set - 1) & occupied {
			for rest := set; rest != 0; rest &= rest - 1 {
				nibbles[occupied][set] |= 1 << (4 * bits.OnesCount(uint(occupied&(rest&-rest-1))))
			}
		}
	}
	return nibbles
})

// Append appends the list that Unpack reads.
func (c *Codes) Append(dst []byte, occupied board.Bitboard) []byte {
	var low, high uint64
	if pext.Fast {
		low, high = c.listAtOnce(occupied)
	} else {
		low, high = c.listByRanks(occupied)
	}
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(dst, low), high)
}

func (c *Codes) listAtOnce(occupied board.Bitboard) (low, high uint64) {
	const lowestBits = 0x1111111111111111
	first := [4]uint64{uint64(c[0]), uint64(c[1]), uint64(c[2]), uint64(c[3])}
	pext.Extract(&first, &first, uint64(occupied))
	rest := [4]uint64{first[0] >> 16, first[1] >> 16, first[2] >> 16, first[3] >> 16}
	pext.Deposit(&first, &first, lowestBits)
	pext.Deposit(&rest, &rest, lowestBits)
	return first[0] | first[1]<<1 | first[2]<<2 | first[3]<<3, rest[0] | rest[1]<<1 | rest[2]<<2 | rest[3]<<3
}

func (c *Codes) listByRanks(occupied board.Bitboard) (low, high uint64) {
	nibbles := nibbleTable()
	for shift := 56; shift >= 0; shift -= 8 {
		rank := uint8(occupied >> shift)
		table, width := &nibbles[rank], uint(4*bits.OnesCount8(rank))&63
		codes := table[uint8(c[0]>>shift)] | table[uint8(c[1]>>shift)]<<1 | table[uint8(c[2]>>shift)]<<2 | table[uint8(c[3]>>shift)]<<3
		low, high = low<<width|uint64(codes), high<<width|low>>1>>(63-width)
	}
	return low, high
}
