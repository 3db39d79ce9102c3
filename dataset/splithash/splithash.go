// Package splithash holds the hashes that decide whether a game goes to train, val
// or test. They are part of the dataset format: if one changed, an append would put
// held-out games among the training rows.
package splithash

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset/internal/table"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/pgn"
)

// Line hashes the start position, without its counters, and the main line. It
// decides the split of a game that has no SplitGroup tag.
func Line(start *board.Position, moves []board.Move) uint64 {
	return xxh3.HashSeed(table.Bytes(moves), start.Hash())
}

// withLine begins a SplitGroup tag that gives a Line hash in place of a name.
const withLine = "with line "

// GroupOf returns the SplitGroup tag that puts another game in g's split.
func GroupOf(g *pgn.Game) string {
	return cmp.Or(g.Tag(formats.SplitTag), withLine+strconv.FormatUint(Line(&g.Start, g.Moves), 16))
}

// Group decides the split of the games with this SplitGroup tag.
func Group(tag string) uint64 {
	if digits, ok := strings.CutPrefix(tag, withLine); ok {
		if hash, err := strconv.ParseUint(digits, 16, 64); err == nil {
			return hash
		}
	}
	return xxh3.HashString(tag)
}

// Player hashes a player's name, in any letter case. known is false for
// placeholders such as "?" and "NN".
func Player(name string) (hash uint64, known bool) {
	switch name = strings.ToLower(strings.TrimSpace(name)); name {
	case "", "?", "-", "nn", "n.n.", "anonymous":
		return 0, false
	}
	return xxh3.HashString(name), true
}
