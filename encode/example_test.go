package encode_test

import (
	"fmt"
	"log"

	"github.com/corentings/chess/v2"

	"github.com/chessmill/chessmill/encode"
)

// With Flip, Black's position after 1. e4 is shown as if Black were White.
func Example() {
	game := chess.NewGame()
	if err := game.PushNotationMove("e4", chess.AlgebraicNotation{}, nil); err != nil {
		log.Fatal(err)
	}
	position, err := encode.FromChess(game.Position())
	if err != nil {
		log.Fatal(err)
	}
	encoding := encode.Encoding{Spec: encode.Spec6x8x8, Flip: true}
	fmt.Print(encoding.Sample(position).Board)
	fmt.Println("pawns on rank 5:", encoding.Tensor(&position)[32:40])
	// Output:
	// r n b q k b n r
	// p p p p . p p p
	// . . . . . . . .
	// . . . . p . . .
	// . . . . . . . .
	// . . . . . . . .
	// P P P P P P P P
	// R N B Q K B N R
	// pawns on rank 5: [0 0 0 0 -1 0 0 0]
}
