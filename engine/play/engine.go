package play

import (
	"context"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/internal/ending"
	"github.com/chessmill/chessmill/engine/policy"
	"github.com/chessmill/chessmill/engine/search"
	"github.com/chessmill/chessmill/pgn"
)

// mateValue is the value of having given mate, less 1 for each half-move to it.
const mateValue = 1_000_000

// An Engine returns the best moves in the last position of a game that has not
// ended, and their value for the mover. They are meaningless once ctx has ended.
type Engine func(ctx context.Context, game *pgn.Game, depth int) (best []board.Move, value float64)

// Minimax returns an engine that searches to exactly its depth. The value is
// that of a full search, which the prunings of package search would change.
func Minimax(mobility *Mobility) Engine {
	return func(ctx context.Context, game *pgn.Game, depth int) ([]board.Move, float64) {
		m := minimax{ctx: ctx, mobility: mobility}
		var p board.Position
		for _, reached := range game.Positions() {
			p, m.seen = *reached, append(m.seen, reached.Hash())
		}
		var best []board.Move
		highest := -beyondMate
		for _, move := range p.LegalMoves(nil) {
			// The window reaches just below the best value, to tell ties too.
			switch v := -m.after(p, move, depth-1, 1, -beyondMate, 1-highest); {
			case v > highest:
				best, highest = []board.Move{move}, v
			case v == highest:
				best = append(best, move)
			}
		}
		return best, highest.float()
	}
}

const beyondMate = (mateValue + 1) * unit

type minimax struct {
	ctx      context.Context
	mobility *Mobility
	seen     []uint64 // the hashes of the game's positions, then the search's
}

// after returns the value of the position after a move, for the side to move there.
func (m *minimax) after(p board.Position, move board.Move, depth, ply int, alpha, beta value) value {
	p.Play(move)
	m.seen = append(m.seen, p.Hash())
	defer func() { m.seen = m.seen[:len(m.seen)-1] }()
	switch end := ending.ByRule(&p, m.seen); {
	case end == ending.Checkmate:
		return value(ply-mateValue) * unit
	case end != "":
		return 0
	case depth == 0:
		return m.mobility.evaluate(&p)
	case m.ctx.Err() != nil:
		return 0
	}
	var buffer [board.MaxMoves]board.Move
	moves := p.LegalMoves(buffer[:0])
	capturesFirst(&p, moves)
	for _, reply := range moves {
		alpha = max(alpha, -m.after(p, reply, depth-1, ply+1, -beta, -alpha))
		if alpha >= beta {
			break
		}
	}
	return alpha
}

func capturesFirst(p *board.Position, moves []board.Move) {
	captures := 0
	for i, move := range moves {
		if p.IsCapture(move) {
			moves[captures], moves[i] = move, moves[captures]
			captures++
		}
	}
}

// Person returns an engine that plays the move of a network's move head. Its values are in pawns.
func Person(player policy.Player) Engine {
	return func(ctx context.Context, game *pgn.Game, _ int) ([]board.Move, float64) {
		line := player.Search(ctx, search.Request{Start: game.Start, Moves: game.Moves}).Lines[0]
		return line.Moves, float64(line.Score) / 100
	}
}

// Searcher returns the engine of package search. Its values are in pawns, and it
// looks for ties among its four best moves.
func Searcher(evaluation search.Evaluation) Engine {
	engine := search.New(search.Options{Evaluation: evaluation})
	return func(ctx context.Context, game *pgn.Game, depth int) (best []board.Move, _ float64) {
		lines := engine.Search(ctx, search.Request{Start: game.Start, Moves: game.Moves, Depth: depth, MultiPV: 4}).Lines
		score := lines[0].Score
		for _, line := range lines {
			if line.Score == score {
				best = append(best, line.Moves[0])
			}
		}
		switch moves, isMate := score.MateMoves(); {
		case !isMate:
			return best, float64(score) / 100
		case moves > 0:
			return best, float64(mateValue - (2*moves - 1))
		default:
			return best, float64(-mateValue - 2*moves)
		}
	}
}
