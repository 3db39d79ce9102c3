package kernel

import "math/bits"

// AppendPieces appends the members of twelve bitboards in order: white + 64×i + square
// for bitboard i of the first six, and the same from black on for the others.
func AppendPieces(list []uint16, planes *[12]uint64, white, black uint16) []uint16 {
	var found pieceList
	if n := usualPieces(&found, planes, white, black); n > 0 {
		return append(list, found[:n]...)
	}
	return portableAppendPieces(list, planes, white, black)
}

// A pieceList is for usualPieces, which returns how many it has listed, or 0 if it
// cannot. It looks for eight pawns a side and two of each other kind, however many
// there are, as a loop that ends with the pieces would be mispredicted.
type pieceList = [2 * (8 + 5*2)]uint16

func portableAppendPieces(list []uint16, planes *[12]uint64, white, black uint16) []uint16 {
	for i, set := range planes {
		first := white + 64*uint16(i)
		if i >= 6 {
			first = black + 64*uint16(i-6)
		}
		for ; set != 0; set &= set - 1 {
			list = append(list, first+uint16(bits.TrailingZeros64(set)))
		}
	}
	return list
}
