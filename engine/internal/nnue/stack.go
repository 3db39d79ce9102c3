package nnue

import (
	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/kernel"
)

// A Stack holds an accumulator for each ply of a search. One is made from
// another by the pieces that differ, so any two positions will do, and near ones
// are fastest. A Stack is for one goroutine.
type Stack struct {
	*Perspective
	plies []accumulator
	// The refresh cache has each view's sums from when a king last entered it.
	// They are nearer to the next such position than the bare biases are.
	cache []cached
	steps [squares]step
}

type accumulator struct {
	position board.Position
	views    [2]uint8
	sums     [2][]int16 // White's and Black's
}

type cached struct {
	position board.Position
	sums     []int16
}

type placement struct {
	piece  board.Piece
	square board.Square
}

// A step is one pass over the sums, and enough for any move but castling.
type step struct{ add, sub, sub2 placement }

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
	s.Update(0, 0, p)
	return s.Output(0)
}

// Update makes the accumulator at ply that of p, starting from the one at from.
func (s *Stack) Update(ply, from int, p *board.Position) {
	next, base := &s.plies[ply], &s.plies[from]
	views := [2]uint8{s.viewOf[0][p.King(board.White)&63], s.viewOf[1][p.King(board.Black)&63]}
	var steps []step
	for side, view := range views {
		if view == base.views[side] {
			if steps == nil {
				steps = s.between(&base.position, p)
			}
			s.apply(next.sums[side], base.sums[side], view, steps)
		}
	}
	if views != base.views {
		for side, view := range views {
			if view != base.views[side] {
				s.refresh(next.sums[side], view, p)
			}
		}
	}
	next.position, next.views = *p, views
}

// Output returns the mover's centipawns for the position at ply.
func (s *Stack) Output(ply int) int {
	a := &s.plies[ply]
	us := a.position.Turn() & 1
	return s.output(a.sums[us], a.sums[us^1], a.position.Occupied().Count())
}

func (s *Stack) refresh(sums []int16, view uint8, p *board.Position) {
	c := &s.cache[view]
	s.apply(c.sums, c.sums, view, s.between(&c.position, p))
	c.position = *p
	copy(sums, c.sums)
}

// between returns at least one step, which is valid until the next call. Steps
// are filled up with NoPiece: adding zeros costs less than a mispredicted branch.
func (s *Stack) between(before, after *board.Position) []step {
	changed := before.ByColor(board.White) ^ after.ByColor(board.White) | (before.ByColor(board.Black) ^ after.ByColor(board.Black)) |
		(before.ByRole(board.Pawn) ^ after.ByRole(board.Pawn)) | (before.ByRole(board.Knight) ^ after.ByRole(board.Knight)) |
		(before.ByRole(board.Bishop) ^ after.ByRole(board.Bishop)) | (before.ByRole(board.Rook) ^ after.ByRole(board.Rook)) |
		(before.ByRole(board.Queen) ^ after.ByRole(board.Queen))
	added, removed := changed&after.Occupied(), changed&before.Occupied()
	for i := 0; ; i++ {
		next, second := &s.steps[i], removed&(removed-1)
		next.add, next.sub, next.sub2 = first(after, added), first(before, removed), first(before, second)
		added, removed = added&(added-1), second&(second-1)
		if added|removed == 0 {
			return s.steps[:i+1]
		}
	}
}

// first returns the piece on the lowest square of a set, or NoPiece if it is empty.
func first(p *board.Position, set board.Bitboard) placement {
	square := set.First() & 63
	piece := p.PieceAt(square)
	if set == 0 {
		piece = board.NoPiece
	}
	return placement{piece, square}
}

func (s *Stack) apply(dst, src []int16, view uint8, steps []step) {
	v := &s.views[view]
	for i := range steps {
		step := &steps[i]
		s.kernels.Update(dst, src, s.weights, v.row(step.add), v.row(step.sub), v.row(step.sub2))
		src = dst
	}
}
