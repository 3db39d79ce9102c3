package book_test

import (
	"fmt"
	"log"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/book"
)

// This follows a book's favourite moves for five moves at most.
func Example() {
	b, err := book.Open("testdata/openings.bin")
	if err != nil {
		log.Fatal(err)
	}
	defer b.Close()
	for p := board.Start(); p.MoveNumber() <= 5; {
		moves := b.Candidates(&p, true)
		if len(moves) == 0 {
			break
		}
		fmt.Println(p.SAN(moves[0].Move), moves[0].Weight)
		p.Play(moves[0].Move)
	}
	// Output:
	// e4 60
	// d5 10
	// exd5 9
}
