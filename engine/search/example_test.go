package search_test

import (
	"context"
	"fmt"
	"log"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/search"
)

func Example() {
	position, err := board.ParseFEN("r2qkb1r/pp2nppp/3p4/2pNN1B1/2BnP3/3P4/PPP2PPP/R2bK2R w KQkq - 1 1")
	if err != nil {
		log.Fatal(err)
	}
	engine := search.New(search.Options{}) // see LoadNetwork for Options.Evaluation
	best := engine.Search(context.Background(), search.Request{Start: position, Depth: 6}).Lines[0]
	fmt.Println(position.SAN(best.Moves[0]), best.Score)
	// Output: Nf6+ #2
}
