package board

// The halfmove clock stops here, so that it always fits a dataset's int16.
const maxHalfmoves = 1<<15 - 1

// Play makes a move, which must be legal: one from LegalMoves, ParseSAN or ParseUCI.
func (p *Position) Play(m Move) {
	us, from, to := p.turn&1, m.From(), m.To()
	role := p.occupantRole(from)
	p.advance()
	p.toggle(us, role, from)
	if role == King {
		p.castling &^= homeRank(us)
		if m.IsCastling() {
			kingTo, rookTo := m.castlingTargets()
			p.toggle(us, Rook, to)
			p.toggle(us, Rook, rookTo)
			p.toggle(us, King, kingTo)
			return
		}
	}
	p.castling &^= from.Bit() | to.Bit()
	if p.colors[us^1].Has(to) {
		p.toggle(us^1, p.occupantRole(to), to)
		p.halfmoves = 0
	}
	if role == Pawn {
		p.halfmoves = 0
		switch behind := to ^ 8; {
		case from^to == 16:
			if pawnAttacks[us][behind]&p.Pieces(us^1, Pawn) != 0 {
				p.epSquare = behind
			}
		case m.IsEnPassant():
			p.toggle(us^1, Pawn, behind)
		case !m.IsPlain():
			role = m.Promotion()
		}
	}
	p.toggle(us, role, to)
}

// Pass hands the turn to the other side: a search's null move. The side to
// move must not be in check.
func (p *Position) Pass() { p.advance() }

func (p *Position) advance() {
	p.turn ^= 1
	p.ply++
	p.halfmoves = min(p.halfmoves+1, maxHalfmoves)
	p.epSquare = NoSquare
}

func (p *Position) toggle(c Color, role Role, s Square) {
	p.roles[role] ^= s.Bit()
	p.colors[c&1] ^= s.Bit()
	p.pieceHash ^= pieceKeys[c&1][role][s&63]
}
