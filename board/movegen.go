package board

// MaxMoves is a capacity that holds the legal moves of any position reachable in a game.
const MaxMoves = 256

// LegalMoves appends every legal move to moves and returns the result.
func (p *Position) LegalMoves(moves []Move) []Move { return p.generate(moves, true, true) }

// LegalCaptures appends the legal captures and promotions to moves and returns the result.
func (p *Position) LegalCaptures(moves []Move) []Move { return p.generate(moves, true, false) }

// LegalQuiets appends the legal moves that LegalCaptures leaves out, and returns the result.
func (p *Position) LegalQuiets(moves []Move) []Move { return p.generate(moves, false, true) }

func (p *Position) generate(moves []Move, captures, quiets bool) []Move {
	us, them := p.turn&1, p.turn&1^1
	ours, occupied, king := p.colors[us], p.Occupied(), p.King(us)&63
	var wanted, wantedOfPawns Bitboard // the target squares; a promotion counts as a capture
	if captures {
		wanted, wantedOfPawns = p.colors[them], p.colors[them]|backRanks
	}
	if quiets {
		wanted, wantedOfPawns = wanted|^occupied, wantedOfPawns|^(occupied|backRanks)
	}
	for b := kingAttacks[king] & wanted; b != 0; b &= b - 1 {
		if p.Attackers(b.First(), them, occupied^king.Bit()) == 0 {
			moves = append(moves, newMove(king, b.First()))
		}
	}

	// In check, a piece other than the king must capture or block the checker.
	allowed := ^ours
	switch checkers := p.Attackers(king, them, occupied); {
	case checkers.several():
		return moves
	case checkers != 0:
		allowed = checkers | between[king][checkers.First()&63]
	case quiets:
		for b := p.castling & ours; b != 0; b &= b - 1 {
			if m := newMove(king, b.First()) | kindCastling; p.canCastle(m) {
				moves = append(moves, m)
			}
		}
	}

	pinned := p.Pinned(us)
	add := func(from Square, targets Bitboard) {
		targets &= allowed & wanted
		if pinned.Has(from) {
			targets &= lineThrough[king][from&63]
		}
		for ; targets != 0; targets &= targets - 1 {
			moves = append(moves, newMove(from, targets.First()))
		}
	}
	// A loop for each role, since a switch on it would be mispredicted.
	for b := ours & p.roles[Knight]; b != 0; b &= b - 1 {
		add(b.First(), knightAttacks[b.First()&63])
	}
	for b := ours & p.roles[Bishop]; b != 0; b &= b - 1 {
		add(b.First(), bishopAttacks(b.First(), occupied))
	}
	for b := ours & p.roles[Rook]; b != 0; b &= b - 1 {
		add(b.First(), rookAttacks(b.First(), occupied))
	}
	for b := ours & p.roles[Queen]; b != 0; b &= b - 1 {
		add(b.First(), bishopAttacks(b.First(), occupied)|rookAttacks(b.First(), occupied))
	}

	allowed &= wantedOfPawns
	pawns := ours & p.roles[Pawn]
	moves = p.pawnMoves(moves, pawns&^pinned, allowed)
	for b := pawns & pinned; b != 0; b &= b - 1 {
		moves = p.pawnMoves(moves, b&-b, allowed&lineThrough[king][b.First()&63])
	}
	if captures && p.epSquare != NoSquare {
		for b := p.enPassantCapturers(); b != 0; b &= b - 1 {
			moves = append(moves, newMove(b.First(), p.epSquare)|kindEnPassant)
		}
	}
	return moves
}

// pawnMoves appends the moves of the given pawns to allowed squares, less en passant.
func (p *Position) pawnMoves(moves []Move, pawns, allowed Bitboard) []Move {
	us, empty := p.turn&1, ^p.Occupied()
	up := 8 - 16*Square(us)
	ahead, prey := pawns.forward(us), p.colors[us^1]&allowed
	thirdRank := homeRank(us).forward(us).forward(us)
	moves = appendPawnMoves(moves, ahead&empty&allowed, up)
	moves = appendPawnMoves(moves, (ahead&empty&thirdRank).forward(us)&empty&allowed, 2*up)
	moves = appendPawnMoves(moves, (ahead&^fileA)>>1&prey, up-1)
	return appendPawnMoves(moves, (ahead&^fileH)<<1&prey, up+1)
}

func appendPawnMoves(moves []Move, targets Bitboard, distance Square) []Move {
	for b := targets &^ backRanks; b != 0; b &= b - 1 {
		moves = append(moves, newMove(b.First()-distance, b.First()))
	}
	for b := targets & backRanks; b != 0; b &= b - 1 {
		m := newMove(b.First()-distance, b.First())
		moves = append(moves, m.promoting(Queen), m.promoting(Rook), m.promoting(Bishop), m.promoting(Knight))
	}
	return moves
}

// Perft counts the sequences of legal moves of the given length.
func (p *Position) Perft(depth int) uint64 {
	if depth <= 0 {
		return 1
	}
	var buffer [MaxMoves]Move
	moves := p.LegalMoves(buffer[:0])
	if depth == 1 {
		return uint64(len(moves))
	}
	var nodes uint64
	for _, m := range moves {
		nodes += p.perftAfter(m, depth-1)
	}
	return nodes
}

// perftAfter is a function of its own, because inside the loop the copy of the
// position would escape to the heap.
//
//go:noinline
func (p *Position) perftAfter(m Move, depth int) uint64 {
	next := *p
	next.Play(m)
	return next.Perft(depth)
}
