package mine_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/chessmill/chessmill/dataset/build"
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

func ExampleLabel() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	shards, options := filepath.Join(dir, "shards"), build.Defaults()
	options.Stdin = strings.NewReader("1. f3 e5 2. g4 Qh4# 0-1")
	if _, err := build.Run(ctx, shards, []string{"-"}, options); err != nil {
		fmt.Println(err)
		return
	}

	summary, err := mine.Label(ctx, mine.LabelOptions{
		Dataset: shards, Out: filepath.Join(dir, "labelled"),
		Engines: mine.Engines{Limits: uci.Limits{Depth: 2}},
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(summary.Labelled, "searched,", summary.Settled, "checkmate")
	// Output: 4 searched, 1 checkmate
}
