package search

import "github.com/chessmill/chessmill/board"

// A frame is a node on the way from the root to the one being searched.
type frame struct {
	position   board.Position
	roles      [64]board.Role // the mailbox: what position.RoleAt would work out
	inCheck    bool
	last       board.Move // the move that led here; NoMove after a null move
	reversible int        // how many of the positions before it could recur
	static     int        // its evaluation, or noValue in check
	correction int        // what correction history has added to that
	cutoffs    int        // how many of the parent's children have failed high
	killer     board.Move
	excluded   board.Move // while testSingular searches without it
	// The continuation histories of the last four half-moves, latest first.
	continuations [4]*continuation
	pv            []board.Move
	picker        picker

	// findThreats sets these, for a node whose quiet moves may be tried.
	threatened board.Bitboard                   // the squares that the opponent attacks
	byLesser   [board.NoRole + 1]board.Bitboard // for each role, those attacked by a piece of less worth
	checks     [board.NoRole + 1]board.Bitboard // for each role, those from which it gives direct check
}

func (f *frame) set(p *board.Position) {
	f.position, f.inCheck = *p, p.InCheck()
	for s := range board.NoSquare {
		f.roles[s] = p.RoleAt(s)
	}
}

// follow makes f the position after a move in parent, or after a pass for NoMove.
func (f *frame) follow(parent *frame, m board.Move) {
	f.position, f.roles, f.last = parent.position, parent.roles, m
	if m == board.NoMove {
		f.position.Pass()
		f.reversible = 0
		return
	}
	f.position.Play(m)
	f.reversible = min(parent.reversible+1, f.position.HalfmoveClock())
	f.roles[m.From()], f.roles[m.To()] = board.NoRole, parent.mover(m)
	if !m.IsPlain() {
		for b := f.position.Occupied() ^ parent.position.Occupied() | m.From().Bit() | m.To().Bit(); b != 0; b &= b - 1 {
			f.roles[b.First()] = f.position.RoleAt(b.First())
		}
	}
}

func (f *frame) findThreats() {
	p, them := &f.position, f.position.Turn().Other()
	var by [board.NoRole]board.Bitboard
	f.threatened, _ = p.AttacksBy(them, &by)
	f.byLesser[board.Knight], f.byLesser[board.Bishop] = by[board.Pawn], by[board.Pawn]
	f.byLesser[board.Rook] = by[board.Pawn] | by[board.Knight] | by[board.Bishop]
	f.byLesser[board.Queen] = f.byLesser[board.Rook] | by[board.Rook]

	king, occupied := p.King(them), p.Occupied()
	for role := range board.Queen {
		f.checks[role] = board.Attacks(board.PieceOf(them, role), king, occupied)
	}
	f.checks[board.Queen] = f.checks[board.Bishop] | f.checks[board.Rook]
}

func (f *frame) mover(m board.Move) board.Role { return f.roles[m.From()] }

// victim returns the role on a move's target: NoRole for en passant, and the mover's own rook for castling.
func (f *frame) victim(m board.Move) board.Role { return f.roles[m.To()] }

func (f *frame) roleAndTarget(m board.Move) int { return int(f.mover(m))<<6 | int(m.To()) }

func (f *frame) isQuiet(m board.Move) bool {
	return !f.position.IsCapture(m) && m.Promotion() == board.NoRole
}

// givesCheck reports whether the piece that moves attacks the king. It overlooks discovered checks.
func (f *frame) givesCheck(m board.Move) bool { return f.checks[f.mover(m)].Has(m.To()) }

// isLegal checks a move from the TT, which may belong to another position.
func (f *frame) isLegal(m board.Move) bool {
	found, ok := f.position.FindMove(m.From(), m.To(), m.Promotion())
	return ok && found == m
}
