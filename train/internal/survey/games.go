package survey

import (
	"math/bits"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
)

const (
	// sameStructure is the chance that two rows of a game have the same pawns, and not too
	// many or too few to be distinctive. It is 0.03 to 0.06 for people and for engines.
	sameStructure = 0.04
	// longestGames bounds the rows that an estimate gives to a game.
	longestGames = 100
)

// countGames returns the number of a dataset's games. Each line of a list of positions is stored as a
// game, so for a list it counts how often two rows of the sample share a pawn structure.
func countGames(d *dataset.Dataset, sample []row) float64 {
	total := float64(d.Rows[dataset.Train])
	if kept := float64(d.Games.Kept); total > 4*kept || len(sample) == 0 {
		return kept
	}
	seen, pairs := map[[2]uint64]int{}, 0
	for i := range sample {
		own, other := sample[i].board[board.Pawn], sample[i].board[6+board.Pawn]
		if pawns := bits.OnesCount64(own | other); pawns < 5 || pawns > 12 {
			continue
		}
		if turned := bits.ReverseBytes64(other); turned < own { // the same whoever is to move
			own, other = turned, bits.ReverseBytes64(own)
		}
		// A common structure is that of many games, so its count is capped.
		pairs += min(seen[[2]uint64{own, other}], longestGames/4)
		seen[[2]uint64{own, other}]++
	}
	n := float64(len(sample))
	others := 2 * float64(pairs) / n * total / n / sameStructure // rows of the same game, for each row
	return min(total/min(1+others, longestGames), float64(d.Games.Kept))
}
