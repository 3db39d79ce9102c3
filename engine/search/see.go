package search

import "github.com/chessmill/chessmill/board"

// Bishop and knight are equal here, so that trading one for the other counts as sound.
var roleValues = [board.NoRole + 1]int{100, 320, 320, 500, 950}

// gain returns the material that a move wins if it goes unanswered.
func (f *frame) gain(m board.Move) int {
	switch {
	case m.IsPlain():
		return roleValues[f.victim(m)]
	case m.IsEnPassant():
		return roleValues[board.Pawn]
	case m.IsCastling():
		return 0
	}
	return roleValues[f.victim(m)] + roleValues[m.Promotion()] - roleValues[board.Pawn]
}

// see is static exchange evaluation (SEE): it reports whether a move wins at
// least threshold once both sides have captured on its target for as long as
// that pays, cheapest piece first. Pins are ignored.
func (f *frame) see(m board.Move, threshold int) bool {
	p, surplus, exposed := &f.position, f.gain(m)-threshold, m.Promotion()
	if surplus < 0 || m.IsCastling() {
		return surplus >= 0
	}
	if exposed == board.NoRole {
		exposed = f.mover(m)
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
