package pgn_test

import (
	"errors"
	"fmt"
	"log"
	"strings"

	"github.com/chessmill/chessmill/pgn"
)

func ExampleGames() {
	const text = `[White "Player A"]

1. e4 {[%eval 0.3]} e5 {[%eval 0.25]} 1-0

[White "Player B"]

1. e5 0-1
`
	for game, err := range pgn.Games(strings.NewReader(text)) {
		if fault, ok := errors.AsType[*pgn.Fault](err); ok {
			fmt.Println("skipped:", fault)
			continue
		} else if err != nil {
			log.Fatal(err)
		}
		fmt.Println(game.Tag("White"), game.Result)
		for i, position := range game.Positions() {
			fmt.Println(position.FEN(), game.EvalAt(i))
		}
	}
	// Output:
	// Player A 1-0
	// rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1 none
	// rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - 0 1 0.30
	// rnbqkbnr/pppp1ppp/8/4p3/4P3/8/PPPP1PPP/RNBQKBNR w KQkq - 0 2 0.25
	// skipped: input:5: illegal move 1. e5
}
