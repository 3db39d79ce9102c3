// Package board holds the rules of chess and Chess960: positions, legal moves,
// FEN, SAN and UCI notation, and hashes.
//
// A Position is a small value with no pointers. Copy it to keep it; nothing is
// allocated to generate, parse or play a move.
package board

// Position is a possible position with its rights and counters. Get one from
// Start, ParseFEN or Setup.Position; the zero value is not usable.
type Position struct {
	roles  [6]Bitboard
	colors [2]Bitboard
	// The rooks that may still castle.
	castling  Bitboard
	pieceHash uint64
	ply       int32
	halfmoves uint16
	turn      Color
	// The square that a pawn just skipped, if an enemy pawn attacks it or a Setup named it.
	epSquare Square
	chess960 bool
}

// StartFEN is the position that a standard game starts from.
const StartFEN = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"

// Start returns the position that a standard game starts from.
func Start() Position { return start }

var start = func() Position {
	p := Position{
		roles: [6]Bitboard{0xff00, 0x42, 0x24, 0x81, 0x08, 0x10}, colors: [2]Bitboard{0xffff, 0xffff << 48},
		epSquare: NoSquare,
	}
	for role, white := range p.roles {
		p.roles[role] |= white.Flip()
	}
	p.castling, p.pieceHash = p.roles[Rook], p.hashPieces()
	return p
}()

// Turn returns the side to move.
func (p *Position) Turn() Color { return p.turn }

// Occupied returns the squares that hold a piece.
func (p *Position) Occupied() Bitboard { return p.colors[White] | p.colors[Black] }

// ByColor returns the squares of c's pieces.
func (p *Position) ByColor(c Color) Bitboard { return p.colors[c&1] }

// ByRole returns the squares of both sides' pieces with role r.
func (p *Position) ByRole(r Role) Bitboard { return p.roles[r] }

// Pieces returns the squares of c's pieces with role r.
func (p *Position) Pieces(c Color, r Role) Bitboard { return p.colors[c&1] & p.roles[r] }

// King returns the square of c's king.
func (p *Position) King(c Color) Square { return p.Pieces(c, King).First() }

// RoleAt returns the role of the piece on s, or NoRole.
func (p *Position) RoleAt(s Square) Role {
	if !p.Occupied().Has(s) {
		return NoRole
	}
	return p.occupantRole(s)
}

// occupantRole assembles a role from its three binary digits, without a branch.
func (p *Position) occupantRole(s Square) Role {
	r := &p.roles
	s &= 63
	return Role((r[Knight]|r[Rook]|r[King])>>s&1 | (r[Bishop]|r[Rook])>>s&1<<1 | (r[Queen]|r[King])>>s&1<<2)
}

// PieceAt returns the piece on s, or NoPiece.
func (p *Position) PieceAt(s Square) Piece {
	if !p.Occupied().Has(s) {
		return NoPiece
	}
	return PieceOf(Color(p.colors[Black]>>(s&63)&1), p.occupantRole(s))
}

// CastlingRooks returns the squares of the rooks that may still castle.
func (p *Position) CastlingRooks() Bitboard { return p.castling }

// EnPassant returns the target square of a legal en passant capture, or NoSquare.
func (p *Position) EnPassant() Square {
	if p.epSquare == NoSquare || p.enPassantCapturers() == 0 {
		return NoSquare
	}
	return p.epSquare
}

// PseudoEnPassant is EnPassant without the check that the capturing pawn leaves
// its king safe. Opening books index positions by it.
func (p *Position) PseudoEnPassant() Square {
	if p.epSquare == NoSquare || pawnAttacks[p.turn.Other()][p.epSquare]&p.Pieces(p.turn, Pawn) == 0 {
		return NoSquare
	}
	return p.epSquare
}

// EnPassantMark is PseudoEnPassant, or else the square that a FEN or Setup gave for a
// double step which no pawn attacks. Leela's planes depend on that.
func (p *Position) EnPassantMark() Square { return p.epSquare }

// HalfmoveClock returns the half-moves since the last capture or pawn move.
func (p *Position) HalfmoveClock() int { return int(p.halfmoves) }

// MoveNumber returns the number of the move to be played, from 1.
func (p *Position) MoveNumber() int { return int(p.ply)/2 + 1 }

// Ply returns 2 × (move number − 1), plus 1 if Black is to move.
func (p *Position) Ply() int { return int(p.ply) }

// Chess960 reports whether the position belongs to a Chess960 game. That
// changes only how castling is written in FEN and UCI.
func (p *Position) Chess960() bool { return p.chess960 }

// IsCapture reports whether m takes a piece, en passant included.
func (p *Position) IsCapture(m Move) bool {
	return p.colors[p.turn&1^1].Has(m.To()) || m.IsEnPassant()
}
