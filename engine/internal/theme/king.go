package theme

import (
	"slices"

	"github.com/chessmill/chessmill/board"
)

// The themes of attacks on the king, and of the mates that end them.

func attackingF2F7(m *ply) bool {
	const e, f = 4, 5
	return m.captured != board.NoRole && m.to.File() == f && rankFor(m.mover(), m.to) == 7 &&
		m.king().File() == e && rankFor(m.mover(), m.king()) == 8
}

func exposedKing(l *line) bool {
	king := l.moves[0].king()
	rank := rankFor(l.solver, king)
	for pawn := range squares(neighbours(king) & l.start().Pieces(l.solver.Other(), board.Pawn)) {
		if rankFor(l.solver, pawn) <= rank {
			return false
		}
	}
	return rank >= 6 && anyLater(func(_, _, m *ply) bool { return m.checks() && !m.isLast() })(l)
}

func (l *line) wingAttacks() []string {
	king, pieces := l.moves[0].king(), l.start().Occupied().Count()
	switch {
	case rankFor(l.solver, king) != 8 || !slices.ContainsFunc(l.moves, (*ply).checks):
	case king.File() >= 6 && pieces >= 20 && l.aimsAt(board.SquareAt(7, king.Rank())):
		return []string{"kingsideAttack"}
	case king.File() <= 2 && pieces >= 18 && l.aimsAt(board.SquareAt(0, king.Rank())):
		return []string{"queensideAttack"}
	}
	return nil
}

func (l *line) aimsAt(corner board.Square) bool {
	points := 0
	for _, m := range l.moves {
		if m.checks() {
			points++
		}
		if d := distance(m.to, corner); d <= 3 && m.captures() {
			points++
		} else if d >= 5 {
			points--
		}
	}
	return points >= 2
}

// matingPatterns are tried in order, and the first that fits names the mate.
var matingPatterns = []rule{
	{"smotheredMate", lastMove(smotheredMate)},
	{"backRankMate", lastMove(backRankMate)},
	{"anastasiaMate", lastMove(anastasiaMate)},
	{"hookMate", lastMove(hookMate)},
	{"arabianMate", lastMove(arabianMate)},
	{"bodenMate", lastMove(bodenMate)},
	{"doubleBishopMate", lastMove(doubleBishopMate)},
	{"dovetailMate", lastMove(dovetailMate)},
}

func lastMove(test func(*ply) bool) func(*line) bool {
	return func(l *line) bool { return test(l.last()) }
}

func onEdge(line int) bool { return line == 0 || line == 7 }

// guards returns the mover's pieces of one role that guard a square after the move.
func (p *ply) guards(s board.Square, role board.Role) board.Bitboard {
	return attackers(p.after, s, p.mover()) & p.after.ByRole(role)
}

// blockers returns the pieces of the enemy king's own side next to it.
func (p *ply) blockers() board.Bitboard {
	return neighbours(p.king()) & p.after.ByColor(p.mover().Other())
}

func smotheredMate(m *ply) bool {
	return m.guards(m.king(), board.Knight) != 0 && m.blockers() == neighbours(m.king())
}

func backRankMate(m *ply) bool {
	king := m.king()
	rank := board.Bitboard(0xff) << (8 * king.Rank())
	for s := range squares(neighbours(king) &^ rank) {
		if !m.blockers().Has(s) || attackers(m.after, s, m.mover()) != 0 {
			return false
		}
	}
	return rankFor(m.mover(), king) == 8 && m.checkers()&rank != 0
}

func anastasiaMate(m *ply) bool {
	king := m.king()
	if !onEdge(king.File()) || onEdge(king.Rank()) || m.to.File() != king.File() || m.role != board.Queen && m.role != board.Rook {
		return false
	}
	blocker, knight := king+1, king+3
	if king.File() == 7 {
		blocker, knight = king-1, king-3
	}
	return m.blockers().Has(blocker) && m.after.Pieces(m.mover(), board.Knight).Has(knight)
}

func hookMate(m *ply) bool {
	for knight := range squares(m.guards(m.to, board.Knight) & neighbours(m.king())) {
		if m.role == board.Rook && distance(m.to, m.king()) == 1 && m.guards(knight, board.Pawn) != 0 {
			return true
		}
	}
	return false
}

func arabianMate(m *ply) bool {
	king := m.king()
	for knight := range squares(m.guards(m.to, board.Knight)) {
		if fileGap(knight, king) == 2 && rankGap(knight, king) == 2 {
			return m.role == board.Rook && distance(m.to, king) == 1 && onEdge(king.File()) && onEdge(king.Rank())
		}
	}
	return false
}

func doubleBishopMate(m *ply) bool {
	bishops := m.after.Pieces(m.mover(), board.Bishop)
	for s := range squares(neighbours(m.king()) | m.king().Bit()) {
		if attackers(m.after, s, m.mover())&^bishops != 0 {
			return false
		}
	}
	return bishops.Count() >= 2
}

func bodenMate(m *ply) bool {
	var left, right bool
	for bishop := range squares(m.after.Pieces(m.mover(), board.Bishop)) {
		left, right = left || bishop.File() < m.king().File(), right || bishop.File() > m.king().File()
	}
	return left && right && doubleBishopMate(m)
}

func dovetailMate(m *ply) bool {
	king := m.king()
	if m.role != board.Queen || onEdge(king.File()) || onEdge(king.Rank()) || fileGap(m.to, king) != 1 || rankGap(m.to, king) != 1 {
		return false
	}
	for s := range squares(neighbours(king) &^ m.to.Bit()) {
		if by := attackers(m.after, s, m.mover()); by != 0 && (by != m.to.Bit() || m.after.Occupied().Has(s)) {
			return false
		}
	}
	return true
}
