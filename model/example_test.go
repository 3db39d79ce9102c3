package model_test

import (
	"fmt"
	"log"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/model"
)

func ExampleNetwork_Predict() {
	net, err := model.Load("../testdata/checkpoints/format1.safetensors")
	if err != nil {
		log.Fatal(err)
	}
	position, err := board.ParseFEN("4k3/8/8/8/8/8/8/R3K3 b - - 0 1")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v gives White %.2f\n", net, net.Predict(position))
	// Output: 384-2-1 gives White 0.91
}
