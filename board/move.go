package board

// Move is a move in some position. Castling is held as the king taking its own
// rook, which is unambiguous in Chess960 too. The zero value is NoMove.
type Move uint16

// NoMove stands for the absence of a move.
const NoMove Move = 0

// Bits 0-5 hold the origin, 6-11 the target, and the rest the kind: 0 for a
// plain move, the new role for a promotion, or one of these.
const (
	kindShift          = 12
	kindMask      Move = 15 << kindShift
	kindCastling  Move = 8 << kindShift
	kindEnPassant Move = 9 << kindShift
)

func newMove(from, to Square) Move { return Move(from) | Move(to)<<6 }

func (m Move) promoting(role Role) Move { return m | Move(role)<<kindShift }

// From returns the square that the piece leaves.
func (m Move) From() Square { return Square(m & 63) }

// To returns the square that the piece reaches; for castling, the rook's square.
func (m Move) To() Square { return Square(m >> 6 & 63) }

// Promotion returns the role that a pawn becomes, or NoRole.
func (m Move) Promotion() Role {
	if role := Role(m >> kindShift); role-Knight <= Queen-Knight {
		return role
	}
	return NoRole
}

// IsPlain reports whether the move changes no square but its two, and leaves its piece what it is:
// it does not castle, promote or capture en passant.
func (m Move) IsPlain() bool { return m&kindMask == 0 }

// IsCastling reports whether the move castles.
func (m Move) IsCastling() bool { return m&kindMask == kindCastling }

// IsEnPassant reports whether the move captures en passant.
func (m Move) IsEnPassant() bool { return m&kindMask == kindEnPassant }

// castlingTargets returns the squares where a castling move puts the king and the rook.
func (m Move) castlingTargets() (king, rook Square) {
	corner := m.From() & 56
	if m.To() > m.From() {
		return corner + 6, corner + 5
	}
	return corner + 2, corner + 3
}
