package board_test

import (
	"fmt"
	"log"

	"github.com/chessmill/chessmill/board"
)

func Example() {
	position := board.Start()
	for _, san := range []string{"f3", "e5", "g4", "Qh4#"} {
		move, err := position.ParseSAN([]byte(san))
		if err != nil {
			log.Fatal(err)
		}
		position.Play(move)
	}
	fmt.Println(position.FEN())
	fmt.Println(position.Outcome())
	// Output:
	// rnb1kbnr/pppp1ppp/8/4p3/6Pq/5P2/PPPPP2P/RNBQKBNR w KQkq - 1 3
	// 0-1
}
