// Package sample holds the games that chessmill uses when it is given none.
//
// They are engine games: Stockfish 15.1 against itself at mixed strengths, from
// the Lichess list of openings (CC0), with a shallow %eval after each move. To
// make them again:
//
//	go run ./internal/dev/gensample > internal/formats/sample/sample.pgn.zst
package sample

import _ "embed"

// Name stands for the sample wherever a file name would.
const Name = "built-in sample"

// PGN is the games, compressed with zstd.
//
//go:embed sample.pgn.zst
var PGN []byte
