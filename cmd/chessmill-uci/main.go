// Chessmill-uci is 'chessmill uci' for a GUI, which starts its engines without arguments.
package main

import (
	"os"

	"github.com/chessmill/chessmill/internal/cli"
)

func main() { os.Exit(cli.Main("uci")) }
