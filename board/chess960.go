package board

import (
	"slices"
	"strings"
)

// Starts960 is the number of start positions in Chess960.
const Starts960 = 960

// Start960 returns a start position of Chess960, by Scharnagl's number for each side's back rank.
// The usual one is 518. In double Chess960 the two numbers differ.
func Start960(white, black int) Position {
	p, _ := ParseFEN960(backRank(black) + "/pppppppp/8/8/8/8/PPPPPPPP/" + strings.ToUpper(backRank(white)) + " w KQkq - 0 1")
	return p
}

func backRank(number int) string {
	rank := make([]byte, 8)
	place := func(piece byte, skipped int) { // on the first empty square after so many
		for file := range rank {
			if rank[file] != 0 {
				continue
			}
			if skipped--; skipped < 0 {
				rank[file] = piece
				return
			}
		}
	}
	rank[2*(number%4)+1], rank[2*(number/4%4)] = 'b', 'b'
	place('q', number/16%6)
	knights := [...][2]int{{0, 1}, {0, 2}, {0, 3}, {0, 4}, {1, 2}, {1, 3}, {1, 4}, {2, 3}, {2, 4}, {3, 4}}[number/96]
	for _, skipped := range slices.Backward(knights[:]) {
		place('n', skipped)
	}
	for _, piece := range []byte("rkr") {
		place(piece, 0)
	}
	return string(rank)
}
