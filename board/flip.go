package board

// Flip returns the position with its ranks mirrored and its colours swapped.
func (p *Position) Flip() Position {
	f := *p
	for role := range f.roles {
		f.roles[role] = p.roles[role].Flip()
	}
	f.colors, f.castling = [2]Bitboard{p.colors[Black].Flip(), p.colors[White].Flip()}, p.castling.Flip()
	f.turn, f.ply, f.pieceHash = p.turn.Other(), p.ply^1, f.hashPieces()
	if p.epSquare != NoSquare {
		f.epSquare = p.epSquare.Flip()
	}
	return f
}

// Flip returns the same move in the flipped position.
func (m Move) Flip() Move {
	if m == NoMove {
		return m
	}
	return m ^ newMove(56, 56)
}
