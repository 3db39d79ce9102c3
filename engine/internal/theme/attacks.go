package theme

import (
	"iter"

	"github.com/chessmill/chessmill/board"
)

// Attacks here ignore pins.

var pieceValue = [...]int{board.Pawn: 1, board.Knight: 3, board.Bishop: 3, board.Rook: 5, board.Queen: 9, board.King: 99, board.NoRole: 0}

// Balance returns a side's lead in material, in pawns.
func Balance(p *board.Position, c board.Color) (lead int) {
	for role := range board.King {
		lead += pieceValue[role] * (p.Pieces(c, role).Count() - p.Pieces(c.Other(), role).Count())
	}
	return lead
}

func squares(set board.Bitboard) iter.Seq[board.Square] {
	return func(yield func(board.Square) bool) {
		for b := set; b != 0 && yield(b.First()); b &= b - 1 {
		}
	}
}

// majorsAndMinors returns the pieces that are neither kings nor pawns.
func majorsAndMinors(p *board.Position) board.Bitboard {
	return p.Occupied() &^ p.ByRole(board.King) &^ p.ByRole(board.Pawn)
}

func sliders(p *board.Position) board.Bitboard { return majorsAndMinors(p) &^ p.ByRole(board.Knight) }

func attacks(p *board.Position, s board.Square) board.Bitboard {
	return board.Attacks(p.PieceAt(s), s, p.Occupied())
}

func attackers(p *board.Position, s board.Square, by board.Color) board.Bitboard {
	return p.Attackers(s, by, p.Occupied())
}

func neighbours(s board.Square) board.Bitboard {
	return board.Attacks(board.PieceOf(board.White, board.King), s, 0)
}

// between returns the squares between two on a rank, file or diagonal.
func between(a, b board.Square) board.Bitboard {
	for _, role := range [...]board.Role{board.Rook, board.Bishop} {
		slider := board.PieceOf(board.White, role)
		if fromA := board.Attacks(slider, a, b.Bit()); fromA.Has(b) {
			return fromA & board.Attacks(slider, b, a.Bit())
		}
	}
	return 0
}

// rankFor counts from 1 on c's side of the board.
func rankFor(c board.Color, s board.Square) int {
	if c == board.Black {
		s = s.Flip()
	}
	return s.Rank() + 1
}

func fileGap(a, b board.Square) int { return max(a.File()-b.File(), b.File()-a.File()) }
func rankGap(a, b board.Square) int { return max(a.Rank()-b.Rank(), b.Rank()-a.Rank()) }

// distance counts a king's steps.
func distance(a, b board.Square) int { return max(fileGap(a, b), rankGap(a, b)) }

// hanging reports whether the piece on s has no defender, not even behind an attacking slider.
func hanging(p *board.Position, s board.Square) bool {
	owner := p.PieceAt(s).Color()
	for slider := range squares(attackers(p, s, owner.Other()) & sliders(p)) {
		if p.Attackers(s, owner, p.Occupied()&^slider.Bit()) != 0 {
			return false
		}
	}
	return attackers(p, s, owner) == 0
}

// enPrise reports whether the piece on s can be taken at a profit.
func enPrise(p *board.Position, s board.Square) bool {
	for attacker := range squares(attackers(p, s, p.PieceAt(s).Color().Other())) {
		if pieceValue[p.RoleAt(attacker)] < pieceValue[p.RoleAt(s)] || hanging(p, s) {
			return true
		}
	}
	return false
}

// trapped reports whether the mover's piece on s is en prise, and stays so wherever it goes.
func trapped(p *board.Position, s board.Square) bool {
	if !majorsAndMinors(p).Has(s) || p.InCheck() || p.Pinned(p.Turn()).Has(s) || !enPrise(p, s) {
		return false
	}
	for _, m := range p.LegalMoves(nil) {
		if m.From() != s {
			continue
		}
		after := *p
		after.Play(m)
		if pieceValue[p.RoleAt(m.To())] >= pieceValue[p.RoleAt(s)] || !enPrise(&after, m.To()) {
			return false
		}
	}
	return true
}

// reach returns where the piece on s could move if it were not pinned.
func reach(p *board.Position, s board.Square) board.Bitboard {
	owner := p.PieceAt(s).Color()
	if p.RoleAt(s) != board.Pawn {
		return attacks(p, s) &^ p.ByColor(owner)
	}
	step := s.Bit() << 8
	if owner == board.Black {
		step = s.Bit() >> 8
	}
	return attacks(p, s)&p.ByColor(owner.Other()) | step&^p.Occupied()
}
