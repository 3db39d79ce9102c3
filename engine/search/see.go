package search

import "github.com/chessmill/chessmill/board"

// Bishop and knight are equal here, so that trading one for the other counts as sound.
var roleValues = [board.NoRole + 1]int{100, 320, 320, 500, 950}

// gain returns the material that a move wins if it goes unanswered.
func gain(p *board.Position, m board.Move) int {
	switch promotion := m.Promotion(); {
	case m.IsCastling():
		return 0
	case m.IsEnPassant():
		return roleValues[board.Pawn]
	case promotion != board.NoRole:
		return roleValues[p.RoleAt(m.To())] + roleValues[promotion] - roleValues[board.Pawn]
	}
	return roleValues[p.RoleAt(m.To())]
}

// see is static exchange evaluation (SEE): it reports whether a move wins at
// least threshold once both sides have captured on its target for as long as
// that pays, cheapest piece first. Pins are ignored.
func see(p *board.Position, m board.Move, threshold int) bool {
	surplus, exposed := gain(p, m)-threshold, m.Promotion()
	if surplus < 0 || m.IsCastling() {
		return surplus >= 0
	}
	if exposed == board.NoRole {
		exposed = p.RoleAt(m.From())
	}
	target, occupied := m.To(), p.Occupied()&^(m.From().Bit()|m.To().Bit())
	if m.IsEnPassant() {
		occupied &^= (target ^ 8).Bit()
	}
	// leader is the side that captured last, and exposed its piece on the target. surplus is by how much
	// its gain so far exceeds what it needs.
	leader := p.Turn()
	for surplus < roleValues[exposed] {
		attackers := p.Attackers(target, leader.Other(), occupied)
		if attackers == 0 {
			break
		}
		role := board.Pawn
		for attackers&p.ByRole(role) == 0 {
			role++
		}
		occupied &^= (attackers & p.ByRole(role)).First().Bit()
		if role == board.King && p.Attackers(target, leader, occupied) != 0 {
			break
		}
		leader, surplus, exposed = leader.Other(), roleValues[exposed]-surplus-1, role
	}
	return leader == p.Turn()
}
