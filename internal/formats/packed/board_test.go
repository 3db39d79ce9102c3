package packed

import (
	"math/rand/v2"
	"testing"

	"github.com/chessmill/chessmill/board"
)

func TestCodesAreUnpackedAsTheyWereSet(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var codes Codes
		var want [16]board.Bitboard
		var occupied board.Bitboard
		for _, square := range random.Perm(64)[:random.IntN(33)] {
			bit, code := board.Square(square).Bit(), random.IntN(16)
			codes.Set(bit, code)
			want[code], occupied = want[code]|bit, occupied|bit
		}
		if got, err := Unpack(occupied, codes.Append(nil, occupied)); got != want || err != nil {
			t.Fatalf("%x comes back as %x, %v", want, got, err)
		}
		low, high := codes.listAtOnce(occupied)
		if l, h := codes.listByRanks(occupied); l != low || h != high {
			t.Fatalf("%x is listed as %x %x at once, and as %x %x by ranks", want, low, high, l, h)
		}
	}
}
