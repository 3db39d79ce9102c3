package match

import (
	"math"
	"slices"

	"github.com/chessmill/chessmill/board"
)

// lambdaScale turns scores into expected scores for TD(λ), as a perspective network does.
const lambdaScale = 400

// scores returns White's score of each position for the rows. With a lambda, that is TD(λ)'s
// return: a share of the way from the search's score to that of the next row, and so on to the result.
func (g *game) scores(lambda float64) []board.Score {
	if lambda == 0 || g.result == board.NoResult {
		return g.evals
	}
	const surest = 0.9995
	scores := slices.Clone(g.evals)
	later := map[board.Result]float64{board.WhiteWins: 1, board.Draw: 0.5}[g.result]
	for i := len(g.moves) - 1; i >= g.openingPlies; i-- {
		if scores[i] == board.NoScore {
			continue
		}
		own := 1 / (1 + math.Exp(-float64(scores[i])/lambdaScale))
		later = min(max(float64((1-lambda)*own)+float64(lambda*later), 1-surest), surest)
		scores[i] = board.Score(math.Round(lambdaScale * math.Log(later/(1-later))))
	}
	return scores
}
