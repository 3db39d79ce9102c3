package board

var pieceKeys = func() (keys [2][6][64]uint64) {
	for i := range 2 * 6 * 64 {
		keys[i/384][i/64%6][i%64] = splitMix64(uint64(i + 1))
	}
	return keys
}()

// splitMix64 is the output function of the SplitMix64 generator.
func splitMix64(x uint64) uint64 {
	x *= 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Hash returns a Zobrist hash of what the repetition rule compares: the pieces,
// the side to move, castling rights and a legal en passant capture. It is the
// same on every machine and in every version.
func (p *Position) Hash() uint64 {
	// Castling rooks stand on the back ranks, so the bits of the other ranks are free for
	// the rest of the state. One of them keeps this input distinct from those that make
	// pieceKeys.
	rights := uint64(p.castling) | uint64(p.EnPassant())<<16 | uint64(p.turn)<<24 | 1<<32
	return p.pieceHash ^ splitMix64(rights)
}

func (p *Position) hashPieces() uint64 {
	var hash uint64
	for b := p.Occupied(); b != 0; b &= b - 1 {
		piece := p.PieceAt(b.First())
		hash ^= pieceKeys[piece.Color()][piece.Role()][b.First()]
	}
	return hash
}
