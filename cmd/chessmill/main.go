// Chessmill turns chess games into training data, trains a value network on it,
// and has an engine label the positions worth adding. See 'chessmill --help'.
package main

import (
	"os"

	"github.com/chessmill/chessmill/internal/cli"
)

func main() { os.Exit(cli.Main("")) }
