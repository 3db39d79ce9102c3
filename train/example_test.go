package train_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train"
)

// Build a dataset, train a network on it, and use the saved network.
func Example() {
	ctx, dir := context.Background(), must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(dir)

	options := build.Defaults()
	options.Flip, options.Filters.MaxGames = true, 500
	shards := filepath.Join(dir, "shards")
	must(build.Run(ctx, shards, []string{"../internal/formats/sample/sample.pgn.zst"}, options))

	config := train.DefaultConfig()
	config.Datasets, config.Layers, config.Epochs = []string{shards}, []int{64, 16}, 3
	run := must(train.Run(ctx, filepath.Join(dir, "run"), config))

	net := must(model.Load(run.BestPath()))
	queenUp := must(board.ParseFEN("r1b2rk1/ppp2ppp/2n2n2/8/8/2N2N2/PPP2PPP/R1BQ1RK1 w - - 0 12"))
	fmt.Println(net, "favours White:", net.Predict(queenUp) > 0.5)
	// Output: 768-64-16-1 favours White: true
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}
