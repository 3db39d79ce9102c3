package board

// Color is a side.
type Color uint8

// The two sides.
const (
	White Color = iota
	Black
)

// Other returns the opposing side.
func (c Color) Other() Color { return c ^ 1 }

// String returns "White" or "Black".
func (c Color) String() string {
	if c == White {
		return "White"
	}
	return "Black"
}

// Role is a type of piece, whatever its colour.
type Role uint8

// The roles, in the order of a tensor's planes.
const (
	Pawn Role = iota
	Knight
	Bishop
	Rook
	Queen
	King
	NoRole
)

// Piece is a role with a colour: 0 to 5 are White's pawn to king, 6 to 11 Black's.
type Piece uint8

// NoPiece is what stands on an empty square.
const NoPiece Piece = 12

const (
	pieceLetters = "PNBRQKpnbrqk."
	roleLetters  = "PNBRQK"
)

// PieceOf returns c's piece with role r.
func PieceOf(c Color, r Role) Piece { return Piece(6*uint8(c) + uint8(r)) }

// Color returns the owner of the piece, which must not be NoPiece.
func (p Piece) Color() Color { return Color(p / 6) }

// Role returns the type of the piece, or NoRole for NoPiece.
func (p Piece) Role() Role {
	if p >= NoPiece {
		return NoRole
	}
	return Role(p % 6)
}

// String returns the piece's letter in FEN, or "." for NoPiece.
func (p Piece) String() string { return string(pieceLetters[min(p, NoPiece)]) }
