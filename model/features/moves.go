package features

import (
	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
)

// MoveGroups is the number of inputs that are active for a move: one from each group.
const MoveGroups = 32

// MoveInputs is the number of inputs of all groups.
var MoveInputs = func() int {
	var d Describer
	legal := d.Set(&Situation{Position: board.Start()})
	return d.describe(nil, legal[0]).first
}()

// A Describer gives the inputs of a situation's moves. It serves one goroutine.
type Describer struct {
	*Situation
	before, after   threats
	chance, menace  capture // ours now, and theirs if we passed
	danger          [2]int  // the levels of both kings
	phase, lead     int
	lastAttacks     board.Bitboard // of the piece that they have just moved
	legal, captures [board.MaxMoves]board.Move
}

// Set takes up a situation, and returns its legal moves, which are valid until the next call.
func (d *Describer) Set(s *Situation) []board.Move {
	t := &d.before
	d.Situation, t.Position = s, s.Position
	t.look()
	d.chance, d.menace = t.bestCapture(d.captures[:]), t.threat()
	d.danger = [2]int{t.danger(us).level(), t.danger(them).level()}
	lead, pieces := t.lead(), t.pieces()
	d.phase, d.lead = bit(pieces <= 10)+bit(pieces <= 4), bit(lead > -3)+bit(lead > -1)+bit(lead > 0)+bit(lead > 2)
	if d.lastAttacks = 0; s.Last.Known {
		d.lastAttacks = board.Attacks(t.PieceAt(s.Last.To), s.Last.To, t.Occupied())
	}
	return t.LegalMoves(d.legal[:0])
}

// AppendMove appends the active inputs of a legal move.
func (d *Describer) AppendMove(active []uint16, m board.Move) []uint16 {
	return d.describe(active, m).active
}

// A move is one that is being described. For castling it is the king's.
type move struct {
	board.Move
	from, to     board.Square
	role, victim int
	left, gained board.Bitboard // the piece's attacks before and after
	danger       [2]kingDanger  // after it
}

const roles, rolesOrNone = 6, 7

func (d *Describer) describe(active []uint16, played board.Move) inputList {
	before, after := &d.before, &d.after
	after.Position = before.Position
	after.Play(played)
	after.look()
	m := move{Move: played, from: played.From(), to: played.To(), role: int(before.RoleAt(played.From())), victim: int(before.RoleAt(played.To()))}
	if played.IsCastling() {
		m.to, m.victim = after.King(us), int(board.NoRole)
	} else if played.IsEnPassant() {
		m.victim = int(board.Pawn)
	}
	m.left, m.gained = board.Attacks(before.PieceAt(m.from), m.from, before.Occupied()), board.Attacks(after.PieceAt(m.to), m.to, after.Occupied())
	m.danger = [2]kingDanger{after.danger(us), after.danger(them)}

	l := inputList{active: active}
	d.addSquares(&l, &m)
	d.addExchanges(&l, &m)
	d.addTargets(&l, &m)
	d.addLastMoves(&l, &m)
	d.addPlacement(&l, &m)
	return l
}

func distance(a, b board.Square) int { return max(across(a, b), a.Rank()-b.Rank(), b.Rank()-a.Rank()) }
func across(a, b board.Square) int   { return max(a.File()-b.File(), b.File()-a.File()) }

// offset numbers the place of a square as seen from another, with left and right alike.
func offset(s, from board.Square) int { return across(s, from)*15 + s.Rank() - from.Rank() + 7 }

const offsets = 8 * 15

// addSquares says where the piece goes.
func (d *Describer) addSquares(l *inputList, m *move) {
	l.add(m.role, roles, int(m.from), 64)
	l.add(m.role, roles, int(m.to), 64)
	l.add(int(encode.MoveIndex(m.Move, d.Position.Chess960(), false)), encode.MoveCount, 0, 1)
	l.add(m.role, roles, offset(m.to, m.from), offsets)
	l.add(m.role, roles, offset(m.to, d.before.King(them)), offsets)
	home := d.before.King(us)
	l.add(m.role*3+d.phase, roles*3, min(distance(m.from, home), 4)*5+min(distance(m.to, home), 4), 25)
}

// addExchanges says what the move wins, and what it leaves to be taken.
func (d *Describer) addExchanges(l *inputList, m *move) {
	before, after := &d.before, &d.after
	taken, lost, atRisk := material(&before.Position, m.Move), 0, 0
	if after.attacks[them].all.Has(m.to) {
		lost = exchange(&after.Position, m.to, them, worth[after.RoleAt(m.to)], after.Occupied())
	}
	if before.attacks[them].all.Has(m.from) {
		atRisk = exchange(&before.Position, m.from, them, min(worth[m.role], 9), before.Occupied())
	}
	see := taken - lost
	l.add(m.role*rolesOrNone+m.victim, roles*rolesOrNone, 3+min(sizeOfGain(see), 3)-min(sizeOfGain(-see), 3), 7)
	l.add(m.role*rolesOrNone+m.victim, roles*rolesOrNone, d.lead*2+bit(lost > 0), 10)
	l.add(m.role*rolesOrNone+int(after.attacks[them].cheapest(m.to)), roles*rolesOrNone, after.attacks[them].count(m.to)*3+after.attacks[us].count(m.to), 9)
	l.add(m.role*rolesOrNone+int(before.attacks[them].cheapest(m.from)), roles*rolesOrNone, before.attacks[us].count(m.from)*4+min(sizeOfGain(atRisk), 3), 12)

	// Which piece they would take: the one that moves, one that was in danger already, or another.
	reply := after.bestCapture(d.captures[:])
	which, size, seen := 0, sizeOfGain(reply.gain), 0
	if reply.gain > 0 && reply.to != m.to {
		which = 1 + bit(before.attacks[them].all.Has(reply.to)) + bit(d.menace.gain > 0 && reply.to == d.menace.to)
	}
	if reply.gain > 0 { // people overlook captures from afar, backwards, and by a piece that has long stood still
		seen = 1 + ((int(after.RoleAt(reply.from))*3+min(distance(reply.from, reply.to)/2, 2))*2+bit(reply.to.Rank() > reply.from.Rank()))*2 +
			bit(d.Last.Known && reply.from == d.Last.To)
	}
	net := taken - reply.gain
	l.add(size*gainSizes+sizeOfGain(d.menace.gain), gainSizes*gainSizes, which, 4)
	l.add(gainSizes-1+sizeOfGain(net)-sizeOfGain(-net), 2*gainSizes-1, sizeOfGain(d.chance.gain), gainSizes)
	l.add(seen, 1+roles*12, min(size, 3), 4)

	threat := after.threat()
	isNew := bit(threat.gain > 0 && !before.attacks[us].all.Has(threat.to))
	l.add(sizeOfGain(threat.gain)*gainSizes+sizeOfGain(d.chance.gain), gainSizes*gainSizes, (bit(m.gained.Has(threat.to))*2+isNew)*2+bit(net < 0), 8)
	hanging := func(t *threats) int { return min(t.hanging[us].Count(), 2)*3 + min(t.hanging[them].Count(), 2) }
	l.add(hanging(before), 9, hanging(after), 9)

	l.add(m.role*5+d.check(m), roles*5, bit(see < 0)*3+m.danger[them].flights, 6)
}

// check is 0 for none, and otherwise says if it is direct, discovered or mate, or if the move stalemates.
func (d *Describer) check(m *move) int {
	after := &d.after
	king := after.King(them)
	switch inCheck := after.attacks[us].all.Has(king); {
	case (inCheck || after.ByColor(them).Count() < 8) && !after.HasLegalMove():
		return 3 + bit(!inCheck)
	case inCheck:
		return 1 + bit(!m.gained.Has(king))
	}
	return 0
}

// addTargets says what the piece attacks, defends and abandons, and how the kings fare.
func (d *Describer) addTargets(l *inputList, m *move) {
	before, after := &d.before, &d.after
	targets := m.gained &^ m.left & after.ByColor(them)
	first, square := after.dearest(targets)
	second, _ := after.dearest(targets &^ square)
	l.add(m.role*rolesOrNone+int(first), roles*rolesOrNone, bit(square&after.hanging[them] != 0)*rolesOrNone+int(second), 2*rolesOrNone)

	guarded, square := after.dearest(m.gained &^ m.left & after.ByColor(us) & after.attacks[them].all)
	abandoned, _ := after.dearest(m.left &^ m.gained & after.ByColor(us) & after.attacks[them].all &^ m.to.Bit())
	l.add(m.role*rolesOrNone+int(guarded), roles*rolesOrNone, bit(square&before.hanging[us] != 0)*rolesOrNone+int(abandoned), 2*rolesOrNone)

	front, behind := board.NoRole, board.NoRole // of a pin, a skewer or a battery
	if piece := after.PieceAt(m.to); piece.Role() >= board.Bishop && piece.Role() <= board.Queen {
		through := board.Attacks(piece, m.to, after.Occupied()&^m.gained) &^ m.gained
		if behind, square = after.dearest(through & after.ByColor(them)); square != 0 {
			blocker := after.Occupied() & board.Between(m.to, square.First())
			if front, _ = after.dearest(blocker); blocker&after.ByColor(us) != 0 {
				front = board.NoRole
			}
		}
	}
	l.add(m.role*rolesOrNone+int(front), roles*rolesOrNone, int(behind), rolesOrNone)

	ring := after.attacks[them].by[board.King]
	l.add(m.role*3+d.phase, roles*3, min((m.left&ring).Count(), 3)*4+min((m.gained&ring).Count(), 3), 16)
	for c := range board.Color(2) {
		l.add(m.danger[c].kind(), dangerKinds, d.danger[c], 3)
	}
}

// addLastMoves says how the move answers theirs, and goes on from our own.
func (d *Describer) addLastMoves(l *inputList, m *move) {
	before, last, own := &d.before, d.Last, d.Own
	answer, place, away := 0, 0, 0
	if last.Known {
		guards := m.gained&^m.left&d.lastAttacks&before.ByColor(us)&^m.from.Bit() != 0
		answer = 1 + bit(m.to == last.To) + 2*bit(m.gained.Has(last.To)) + 4*bit(d.lastAttacks.Has(m.from)) +
			8*bit(d.lastAttacks.Has(m.to)) + 16*bit(guards) + 32*bit(last.Took != board.NoRole)
		place, away = 1+offset(m.to, last.To), 1+distance(m.from, last.To)
	}
	l.add(m.role, roles, answer, 65)
	l.add(place, 1+offsets, 0, 1)
	l.add(m.role, roles, away*2+bit(last.Known && m.to == last.From), 18)

	sequel, near := 0, 0
	if own.Known {
		sequel = 1 + bit(m.from == own.To) + 2*bit(m.to == own.From) + 4*bit(board.Between(m.from, m.to).Has(own.From)) +
			8*bit(m.gained.Has(own.To)) + 16*bit(m.left.Has(own.To)) + 32*bit(own.Took != board.NoRole)
		near = 1 + distance(m.from, own.To)*8 + distance(m.to, own.To)
	}
	l.add(m.role, roles, sequel, 65)
	l.add(near, 65, bit(own.Known && int(own.Role) == m.role), 2)
}

// addPlacement says how well the piece stands, among the pawns.
func (d *Describer) addPlacement(l *inputList, m *move) {
	before, after := &d.before, &d.after
	mobility := func(attacks board.Bitboard, t *threats) int {
		return min(((attacks&^t.ByColor(us)&^t.attacks[them].by[board.Pawn]).Count()+1)/2, 4)
	}
	l.add(m.role, roles, mobility(m.left, before)*5+mobility(m.gained, after), 25)

	ours, theirs := before.Pieces(us, board.Pawn)&^m.from.Bit(), after.Pieces(them, board.Pawn)
	pawnsOn := func(s board.Square) int {
		return bit(ours&(fileA<<s.File()) != 0)*2 + bit(theirs&(fileA<<s.File()) != 0)
	}
	ahead := fileA << m.to << 8
	beside := ahead&^fileA>>1 | ahead&^fileH<<1
	outpost, kicked := bit(theirs&beside == 0), bit(theirs>>8&^after.Occupied()&board.Attacks(board.PieceOf(us, board.Pawn), m.to, 0) != 0)
	l.add(m.role, roles, (pawnsOn(m.from)*4+pawnsOn(m.to))*3+2*outpost+kicked*(1-outpost), 48)

	front := board.NoPiece
	if ahead != 0 {
		front = after.PieceAt(m.to + 8)
	}
	l.add(m.role*2+bit(after.attacks[us].by[board.Pawn].Has(m.to)), roles*2, int(front), 13)
	l.add(m.role*3+d.phase, roles*3, m.to.Rank()*2+bit(theirs&(ahead|beside) == 0), 16)

	// In an ending, pieces go for the pawn that is nearest to queening, and for any that is near.
	nearer := func(target board.Bitboard) int {
		if target == 0 {
			return 1
		}
		return 1 + min(max(distance(m.from, target.First())-distance(m.to, target.First()), -1), 1)
	}
	l.add(m.role*3+d.phase, roles*3, (nearer(theirs)*3+nearer((ours.Flip()&-ours.Flip()).Flip()))*3+nearer(before.Pieces(them, board.King)), 27)
}
