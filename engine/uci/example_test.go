package uci_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"strings"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/uci"
)

func ExampleEngine_Search() {
	ctx := context.Background()
	// For an installed engine, write uci.Config{Program: "stockfish"}.
	engine, err := uci.Start(ctx, uci.Config{Serve: toyEngine})
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close()

	position := board.Start()
	result, err := engine.Search(ctx, uci.Request{Start: position, Limits: uci.Limits{Depth: 1}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s plays %s and scores %d centipawns\n", engine.Name(), position.SAN(result.Best), result.Score)
	// Output: Toy plays Nf3 and scores 25 centipawns
}

// toyEngine speaks just enough UCI to play a first move.
func toyEngine(_ context.Context, in io.Reader, out io.Writer) error {
	answers := map[string]string{
		"uci":     "id name Toy\nuciok\n",
		"isready": "readyok\n",
		"go":      "info depth 1 score cp 25 pv g1f3\nbestmove g1f3\n",
	}
	lines := bufio.NewScanner(in)
	for lines.Scan() {
		command, _, _ := strings.Cut(lines.Text(), " ")
		fmt.Fprint(out, answers[command])
	}
	return lines.Err()
}
