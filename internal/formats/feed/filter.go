package feed

import "github.com/chessmill/chessmill/pgn"

// A Filter chooses games; dataset/filter implements it. Each check returns "" for
// what passes, and otherwise the name under which Summary.Skipped counts it.
// Filtering the positions of a game is left to the caller.
type Filter interface {
	// Game checks a game's tags, before its moves are played.
	Game(*pgn.Game) (reason string)
	// ChecksTags reports whether Game can turn anything down.
	ChecksTags() bool
	// Sample checks the hash of a game or a record.
	Sample(hash uint64) (reason string)
	// GameLimits returns the share that Sample keeps, and the number of games
	// after which reading ends. Either is 0 for no limit.
	GameLimits() (share float64, most int)
}

type keepAll struct{}

func (keepAll) Game(*pgn.Game) string      { return "" }
func (keepAll) ChecksTags() bool           { return false }
func (keepAll) Sample(uint64) string       { return "" }
func (keepAll) GameLimits() (float64, int) { return 0, 0 }
