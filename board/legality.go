package board

// FindMove returns the legal move between two squares, if there is one.
// promotion is NoRole unless a pawn promotes. Castling may be given as the king
// taking its rook or, in standard chess, as the king's two steps.
func (p *Position) FindMove(from, to Square, promotion Role) (Move, bool) {
	ours := p.colors[p.turn&1]
	if from >= NoSquare || to >= NoSquare || !ours.Has(from) {
		return NoMove, false
	}
	role := p.occupantRole(from)
	if role == King && promotion == NoRole {
		switch {
		case ours.Has(to):
			return p.castleWith(to.Bit() & p.castling)
		case !p.chess960 && to == from+2:
			return p.castleWith(p.castling & (to + 1).Bit())
		case !p.chess960 && to == from-2:
			return p.castleWith(p.castling & (to - 2).Bit())
		}
	}
	m, err := p.resolve(role, from.Bit(), to, promotion)
	return m, err == nil
}

// resolve finds the one legal move of a piece with the given role from one of
// origins to a target. It looks backwards from the target instead of generating moves.
func (p *Position) resolve(role Role, origins Bitboard, to Square, promotion Role) (Move, error) {
	us := p.turn & 1
	if p.colors[us].Has(to) {
		return NoMove, ErrIllegalMove
	}
	origins &= p.Pieces(us, role)
	move, captured := newMove(0, to), to.Bit()
	if role == Pawn {
		origins &= p.pawnOrigins(to)
		if to == p.epSquare {
			move, captured = move|kindEnPassant, (to ^ 8).Bit()
		}
	} else {
		origins &= pieceAttacks(role, to, p.Occupied())
	}
	if role == Pawn && backRanks.Has(to) {
		if promotion < Knight || promotion > Queen {
			return NoMove, ErrIllegalMove
		}
		move = move.promoting(promotion)
	} else if promotion != NoRole {
		return NoMove, ErrIllegalMove
	}

	origins = p.safeOrigins(origins, to, captured)
	switch {
	case origins == 0:
		return NoMove, ErrIllegalMove
	case origins.several():
		return NoMove, ErrAmbiguousMove
	}
	return move | Move(origins.First()), nil
}

// pawnOrigins returns the squares from which a pawn of the mover could reach to.
func (p *Position) pawnOrigins(to Square) Bitboard {
	us, them := p.turn&1, p.turn&1^1
	if p.colors[them].Has(to) || to == p.epSquare {
		return pawnAttacks[them][to&63]
	}
	oneBack := to.Bit().forward(them)
	twoBack := (oneBack &^ p.Occupied()).forward(them) & homeRank(us).forward(us)
	return oneBack | twoBack
}

// safeOrigins returns those of origins whose piece can go to a square, removing
// whatever stands on captured, and leave its king out of check.
func (p *Position) safeOrigins(origins Bitboard, to Square, captured Bitboard) Bitboard {
	us := p.turn & 1
	for b := origins; b != 0; b &= b - 1 {
		from, king := b&-b, p.King(us)
		if from.Has(king) {
			king = to
		}
		occupied := p.Occupied()&^(from|captured) | to.Bit()
		if p.Attackers(king, us^1, occupied)&^to.Bit() != 0 {
			origins ^= from
		}
	}
	return origins
}

// enPassantCapturers needs p.epSquare to be a square.
func (p *Position) enPassantCapturers() Bitboard {
	pawns := pawnAttacks[p.turn&1^1][p.epSquare&63] & p.Pieces(p.turn, Pawn)
	return p.safeOrigins(pawns, p.epSquare, (p.epSquare ^ 8).Bit())
}

// castleWith returns the castling move with the mover's rook in rooks, if it is legal.
func (p *Position) castleWith(rooks Bitboard) (Move, bool) {
	rooks &= p.colors[p.turn&1]
	if rooks == 0 || p.InCheck() {
		return NoMove, false
	}
	if m := newMove(p.King(p.turn), rooks.First()) | kindCastling; p.canCastle(m) {
		return m, true
	}
	return NoMove, false
}

// canCastle assumes that the right exists and that the king is not in check.
func (p *Position) canCastle(m Move) bool {
	king, rook := m.From(), m.To()
	kingTo, rookTo := m.castlingTargets()
	kingPath := between[king][kingTo&63] | kingTo.Bit()
	// Look for attacks with the rook taken off the board: in Chess960 it may shield the
	// square that the king goes to.
	others := p.Occupied() &^ (king.Bit() | rook.Bit())
	if (kingPath|between[rook][rookTo&63]|rookTo.Bit())&others != 0 {
		return false
	}
	for ; kingPath != 0; kingPath &= kingPath - 1 {
		if p.Attackers(kingPath.First(), p.turn.Other(), others) != 0 {
			return false
		}
	}
	return true
}

// wing returns the squares of c's home rank on one side of c's king.
func (p *Position) wing(c Color, kingside bool) Bitboard {
	king := p.Pieces(c, King)
	if kingside {
		return homeRank(c) &^ (king | (king - 1))
	}
	return homeRank(c) & (king - 1)
}

// CanCastle reports whether c still has the right to castle on the given side.
func (p *Position) CanCastle(c Color, kingside bool) bool {
	return p.castling&p.wing(c, kingside) != 0
}
