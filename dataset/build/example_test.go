package build_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/pgn"
)

// This keeps the positions in which the side to move is in check.
func ExampleWriter() {
	dir, _ := os.MkdirTemp("", "checks")
	defer os.RemoveAll(dir)
	games := strings.NewReader("1. e4 e5 2. Bc4 Nc6 3. Bxf7+ Kxf7 4. Qh5+ g6 0-1") // or pgn.File(path) below

	opts := build.Defaults()
	opts.Flip = true
	w, err := build.NewWriter(context.Background(), dir, opts)
	if err != nil {
		log.Fatal(err)
	}
	defer w.Abort()
	for game, err := range pgn.Games(games) {
		if err != nil {
			log.Fatal(err)
		}
		var keep []bool
		for _, position := range game.Positions() {
			keep = append(keep, position.InCheck())
		}
		if err := w.Add("games.pgn", game, keep); err != nil {
			log.Fatal(err)
		}
	}
	summary, err := w.Commit()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(summary.Rows)
	// Output: map[test:0 train:2 val:0]
}
