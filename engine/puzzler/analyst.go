package puzzler

import (
	"context"
	"math/bits"
	"slices"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/searcher"
	"github.com/chessmill/chessmill/engine/uci"
)

// lines is the MultiPV of every search.
const lines = 2

// An effort divides the limit of a full search: 4 means a quarter of it.
type effort int

const (
	full      effort = 1
	brief     effort = 4  // for searches that need not prove an only move
	screening effort = 50 // for the screening pass
)

func (e effort) of(l uci.Limits) uci.Limits {
	const minNodes = 500 // under which two lines are seldom complete
	l.Nodes = max(l.Nodes/int64(e), min(l.Nodes, minNodes))
	l.Depth = max(l.Depth-2*(bits.Len(uint(e))-1), min(l.Depth, 4))
	return l
}

// An analyst searches the positions of one game. The engine keeps its hash from one search to the
// next, which is repeatable since they come in a fixed order.
type analyst struct {
	engine searcher.Searcher
	limits uci.Limits
	begun  bool
}

// A node is a position with the moves that led to it since the last capture or
// pawn move, which is all that the engine needs to see repetitions.
type node struct {
	board.Position
	root  board.Position
	moves []board.Move
	seen  []uint64 // the hashes before each of them
}

func newNode(p board.Position) *node { return &node{Position: p, root: p} }

func (n *node) after(m board.Move) *node {
	const reach = 150 // half-moves, by the 75-move rule
	next := n.Position
	next.Play(m)
	if next.HalfmoveClock() == 0 || len(n.moves) > reach {
		return newNode(next)
	}
	return &node{next, n.root, append(slices.Clip(n.moves), m), append(slices.Clip(n.seen), n.Hash())}
}

func (n *node) repeats() bool { return slices.Contains(n.seen, n.Hash()) }

// A topTwo is an engine's best move, and its two best scores for the side to move.
type topTwo struct {
	move         board.Move
	best, second board.Score // second is NoScore if it gave one line
}

// ask searches a position that has a legal move. It takes the last depth that
// has both lines, as scores of different depths do not compare.
func (a *analyst) ask(ctx context.Context, n *node, e effort) (topTwo, error) {
	var first uci.Line
	var pair topTwo
	result, err := a.engine.Search(ctx, uci.Request{
		Start: n.root, Moves: n.moves, Limits: e.of(a.limits), NewGame: !a.begun,
		Watch: func(line uci.Line) bool {
			switch {
			case line.MultiPV == 1:
				first = line
			case line.MultiPV == 2 && line.Complete && first.Complete && !line.Bound && !first.Bound &&
				line.Depth == first.Depth && line.PV[0] != first.PV[0]:
				pair = topTwo{first.PV[0], first.Score, line.Score}
			}
			return false
		},
	})
	a.begun = true
	if err == nil && result.Score == board.NoScore {
		err = errNoScore
	}
	if pair.move == board.NoMove {
		return topTwo{result.Best, result.Score, board.NoScore}, err
	}
	return pair, err
}

// anyBetter reports whether good accepts the score of any of the moves. It searches the position after
// each, for when the engine gave no line for them.
func (a *analyst) anyBetter(ctx context.Context, n *node, moves []board.Move, good func(board.Score) bool) (bool, error) {
	const each effort = 16
	for _, m := range moves {
		score := board.Score(0)
		switch next := n.after(m); next.Outcome() {
		case board.NoResult:
			reply, err := a.ask(ctx, next, each)
			if err != nil {
				return false, err
			}
			score = -reply.best
		case board.WinFor(n.Turn()):
			score = board.MateIn(1)
		}
		if good(score) {
			return true, nil
		}
	}
	return false, nil
}
