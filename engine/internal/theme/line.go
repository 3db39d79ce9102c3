package theme

import (
	"slices"

	"github.com/chessmill/chessmill/board"
)

// A ply is one half-move of a puzzle.
type ply struct {
	board.Move
	before, after *board.Position
	from, to      board.Square // of the king, in castling
	role          board.Role   // of the piece on the target square after the move
	captured      board.Role   // of the piece on the target square before it: NoRole for en passant too
	prev, next    *ply         // nil at the ends
}

type line struct {
	solver board.Color
	moves  []*ply // the solver's; the setup is moves[0].prev
}

func newLine(position board.Position, moves []board.Move) *line {
	l := &line{solver: position.Turn().Other()}
	before := &position
	var prev *ply
	for i, m := range moves {
		after := *before
		after.Play(m)
		p := &ply{Move: m, before: before, after: &after, from: m.From(), to: m.To(), captured: before.RoleAt(m.To()), prev: prev}
		if m.IsCastling() {
			p.to, p.captured = after.King(before.Turn()), board.NoRole
		}
		p.role = after.RoleAt(p.to)
		if prev != nil {
			prev.next = p
		}
		if i%2 == 1 {
			l.moves = append(l.moves, p)
		}
		before, prev = &after, p
	}
	return l
}

func (l *line) start() *board.Position { return l.moves[0].before }
func (l *line) last() *ply             { return l.moves[len(l.moves)-1] }

// anyMove returns a rule that holds if any of the solver's moves passes the test.
func anyMove(test func(move *ply) bool) func(*line) bool {
	return func(l *line) bool { return slices.ContainsFunc(l.moves, test) }
}

// anyLater is anyMove for the moves after the first. The test also gets the opponent's last reply and
// the solver's previous move.
func anyLater(test func(prepared, reply, move *ply) bool) func(*line) bool {
	return func(l *line) bool {
		return slices.ContainsFunc(l.moves[1:], func(m *ply) bool { return test(m.prev.prev, m.prev, m) })
	}
}

func (p *ply) mover() board.Color { return p.before.Turn() }
func (p *ply) isLast() bool       { return p.next == nil || p.next.next == nil }
func (p *ply) checks() bool       { return p.after.InCheck() }
func (p *ply) mates() bool        { return p.checks() && !p.after.HasLegalMove() }
func (p *ply) captures() bool     { return p.before.IsCapture(p.Move) }
func (p *ply) promotes() bool     { return p.Promotion() != board.NoRole }

// crosses reports whether the move passes over a square.
func (p *ply) crosses(s board.Square) bool { return between(p.from, p.to).Has(s) }

// king returns the square of the enemy king.
func (p *ply) king() board.Square { return p.after.King(p.mover().Other()) }

func (p *ply) checkers() board.Bitboard { return attackers(p.after, p.king(), p.mover()) }

// targets returns the enemies that the moved piece attacks.
func (p *ply) targets() board.Bitboard {
	return attacks(p.after, p.to) & p.after.ByColor(p.mover().Other())
}

// pawnReaches reports whether a pawn moves to a rank or beyond, counted from 1 on its own side.
func (p *ply) pawnReaches(rank int) bool {
	return p.before.RoleAt(p.from) == board.Pawn && rankFor(p.mover(), p.to) >= rank
}

// calm reports whether the move neither forces nor threatens anything.
func (p *ply) calm() bool {
	return !p.checks() && !p.captures() && p.targets() == 0 && !p.pawnReaches(6)
}

// choices counts the moves that were legal.
func (p *ply) choices() int { return len(p.before.LegalMoves(nil)) }
