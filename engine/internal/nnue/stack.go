package nnue

import (
	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/kernel"
)

// A Stack holds an accumulator for each ply of a search. It is for one goroutine.
type Stack struct {
	*Perspective
	plies []accumulator
	// The refresh cache has each view's sums from when it was last refreshed.
	// They are nearer to the next such position than the bare biases are.
	cache []cached
}

type accumulator struct {
	views [2]uint8
	sums  [2][]int16 // White's and Black's
}

type cached struct {
	position board.Position
	sums     []int16
}

// NewStack returns a Stack of its own for a thread.
func (n *Perspective) NewStack(plies int) *Stack {
	s := &Stack{Perspective: n, plies: make([]accumulator, plies), cache: make([]cached, len(n.views))}
	memory := kernel.Aligned[int16]((2*plies + len(s.cache)) * n.width)
	emptyBoard := func() []int16 {
		sums := memory[:n.width]
		memory = memory[n.width:]
		copy(sums, n.biases)
		return sums
	}
	for i := range s.plies {
		s.plies[i].sums = [2][]int16{emptyBoard(), emptyBoard()}
	}
	for i := range s.cache {
		s.cache[i].sums = emptyBoard()
	}
	return s
}

// Evaluate returns the mover's centipawns, exactly as quantised.Net does. It uses ply 0.
func (s *Stack) Evaluate(p *board.Position) int {
	s.Set(0, p)
	return s.Output(0, p)
}

// Set makes the accumulator at ply that of any position.
func (s *Stack) Set(ply int, p *board.Position) {
	s.refresh(&s.plies[ply], board.White, p)
	s.refresh(&s.plies[ply], board.Black, p)
}

// Play makes the accumulator at ply from the one before it. p is the position after
// the move, in which a mover took a victim or NoRole. For a null move, both are NoRole.
func (s *Stack) Play(ply int, p *board.Position, m board.Move, mover, victim board.Role) {
	next, base := &s.plies[ply], &s.plies[ply-1]
	us := p.Turn().Other() & 1
	moved, taken := pieceOf[us][mover], pieceOf[us^1][victim]
	next.views = base.views
	for side := range board.Color(2) {
		view := base.views[side]
		if !m.IsPlain() || view != s.viewOf[side][p.King(side)&63] {
			s.refresh(next, side, p)
			continue
		}
		v := &s.views[view]
		s.kernels.Update(next.sums[side], base.sums[side], s.weights, v[moved][m.To()], v[moved][m.From()], v[taken][m.To()])
	}
}

// pieceOf is board.PieceOf, with NoPiece for NoRole: adding its zeros costs less than a mispredicted branch.
var pieceOf = [2][board.NoRole + 1]board.Piece{{0, 1, 2, 3, 4, 5, board.NoPiece}, {6, 7, 8, 9, 10, 11, board.NoPiece}}

// Output returns the mover's centipawns for p, which is the position at ply.
func (s *Stack) Output(ply int, p *board.Position) int {
	sums, us := &s.plies[ply].sums, p.Turn()&1
	return s.output(sums[us], sums[us^1], p.Occupied().Count())
}

// refresh takes a side's sums from the cache, after updating it by the pieces that differ.
func (s *Stack) refresh(a *accumulator, side board.Color, p *board.Position) {
	view := s.viewOf[side][p.King(side)&63]
	c, v := &s.cache[view], &s.views[view]
	changed := c.position.ByColor(board.White) ^ p.ByColor(board.White)
	for role := range board.NoRole {
		changed |= c.position.ByRole(role) ^ p.ByRole(role)
	}
	added, removed := changed&p.Occupied(), changed&c.position.Occupied()
	for added|removed != 0 {
		second := removed & (removed - 1)
		s.kernels.Update(c.sums, c.sums, s.weights, v.first(p, added), v.first(&c.position, removed), v.first(&c.position, second))
		added, removed = added&(added-1), second&(second-1)
	}
	c.position, a.views[side] = *p, view
	copy(a.sums[side], c.sums)
}

// first returns the row of the piece on the lowest square of a set, or that of zeros if the set is empty.
func (v *numbering) first(p *board.Position, set board.Bitboard) uint16 {
	if set == 0 {
		return v[board.NoPiece][0]
	}
	return v[p.PieceAt(set.First())][set.First()&63]
}
