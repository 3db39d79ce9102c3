package features

import "github.com/chessmill/chessmill/board"

const (
	us, them = board.White, board.Black // in a Situation

	fileA board.Bitboard = 0x0101010101010101
	fileH                = fileA << 7
)

// worth is in pawns. The king's keeps it from taking a defended piece in an exchange.
var worth = [8]int{1, 3, 3, 5, 9, 100}

// sizeOfGain sorts a gain in pawns into nothing, a pawn, the exchange, a piece, a rook and a queen.
func sizeOfGain(pawns int) int { return int([...]uint8{0, 1, 2, 3, 4, 4, 4, 5}[min(max(pawns, 0), 7)]) }

const gainSizes = 6

// An attackMap has the squares that one side attacks.
type attackMap struct {
	by         [board.NoRole]board.Bitboard
	all, twice board.Bitboard
}

// cheapest returns the least valuable role that attacks a square, or NoRole.
func (a *attackMap) cheapest(s board.Square) (role board.Role) {
	if !a.all.Has(s) {
		return board.NoRole
	}
	for !a.by[role].Has(s) {
		role++
	}
	return role
}

// count returns 0, 1 or, for two attackers or more, 2.
func (a *attackMap) count(s board.Square) int { return int(a.all>>s&1 + a.twice>>s&1) }

// threats are what a player sees at a glance in a position.
type threats struct {
	board.Position
	attacks [2]attackMap
	// hanging has each side's pieces that are attacked, and by a lesser one or without a defender.
	hanging [2]board.Bitboard
}

func (t *threats) look() {
	for c := range board.Color(2) {
		a := &t.attacks[c]
		a.all, a.twice = t.AttacksBy(c, &a.by)
	}
	for c := range board.Color(2) {
		enemy := &t.attacks[c.Other()]
		minors := enemy.by[board.Pawn] | enemy.by[board.Knight] | enemy.by[board.Bishop]
		byLesser := enemy.by[board.Pawn]&^t.ByRole(board.Pawn) | minors&t.ByRole(board.Rook) | (minors|enemy.by[board.Rook])&t.ByRole(board.Queen)
		t.hanging[c] = t.ByColor(c) &^ t.ByRole(board.King) & (byLesser | enemy.all&^t.attacks[c].all)
	}
}

// exchange returns what a side wins by taking a piece of some worth on a square, if both
// sides go on taking there for as long as that pays, cheapest piece first.
func exchange(p *board.Position, s board.Square, side board.Color, victim int, occupied board.Bitboard) int {
	attackers := p.Attackers(s, side, occupied)
	if attackers == 0 {
		return 0
	}
	role := board.Pawn
	for attackers&p.ByRole(role) == 0 {
		role++
	}
	return max(victim-exchange(p, s, side.Other(), worth[role], occupied&^(attackers&p.ByRole(role)).First().Bit()), 0)
}

// material returns what a move takes or promotes.
func material(p *board.Position, m board.Move) (pawns int) {
	if m.IsEnPassant() {
		return 1
	} else if !m.IsCastling() {
		pawns = worth[p.RoleAt(m.To())&7]
	}
	if role := m.Promotion(); role != board.NoRole {
		pawns += worth[role] - 1
	}
	return pawns
}

// A capture is the one that wins most. Its gain is 0 if none wins anything.
type capture struct {
	gain     int
	from, to board.Square
}

// bestCapture returns that of the side to move.
func (t *threats) bestCapture(moves []board.Move) (best capture) {
	for _, m := range t.LegalCaptures(moves[:0]) {
		gain := material(&t.Position, m)
		if gain > best.gain {
			exposed := worth[t.RoleAt(m.From())] + gain - max(worth[t.RoleAt(m.To())&7], bit(m.IsEnPassant()))
			gain -= exchange(&t.Position, m.To(), t.Turn().Other(), exposed, t.Occupied()&^m.From().Bit())
		}
		if gain > best.gain {
			best = capture{gain, m.From(), m.To()}
		}
	}
	return best
}

// threat returns the best capture of the side that is not to move, as if it were. It overlooks pins.
func (t *threats) threat() (best capture) {
	victim := t.Turn()
	outnumbered := t.attacks[victim.Other()].twice & t.ByColor(victim) &^ t.ByRole(board.King)
	for targets := t.hanging[victim] | outnumbered; targets != 0; targets &= targets - 1 {
		s := targets.First()
		if piece := worth[t.RoleAt(s)]; piece > best.gain {
			if gain := exchange(&t.Position, s, victim.Other(), piece, t.Occupied()); gain > best.gain {
				best = capture{gain: gain, to: s}
			}
		}
	}
	return best
}

// kingDanger has the kinds of safe check that a king may be given, and the squares that it can flee to.
type kingDanger struct{ checks, flights int }

const (
	contactCheck = 8 // among the checks: by a queen next to the king, which is often mate
	checkKinds   = 16
	dangerKinds  = checkKinds * 3
)

func (t *threats) danger(c board.Color) kingDanger {
	king, occupied, own, enemy := t.King(c), t.Occupied(), &t.attacks[c], &t.attacks[c.Other()]
	from := func(role board.Role) board.Bitboard {
		return board.Attacks(board.PieceOf(board.White, role), king, occupied)
	}
	ring, diagonal, straight := own.by[board.King], from(board.Bishop), from(board.Rook)
	safe := ^t.ByColor(c.Other()) & (^own.all | ring&^own.twice&enemy.twice)
	queen := safe & (diagonal | straight) & enemy.by[board.Queen]
	return kingDanger{
		checks: bit(safe&(from(board.Knight)&enemy.by[board.Knight]|diagonal&enemy.by[board.Bishop]) != 0) |
			2*bit(safe&straight&enemy.by[board.Rook] != 0) | 4*bit(queen != 0) | contactCheck*bit(queen&ring != 0),
		flights: min((ring &^ t.ByColor(c) &^ enemy.all).Count(), 2),
	}
}

func (d kingDanger) kind() int { return 3*d.checks + d.flights }

// level is 0 without a safe check, 2 if one looks like mate, and otherwise 1.
func (d kingDanger) level() int {
	return bit(d.checks != 0) + bit(d.checks&contactCheck != 0 || d.checks&6 != 0 && d.flights == 0)
}

// lead returns by how many pawns' worth of material we are ahead.
func (t *threats) lead() (pawns int) {
	for role := range board.King {
		pawns += worth[role] * (t.Pieces(us, role).Count() - t.Pieces(them, role).Count())
	}
	return pawns
}

// pieces counts those of both sides, but for kings and pawns.
func (t *threats) pieces() int { return (t.Occupied() &^ t.ByRole(board.Pawn)).Count() - 2 }

// dearest returns the most valuable role on some squares, or NoRole, and a square of it.
func (t *threats) dearest(squares board.Bitboard) (board.Role, board.Bitboard) {
	for role := board.NoRole; role > 0 && squares != 0; role-- {
		if found := squares & t.ByRole(role-1); found != 0 {
			return role - 1, found & -found
		}
	}
	return board.NoRole, 0
}

func bit(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
