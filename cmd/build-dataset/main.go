// Build-dataset is 'chessmill build-dataset' as a program of its own.
package main

import (
	"os"

	"github.com/chessmill/chessmill/internal/cli"
)

func main() { os.Exit(cli.Main("build-dataset")) }
