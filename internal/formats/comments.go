package formats

import "github.com/chessmill/chessmill/pgn"

// CommentScores returns how the scores in the comments of one input are read. head
// returns the input's first games as PGN; see pgn.Scores.
func (o Options) CommentScores(head func() []byte) *pgn.Scores {
	scores := &pgn.Scores{View: o.ScoreView, Head: head}
	if o.ScoreUnit != "" {
		scores.UnitsInPawn = o.UnitsInPawn()
	}
	byRole, _ := o.ColumnsByRole()
	key, given := byRole["eval"]
	scores.Key, scores.Ignore = key, given && key == ""
	return scores
}
