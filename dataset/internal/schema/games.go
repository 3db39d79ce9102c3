package schema

import (
	"math"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset/internal/table"
)

// The columns of the games table, by their places.
const (
	GameID = iota
	GameSplit
	GameSource
	GameWhite
	GameBlack
	GameDate
	GameResult
	GameTags
	GameStart
	GameChess960
	GameMoves
	GameFile
	GameLine
	GameColumns // their number
)

// Games returns the schema of the games table that goes with these rows.
func (r *Rows[B]) Games() *table.Schema {
	s := r.Schema
	s.Fields = []table.Field{
		GameID:       required("game_id", table.Int64),
		GameSplit:    required("split", table.String),
		GameSource:   required("source", table.Int8),
		GameWhite:    nullable("white", table.String, 0),
		GameBlack:    nullable("black", table.String, 0),
		GameDate:     nullable("date", table.String, 0),
		GameResult:   nullable("result", table.Int8, math.MinInt8),
		GameTags:     required("tags", table.String),
		GameStart:    required("start_fen", table.String),
		GameChess960: required("chess960", table.Bool),
		GameMoves:    required("moves", table.String),
		GameFile:     required("file", table.String),
		GameLine:     required("line", table.Int64),
	}
	return &s
}

var storedResults = [...]int8{board.NoResult: math.MinInt8, board.WhiteWins: 1, board.BlackWins: -1, board.Draw: 0}

// StoreResult returns what the result column holds for r.
func StoreResult(r board.Result) int8 { return storedResults[r&3] }

// LoadResult is the inverse of StoreResult.
func LoadResult(stored int8) board.Result {
	for r, value := range storedResults {
		if value == stored {
			return board.Result(r)
		}
	}
	return board.NoResult
}
