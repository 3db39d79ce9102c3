package dataset

import (
	"math"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
)

// Batch holds a chunk's rows, column by column. The view of a row is the
// mover's if the dataset is flipped, and otherwise White's. The comments name
// the value that stands for null.
type Batch struct {
	Len int
	// History has Encoding.History boards for each row, latest first.
	Board, History []encode.Planes
	Value          []float32     // the game's score in the view, or NaN
	Result         []int8        // 1, 0 or −1 for White, or NoResult
	Eval           []board.Score // in the view, or board.NoScore
	EvalSource     []int16       // 0 the input, n labeller n, or −1
	Move, Best     []int16       // in the move table, or −1
	BlackToMove    []bool
	Castling       []int8
	Chess960       []bool
	EnPassant      []int8 // or 0
	HalfmoveClock  []int16
	Ply            []int32
	NumberOfMoves  []int32   // or −1
	Clock          []float32 // or NaN
	WhiteElo       []int16   // or 0
	BlackElo       []int16   // or 0
	GameID         []int64
	Source         []int8
	Count          []int32  // only with Settings.Dedupe
	FEN            []string // only with Settings.FEN
	// LineMoves and LineEvals are the mover's best moves, best first, like Best and Eval.
	LineMoves [][]int16 // or empty; only with Settings.MultiPV
	LineEvals [][]board.Score
	// WDL is the thousandths of a win, a draw and a loss in the view.
	WDL [][3]int16 // or zeros; only with Settings.WDL
}

// NoResult is a null in Batch.Result.
const NoResult = math.MinInt8

// The values of Batch.Source.
const (
	SourceGame  = 0
	SourceList  = 1 // a list of positions
	SourceMined = 2
)

// Columns is a set of the columns of a Batch.
type Columns uint32

// The columns, to be joined with |.
const (
	Board Columns = 1 << iota
	History
	Value
	Result
	Eval
	EvalSource
	Move
	Best
	BlackToMove
	Castling
	Chess960
	EnPassant
	HalfmoveClock
	Ply
	NumberOfMoves
	Clock
	WhiteElo
	BlackElo
	GameID
	Source
	Count
	FEN
	Lines // LineMoves and LineEvals
	WDL

	// AllColumns is every column that the dataset has.
	AllColumns = WDL<<1 - 1
	// StateColumns are those that Batch.State needs.
	StateColumns = BlackToMove | Castling | EnPassant
	// PositionColumns are those that Dataset.Position needs.
	PositionColumns = Board | StateColumns | Chess960 | HalfmoveClock | Ply | GameID
)

// State returns what row i's board alone does not show.
func (b *Batch) State(i int) encode.State {
	return encode.State{BlackToMove: b.BlackToMove[i], Castling: b.Castling[i], EnPassant: b.EnPassant[i]}
}
