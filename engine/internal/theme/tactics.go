package theme

import (
	"slices"

	"github.com/chessmill/chessmill/board"
)

var tactics = []rule{
	{"advancedPawn", anyMove(func(m *ply) bool { return m.pawnReaches(7) })},
	{"attackingF2F7", anyMove(attackingF2F7)},
	{"attraction", anyLater(attraction)},
	{"capturingDefender", anyLater(capturingDefender)},
	{"castling", anyMove((*ply).IsCastling)},
	{"clearance", anyLater(clearance)},
	{"defensiveMove", defensiveMove},
	{"deflection", anyLater(deflection)},
	{"discoveredAttack", func(l *line) bool { return anyMove(discoveredCheck)(l) || anyLater(discoveredCapture)(l) }},
	{"doubleCheck", anyMove(func(m *ply) bool { return m.checkers().Count() > 1 })},
	{"enPassant", anyMove((*ply).IsEnPassant)},
	{"exposedKing", exposedKing},
	{"fork", anyMove(fork)},
	{"hangingPiece", hangingPiece},
	{"interference", anyLater(interference)},
	{"intermezzo", intermezzo},
	{"pin", anyMove(pin)},
	{"promotion", anyMove((*ply).promotes)},
	{"quietMove", anyMove(quietMove)},
	{"sacrifice", sacrifice},
	{"skewer", anyLater(skewer)},
	{"trappedPiece", anyLater(trappedPiece)},
	{"underPromotion", anyMove(underPromotion)},
	{"xRayAttack", anyLater(xRayAttack)},
}

// underPromotion does not count a rook or a bishop that mates, since a queen would mate too.
func underPromotion(m *ply) bool {
	return m.promotes() && m.role != board.Queen && (m.role == board.Knight || !m.mates())
}

func fork(m *ply) bool {
	if m.isLast() || m.role == board.King || enPrise(m.after, m.to) {
		return false
	}
	prongs := 0
	for s := range squares(m.targets() &^ m.after.ByRole(board.Pawn)) {
		if pieceValue[m.after.RoleAt(s)] > pieceValue[m.role] || hanging(m.after, s) && !attacks(m.after, s).Has(m.to) {
			prongs++
		}
	}
	return prongs >= 2
}

// pin looks for a pin to the king that keeps a piece from taking or from fleeing.
func pin(m *ply) bool {
	p, king := m.after, m.king()
	for pinned := range squares(p.Pinned(p.Turn())) {
		worth := pieceValue[p.RoleAt(pinned)]
		for pinner := range squares(attackers(p, pinned, m.mover()) & sliders(p)) {
			if !between(pinner, king).Has(pinned) {
				continue
			}
			ray := between(pinner, king) | pinner.Bit()
			for s := range squares(attacks(p, pinned) & p.ByColor(m.mover()) &^ ray) {
				if pieceValue[p.RoleAt(s)] > worth || hanging(p, s) {
					return true
				}
			}
			if worth > pieceValue[p.RoleAt(pinner)] || hanging(p, pinned) && !attacks(p, pinned).Has(pinner) && reach(p, pinned)&^ray != 0 {
				return true
			}
		}
	}
	return false
}

func skewer(_, reply, m *ply) bool {
	return m.captured != board.NoRole && m.crosses(reply.from) && reply.to != m.to &&
		pieceValue[m.captured] < pieceValue[reply.role] && enPrise(m.before, m.to) && !m.mates()
}

func discoveredCheck(m *ply) bool { return m.checks() && !m.checkers().Has(m.to) }

func discoveredCapture(prepared, reply, m *ply) bool {
	return m.captures() && m.crosses(prepared.from) && !prepared.IsCastling() &&
		m.from != prepared.to && m.to != prepared.to && m.to != reply.to
}

func hangingPiece(l *line) bool {
	m := l.moves[0]
	exchange := m.prev.to == m.to && pieceValue[m.prev.captured] >= pieceValue[m.captured]
	if pieceValue[m.captured] <= pieceValue[board.Pawn] || !hanging(m.before, m.to) || exchange {
		return false
	}
	return m.isLast() || Balance(l.moves[1].after, l.solver) >= Balance(m.after, l.solver)
}

func trappedPiece(_, reply, m *ply) bool {
	stood := m.to
	if reply.to == m.to {
		stood = reply.from
	}
	return pieceValue[m.captured] > pieceValue[board.Pawn] && trapped(reply.before, stood)
}

func sacrifice(l *line) bool {
	began := Balance(l.start(), l.solver)
	return anyLater(func(_, _, m *ply) bool { return Balance(m.after, l.solver) <= began-2 })(l) &&
		!anyLater(func(_, reply, _ *ply) bool { return reply.promotes() })(l)
}

func attraction(prepared, reply, m *ply) bool {
	if reply.to != prepared.to || pieceValue[reply.role] < pieceValue[board.Rook] || !m.targets().Has(reply.to) {
		return false
	}
	return reply.role == board.King || !m.isLast() && m.next.next.to == reply.to
}

func deflection(prepared, reply, m *ply) bool {
	gains := (m.captured != board.NoRole || m.promotes()) && pieceValue[m.captured] <= pieceValue[m.role]
	forced := prepared.checks() || reply.to == prepared.to
	guarded := attacks(reply.before, reply.from)
	heldPawn := m.promotes() && reply.from.File() == m.to.File() && guarded.Has(m.from)
	return gains && forced && pieceValue[prepared.captured] < pieceValue[prepared.role] && m.to != prepared.to && m.to != reply.to &&
		(guarded.Has(m.to) || heldPawn) && !attacks(reply.after, reply.to).Has(m.to)
}

func quietMove(m *ply) bool {
	return !m.isLast() && m.role != board.King && !m.before.InCheck() && m.calm()
}

func defensiveMove(l *line) bool {
	const freeChoice = 3
	if last := l.last(); last.calm() && last.choices() >= freeChoice {
		return true
	}
	for _, m := range l.moves {
		if m.checks() || m.captures() || m.choices() < freeChoice {
			break
		}
		if m.before.InCheck() {
			return true
		}
	}
	return false
}

func xRayAttack(prepared, reply, m *ply) bool {
	return reply.to == prepared.to && m.to == reply.to && reply.role != board.King && m.crosses(reply.from)
}

// intermezzo looks for a recapture that waited for one move.
func intermezzo(l *line) bool {
	for _, m := range l.moves[1:] {
		reply, inserted := m.prev, m.prev.prev
		if m.captures() && inserted.to != m.to && !attacks(reply.before, reply.from).Has(m.to) {
			taking := inserted.prev
			return taking.to == m.to && taking.captures() && slices.Contains(taking.after.LegalMoves(nil), m.Move)
		}
	}
	return false
}

func interference(prepared, reply, m *ply) bool {
	if m.captured == board.NoRole || m.to == reply.to || !hanging(m.before, m.to) {
		return false
	}
	for _, cut := range [...]*ply{prepared, reply} {
		for guard := range squares(attackers(cut.before, m.to, reply.mover()) & sliders(cut.before)) {
			if between(guard, m.to).Has(cut.to) {
				return true
			}
		}
	}
	return false
}

func clearance(prepared, reply, m *ply) bool {
	usesSquare := m.to == prepared.from || m.crosses(prepared.from)
	return usesSquare && m.captured == board.NoRole && sliders(m.after).Has(m.to) &&
		m.from != prepared.to && m.to != prepared.to && !prepared.promotes() &&
		(prepared.captured == board.NoRole || enPrise(prepared.after, prepared.to)) &&
		!reply.checks() && (!m.checks() || reply.role != board.King)
}

func capturingDefender(prepared, reply, m *ply) bool {
	if prepared.captured == board.NoRole || prepared.checks() || prepared.before.InCheck() ||
		m.from == prepared.to || !attacks(prepared.before, prepared.to).Has(m.to) {
		return false
	}
	return m.mates() || m.captured != board.NoRole && m.role != board.King && m.to != reply.to &&
		pieceValue[m.captured] <= pieceValue[m.role] && hanging(m.before, m.to)
}
