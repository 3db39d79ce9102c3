package label_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/engine/label"
	"github.com/chessmill/chessmill/engine/uci"
)

func ExampleRun() {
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

	summary, err := label.Run(ctx, label.Options{
		Dataset: shards, Out: filepath.Join(dir, "labelled"),
		Engines: label.Engines{Limits: uci.Limits{Depth: 2}},
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(summary.Labelled, "searched,", summary.Settled, "checkmate")
	// Output: 4 searched, 1 checkmate
}
