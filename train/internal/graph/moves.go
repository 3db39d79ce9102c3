package graph

import (
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/model/features"
	"github.com/chessmill/chessmill/model/param"
	"github.com/chessmill/chessmill/train/internal/backend"
)

// moveGraph is the part of a graph for a move head, with a row for each move. The table
// stays outside: the graph takes the sums of its rows, and gives the gradient by those.
type moveGraph struct {
	room           int
	sums           []float32 // of the table's rows
	owners         []float32 // 1 in the column of the move's position
	played         []float32 // the position's weight in the loss, for the move that was played
	shares, filler []float32 // for each position: that weight, and 1 if it has no moves
	inputs         [][]uint16
}

func countMoves(b *backend.Batch) (moves int) {
	for i := range b.Situations {
		moves += len(b.Situations[i].Position.LegalMoves(nil))
	}
	return moves
}

// moveLoss returns the mean cross-entropy of the moves.
func (g *graph) moveLoss(trunk *gorgonia.Node) *gorgonia.Node {
	h, m := g.net.Move, &g.moves
	m.sums, m.owners, m.played = make([]float32, m.room*h.Context.Out), make([]float32, m.room*g.rows), make([]float32, m.room)
	m.shares, m.filler = make([]float32, g.rows), make([]float32, g.rows)
	owners := g.matrix("owners", m.owners, g.rows)
	sums := g.matrix(param.MoveTable, m.sums, h.Context.Out)
	g.parameters = append(g.parameters, sums)

	context := plusBias(timesTransposed(trunk, g.parameter(param.MoveContextWeight)), g.parameter(param.MoveContextBias))
	x := activate(h.Hidden.Activation, plus(must(gorgonia.Mul(owners, context)), sums))
	x = activate(h.Hidden.Activation, plusBias(timesTransposed(x, g.parameter(param.MoveHiddenWeight)), g.parameter(param.MoveHiddenBias)))
	logits := timesTransposed(x, g.parameter(param.MoveOut))
	totals := plus(must(gorgonia.Mul(must(gorgonia.Transpose(owners)), must(gorgonia.Exp(logits)))), g.matrix("filler", m.filler, 1))
	weighted := func(x *gorgonia.Node, name string, weights []float32) *gorgonia.Node {
		return must(gorgonia.Sum(must(gorgonia.HadamardProd(x, g.matrix(name, weights, 1)))))
	}
	return must(gorgonia.Sub(weighted(must(gorgonia.Log(totals)), "move shares", m.shares), weighted(logits, "played", m.played)))
}

func (g *graph) setMoves(b *backend.Batch) {
	m, units := &g.moves, g.net.Move.Context.Out
	for _, values := range [][]float32{m.sums, m.owners, m.played, m.shares} {
		clear(values)
	}
	copy(m.filler, slices.Repeat([]float32{1}, g.rows))
	m.inputs = nil
	var describer features.Describer
	for i := range b.Situations {
		s := &b.Situations[i]
		if s.Played == board.NoMove {
			continue
		}
		m.shares[i], m.filler[i] = 1/float32(b.Len()), 0
		for _, move := range describer.Set(s) {
			row, inputs := len(m.inputs), describer.AppendMove(nil, move)
			m.inputs, m.owners[row*g.rows+i] = append(m.inputs, inputs), 1
			if move == s.Played {
				m.played[row] = m.shares[i]
			}
			for _, input := range inputs {
				for u := range units {
					m.sums[row*units+u] += g.net.Move.Table[int(input)*units+u]
				}
			}
		}
	}
}

// gradient returns a parameter's, from the latest run.
func (g *graph) gradient(name string) []float32 {
	values := floats(*g.gradients[name])
	if name != param.MoveTable {
		return values
	}
	table, units := make([]float32, len(g.net.Move.Table)), g.net.Move.Context.Out
	for row, inputs := range g.moves.inputs {
		for _, input := range inputs {
			for u := range units {
				table[int(input)*units+u] += values[row*units+u]
			}
		}
	}
	return table
}
