package match

import (
	"math"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
)

func TestLambdaWeighsLaterScoresLessAndLess(t *testing.T) {
	const lambda = 0.5
	g := &game{openingPlies: 1, moves: make([]board.Move, 4), evals: []board.Score{board.NoScore, 100, -200, 300, board.NoScore}, result: board.BlackWins}
	expected := func(s board.Score) float64 { return 1 / (1 + math.Exp(-float64(s)/400)) }
	want := expected(100)/2 + expected(-200)/4 + expected(300)/8 // and an eighth of the result, which is 0
	if got := g.scores(lambda); math.Abs(expected(got[1])-want) > 1e-3 || got[0] != board.NoScore || g.evals[1] != 100 {
		t.Errorf("got %v, want the first to stand for %g", got, want)
	}
}

func TestChess960OpeningsAndAChoiceOfPlies(t *testing.T) {
	for variant, wantMirrored := range map[int]bool{1: true, 2: false} {
		d, plies, mirrored := (&Variety{Chess960: variant, RandomPlies: []int{8, 9}, Margin: 300}).newDrawer(), map[int]int{}, 0
		const n = 40
		for i := range n {
			o := d.draw(i)
			plies[len(o.Moves)]++
			if fen := o.Start.FEN(); !o.Start.Chess960() {
				t.Fatalf("%s is not Chess960", fen)
			} else if strings.Contains(fen, "/"+strings.ToUpper(fen[:8])+" ") {
				mirrored++
			}
		}
		if plies[8] < n/4 || plies[9] < n/4 || plies[8]+plies[9] != n || wantMirrored && mirrored < n || !wantMirrored && mirrored > 2 {
			t.Errorf("variant %d: %v half-moves, and %d starts with equal back ranks", variant, plies, mirrored)
		}
	}
}
