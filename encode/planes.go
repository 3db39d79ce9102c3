// Package encode turns positions into tensors and back, numbers moves, and
// defines the inputs of a network.
//
// Planes, twelve bitboards, are the compact form of a board from which every
// tensor is made. A tensor is int8, indexed [plane][rank][file] with rank 1 first.
package encode

import (
	"math/bits"
	"strings"

	"github.com/corentings/chess/v2"

	"github.com/chessmill/chessmill/board"
)

// Planes holds White's pawns, knights, bishops, rooks, queens and king, then
// Black's. Bit n of each is square n.
type Planes [12]uint64

// PlanesOf returns the pieces of a position, flipped if asked.
func PlanesOf(p *board.Position, flipped bool) Planes {
	var planes Planes
	white, black := p.ByColor(board.White), p.ByColor(board.Black)
	for role := range board.NoRole {
		pieces := p.ByRole(role)
		if flipped {
			planes[role], planes[6+role] = uint64((pieces & black).Flip()), uint64((pieces & white).Flip())
		} else {
			planes[role], planes[6+role] = uint64(pieces&white), uint64(pieces&black)
		}
	}
	return planes
}

// FromChess converts a position of the package github.com/corentings/chess.
func FromChess(p *chess.Position) (board.Position, error) { return board.ParseFEN(p.String()) }

// Flip returns the planes with the ranks mirrored and the colours swapped.
func (p *Planes) Flip() Planes {
	var flipped Planes
	for role := range 6 {
		flipped[role], flipped[6+role] = bits.ReverseBytes64(p[6+role]), bits.ReverseBytes64(p[role])
	}
	return flipped
}

// Mirror returns the planes with the files mirrored: a becomes h.
func (p *Planes) Mirror() Planes {
	var mirrored Planes
	for i, plane := range p {
		mirrored[i] = bits.ReverseBytes64(bits.Reverse64(plane))
	}
	return mirrored
}

// String draws the board in FEN letters, as eight lines with rank 8 on top.
func (p Planes) String() string {
	var text strings.Builder
	for rank := 7; rank >= 0; rank-- {
		for file := range 8 {
			text.WriteString(p.pieceAt(board.SquareAt(file, rank)).String())
			text.WriteByte("       \n"[file])
		}
	}
	return text.String()
}

func (p *Planes) pieceAt(s board.Square) board.Piece {
	for piece := range board.NoPiece {
		if board.Bitboard(p[piece]).Has(s) {
			return piece
		}
	}
	return board.NoPiece
}
