package uci_test

import (
	"context"
	"fmt"
	"log"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/uci"
)

func ExampleEngine_Search() {
	ctx := context.Background()
	engine, err := uci.Start(ctx, uci.Config{Program: "stockfish", Options: []uci.Option{{Name: "Hash", Value: "64"}}})
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close()

	position := board.Start()
	result, err := engine.Search(ctx, uci.Request{Start: position, Limits: uci.Limits{Depth: 12}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(position.SAN(result.Best), result.Score)
}
