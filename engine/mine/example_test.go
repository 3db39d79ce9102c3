package mine_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/chessmill/chessmill/engine/mine"
	"github.com/chessmill/chessmill/engine/uci"
)

func ExampleMine() {
	rules := mine.DefaultRules()
	rules.StartMove = 1
	_, err := mine.Mine(context.Background(), mine.Options{
		Inputs: []string{"-"}, Stdin: strings.NewReader("1. f3 e5 2. g4 d5 *"),
		Engines: mine.Engines{Limits: uci.Limits{Nodes: 2000}}, // Program: "stockfish" for another engine
		Rules:   rules,
		WorkDir: os.TempDir(),
		Kept:    func(f *mine.Find) { fmt.Println(f.Position.FEN(), f.Line()) },
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: rnbqkbnr/pppp1ppp/8/4p3/6P1/5P2/PPPPP2P/RNBQKBNR b KQkq - 0 2 [Qh4#]
}
