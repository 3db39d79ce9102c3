package feed

import (
	"bytes"

	"github.com/zeebo/xxh3"

	"github.com/chessmill/chessmill/pgn"
)

// sampleHash returns the hash that decides whether a game is in a sample. It takes the
// moves as they are written, without check marks, so that a game outside the sample
// need not be replayed.
func sampleHash(g *pgn.Game, words [][]byte) (hash uint64) {
	for _, word := range words {
		hash = xxh3.HashSeed(word, hash)
	}
	for _, text := range [...]string{g.Tag("White"), g.Tag("Black"), g.Date()} {
		hash = xxh3.HashStringSeed(text, hash)
	}
	return hash
}

// SampleHash returns the hash that Filter.Sample gets for the game when it is
// read from text in standard notation.
func SampleHash(g *pgn.Game) uint64 {
	words, position := make([][]byte, len(g.Moves)), g.Start
	for i, move := range g.Moves {
		words[i] = bytes.TrimRight(position.AppendSAN(nil, move), "+#")
		position.Play(move)
	}
	return sampleHash(g, words)
}
