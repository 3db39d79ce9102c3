// Train is 'chessmill train' as a program of its own.
package main

import (
	"os"

	"github.com/chessmill/chessmill/internal/cli"
)

func main() { os.Exit(cli.Main("train")) }
