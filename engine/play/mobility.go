package play

import (
	"math"

	"github.com/chessmill/chessmill/board"
)

// A value is a score in fixed point. Whole numbers add up the same in any order,
// so moves that are equally good on paper are equal here; floats would let
// rounding choose between them.
type value int64

// unit is 1 in fixed point. Every whole distance on the board divides it exactly.
const unit value = 420 << 32

func (v value) float() float64 { return float64(v) / float64(unit) }

// A Mobility scores a position by the moves that each side has. It holds the
// worth of a move for each squared distance from its target to the enemy king.
type Mobility [2*7*7 + 1]value

var (
	// Moves counts each move as 1.
	Moves = newMobility(func(int) value { return unit })
	// MoveDistance counts each move as 1 over that distance.
	MoveDistance = newMobility(inverseRoot)
)

func newMobility(worth func(squaredDistance int) value) *Mobility {
	m := new(Mobility)
	for squared := range m {
		m[squared] = worth(max(squared, 1))
	}
	return m
}

// inverseRoot returns 1/√n such that 1/√8 is exactly half of 1/√2.
func inverseRoot(n int) value {
	factor := 7
	for n%(factor*factor) != 0 {
		factor--
	}
	const divisible = 420
	return value(math.Round(float64(unit/divisible)/math.Sqrt(float64(n/(factor*factor))))) * divisible / value(factor)
}

// evaluate scores for the side to move.
func (m *Mobility) evaluate(p *board.Position) value {
	return m.sum(p, p.Turn()) - m.sum(p, p.Turn().Other())
}

// sum adds up a side's moves, ignoring checks and pins. A promotion counts once;
// castling and en passant do not count.
func (m *Mobility) sum(p *board.Position, side board.Color) (total value) {
	king := p.King(side.Other())
	for own := p.ByColor(side); own != 0; own &= own - 1 {
		for targets := reach(p, own.First()); targets != 0; targets &= targets - 1 {
			files, ranks := targets.First().File()-king.File(), targets.First().Rank()-king.Rank()
			total += m[files*files+ranks*ranks]
		}
	}
	return total
}

// reach returns the squares that the piece on a square can go to.
func reach(p *board.Position, from board.Square) board.Bitboard {
	piece, occupied := p.PieceAt(from), p.Occupied()
	attacks := board.Attacks(piece, from, occupied)
	if piece.Role() != board.Pawn {
		return attacks &^ p.ByColor(piece.Color())
	}
	step, home := func(b board.Bitboard) board.Bitboard { return b << 8 &^ occupied }, 1
	if piece.Color() == board.Black {
		step, home = func(b board.Bitboard) board.Bitboard { return b >> 8 &^ occupied }, 6
	}
	pushes := step(from.Bit())
	if from.Rank() == home {
		pushes |= step(pushes)
	}
	return pushes | attacks&p.ByColor(piece.Color().Other())
}
