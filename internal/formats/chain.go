package formats

import (
	"iter"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/pgn"
)

// A Chain is a game, or a stretch of one, as data generators store it: a record
// for the position before each move. Unlike PGN it has a score for its first
// position, and no record of the one that its last move reaches.
type Chain struct {
	pgn.Game
	// Scores has White's score in each record. It is as long as Moves, or one
	// longer if the last record has no move.
	Scores []board.Score
	// Best is empty, or has the engine's choice for each record.
	Best []board.Move
	// Whole is a hash of this chain and the neighbouring ones that seem to come from the
	// same game. It decides sampling, and goes into the game's id.
	Whole uint64
	// Span holds this chain and those neighbours, if the format has spans.
	Span Span
	// Wanted says that Sink.Wants has already let the game through.
	Wanted bool
}

// Records yields the chain's records. Each is written into r, over the one before.
func (c *Chain) Records(r *Record) iter.Seq2[int, *Record] {
	return replay(&c.Game, len(c.Scores), func(i int) board.Score { return c.Scores[i] }, c.Best, r)
}

// RecordsOf yields a record for every position of a game. Each is written into r, over
// the one before.
func RecordsOf(g *pgn.Game, r *Record) iter.Seq2[int, *Record] {
	return replay(g, len(g.Moves)+1, g.EvalAt, nil, r)
}

func replay(g *pgn.Game, records int, score func(int) board.Score, best []board.Move, r *Record) iter.Seq2[int, *Record] {
	return func(yield func(int, *Record) bool) {
		result := g.PlayedResult()
		*r = Record{Position: g.Start, Start: &g.Start, Result: result, Value: ValueOf(result), Line: g.Line, Offset: g.Offset}
		for i := range records {
			if i > 0 {
				r.Position.Play(g.Moves[i-1])
			}
			r.Eval, r.Move, r.Played = score(i), board.NoMove, g.Moves[:i]
			if len(best) > 0 {
				r.Best = best[i]
			}
			if i < len(g.Moves) {
				r.Move = g.Moves[i]
			}
			if !yield(i, r) {
				return
			}
		}
	}
}
