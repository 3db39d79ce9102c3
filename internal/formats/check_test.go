package formats

import (
	"fmt"
	"testing"

	"github.com/chessmill/chessmill/board"
)

// A folder with a file for each game is sure to hold an upset.
func TestOneGameIsNoEvidenceOfAReversedSign(t *testing.T) {
	var check Check
	conventions := &Conventions{Options: Options{ScoreView: White, ResultView: White}}
	for game := 1; game <= leastGames; game++ {
		for ply := range 40 { // White wins, and is always one or two pawns down
			pawns, turn := []string{"PPPPPPP1", "PPPPPP2"}[ply/2%2], []string{"w", "b"}[ply%2]
			position, err := board.ParseFEN(fmt.Sprintf("4k3/pppppppp/8/8/8/8/%s/4K3 %s - - 0 %d", pawns, turn, 1+ply/2))
			if err != nil {
				t.Fatal(err)
			}
			check.Add(&Record{Position: position, Eval: 300, Value: 1})
		}
		if err := check.Misreading(conventions); (err != nil) != (game == leastGames) {
			t.Errorf("after %d games: %v", game, err)
		}
	}
}
