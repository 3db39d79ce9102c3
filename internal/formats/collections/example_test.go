package collections_test

import (
	"context"
	"log"
	"os"
	"strings"

	"github.com/chessmill/chessmill/internal/formats/collections"
)

func ExampleFromPGN() {
	const game = `[Event "Club Cup"]
[Site "Home"]
[Date "2021.03.05"]
[Round "2"]
[White "Player A"]
[Black "Player B"]

1. e4 e5 *
`
	in := collections.Input{Paths: []string{"-"}, Stdin: strings.NewReader(game + game)}
	if _, err := collections.FromPGN(context.Background(), os.Stdout, in, collections.Options{MinYear: 2020}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 2021-03-05 Club Cup, Home # 2021-03-05 002 Player_A-Player_B@H[Event "Club Cup"]@H[Site "Home"]@H[Date "2021.03.05"]@H[Round "2"]@H[White "Player A"]@H[Black "Player B"]@M1. e4 e5 *
}
