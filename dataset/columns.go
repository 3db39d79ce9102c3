package dataset

import (
	"fmt"
	"math"
	"slices"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset/internal/schema"
	"github.com/chessmill/chessmill/dataset/internal/table"
	"github.com/chessmill/chessmill/encode"
)

// Batch holds a chunk's rows, column by column. The view of a row is the
// mover's if the dataset is flipped, and otherwise White's. The comments name
// the value that stands for null.
type Batch struct {
	Len int
	// History has Encoding.History boards for each row, latest first.
	Board, History []encode.Planes
	// Tensors is read with Board if the spec is a published model's. It has Spec.StoredSize
	// bytes for each row, from which Spec.Expand makes the model's input.
	Tensors       []byte
	Value         []float32     // the game's score in the view, or NaN
	Result        []int8        // 1, 0 or −1 for White, or NoResult
	Eval          []board.Score // in the view, or board.NoScore
	EvalSource    []int16       // 0 the input, n labeller n, or −1
	Move, Best    []int16       // in the spec's move table, or −1
	BlackToMove   []bool
	Castling      []int8
	Chess960      []bool
	EnPassant     []int8 // or 0
	HalfmoveClock []int16
	Ply           []int32
	NumberOfMoves []int32   // or −1
	Clock         []float32 // or NaN
	WhiteElo      []int16   // or 0
	BlackElo      []int16   // or 0
	GameID        []int64
	Source        []int8
	Count         []int32  // only with Settings.Dedupe
	FEN           []string // only with Settings.FEN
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
	endOfColumns

	// AllColumns is every column that the dataset has.
	AllColumns = endOfColumns - 1
	// StateColumns are those that Batch.State needs.
	StateColumns = BlackToMove | Castling | EnPassant
	// PositionColumns are those that Dataset.Position needs.
	PositionColumns = Board | StateColumns | Chess960 | HalfmoveClock | Ply | GameID
)

// State returns what row i's board alone does not show.
func (b *Batch) State(i int) encode.State {
	return encode.State{BlackToMove: b.BlackToMove[i], Castling: b.Castling[i], EnPassant: b.EnPassant[i]}
}

type column = schema.Column[Batch]

// RowSchema returns the schema of the shards, for the packages that write them.
func (f Form) RowSchema() *schema.Rows[Batch] {
	return schema.NewRows(schema.NewFile(f.Encoding, string(f.Layout), f.FileFormat, f.Compression), f.columns())
}

// columns is the table of columns, in their stored order. The reader, the writer,
// the card and inspect all work from it, and so does Python, through a file that
// "go test ./dataset -update" writes.
func (f Form) columns() []column {
	layout, planes := string(f.Layout), func(b *Batch) *[]encode.Planes { return &b.Board }
	boards := schema.Boards(planes, f.Spec, layout, 0)
	if f.Spec.Published() {
		boards = schema.Tensors(planes, func(b *Batch) *[]byte { return &b.Tensors }, f.Spec, layout)
	}
	return []column{
		{
			Name: "board", Bit: uint32(Board), Codec: boards,
			About: "The pieces, in the view.",
		},
		{
			Name: "history", Bit: uint32(History), Codec: schema.Boards(func(b *Batch) *[]encode.Planes { return &b.History }, f.Spec, layout, f.History),
			About:   "The boards before it, latest first. The game's first board stands in where there is none.",
			Setting: "history", Absent: f.History == 0,
		},
		{
			Name: "value", Bit: uint32(Value), Codec: schema.Floats(func(b *Batch) *[]float32 { return &b.Value }),
			About: "How the game ended, in the view: 1, 0.5 or 0. Null if unknown.",
		},
		{
			Name: "result", Bit: uint32(Result), Codec: schema.Nullable(func(b *Batch) *[]int8 { return &b.Result }, NoResult),
			About: "1 if White won the real game, -1 if Black did, 0 for a draw. Null if unknown.",
		},
		{
			Name: "eval", Bit: uint32(Eval), Codec: schema.Nullable(func(b *Batch) *[]board.Score { return &b.Eval }, board.NoScore),
			About: "An engine's score in the view, in centipawns, at most ±30000; mate in n moves is ±(32000 - n). Null if none.",
		},
		{
			Name: "eval_source", Bit: uint32(EvalSource), Codec: schema.Nullable(func(b *Batch) *[]int16 { return &b.EvalSource }, -1),
			About: "0 if `eval` came with the input, else the number of the engine below. Null without `eval`.",
		},
		{
			Name: "move", Bit: uint32(Move), Codec: schema.Nullable(func(b *Batch) *[]int16 { return &b.Move }, -1),
			About: "The move played, as a line number from 0 in `moves.txt`. Null if none.",
		},
		{
			Name: "best", Bit: uint32(Best), Codec: schema.Nullable(func(b *Batch) *[]int16 { return &b.Best }, -1),
			About: "The engine's choice, numbered like `move`. Null if none.",
		},
		{
			Name: "black_to_move", Bit: uint32(BlackToMove), Codec: schema.Required(func(b *Batch) *[]bool { return &b.BlackToMove }),
			About: "Whose turn it is in the real game.",
		},
		{
			Name: "castling", Bit: uint32(Castling), Codec: schema.Required(func(b *Batch) *[]int8 { return &b.Castling }),
			About: "The sum of the rights: K 1, Q 2, k 4, q 8.",
		},
		{
			Name: "chess960", Bit: uint32(Chess960), Codec: schema.Required(func(b *Batch) *[]bool { return &b.Chess960 }),
			About: "Whether the game is Chess960, where castling is written as the king taking its rook.",
		},
		{
			Name: "en_passant", Bit: uint32(EnPassant), Codec: schema.Nullable(func(b *Batch) *[]int8 { return &b.EnPassant }, 0),
			About: "The square where a pawn can legally be taken en passant, from a1 = 0 to h8 = 63. Else null.",
		},
		{
			Name: "halfmove_clock", Bit: uint32(HalfmoveClock), Codec: schema.Required(func(b *Batch) *[]int16 { return &b.HalfmoveClock }),
			About: "Half-moves since the last capture or pawn move.",
		},
		{
			Name: "ply", Bit: uint32(Ply), Codec: schema.Required(func(b *Batch) *[]int32 { return &b.Ply }),
			About: "Half-moves played so far, by the move number.",
		},
		{
			Name: "number_of_moves", Bit: uint32(NumberOfMoves), Codec: schema.Nullable(func(b *Batch) *[]int32 { return &b.NumberOfMoves }, -1),
			About: "The length of the game in half-moves. Null for a listed position.",
		},
		{
			Name: "clock", Bit: uint32(Clock), Codec: schema.Floats(func(b *Batch) *[]float32 { return &b.Clock }),
			About: "The seconds that the side to move has left. Null if unknown.",
		},
		{
			Name: "white_elo", Bit: uint32(WhiteElo), Codec: schema.Nullable(func(b *Batch) *[]int16 { return &b.WhiteElo }, 0),
			About: "The rating of the real White. Null if unknown.",
		},
		{
			Name: "black_elo", Bit: uint32(BlackElo), Codec: schema.Nullable(func(b *Batch) *[]int16 { return &b.BlackElo }, 0),
			About: "The rating of the real Black. Null if unknown.",
		},
		{
			Name: "game_id", Bit: uint32(GameID), Codec: schema.Required(func(b *Batch) *[]int64 { return &b.GameID }),
			About: "The key into the table in `games/`, which has tags, start position, moves, input file and line.",
		},
		{
			Name: "source", Bit: uint32(Source), Codec: schema.Required(func(b *Batch) *[]int8 { return &b.Source }),
			About: "0 from a game, 1 from a list of positions, 2 mined by an engine.",
		},
		{
			Name: "count", Bit: uint32(Count), Codec: schema.Required(func(b *Batch) *[]int32 { return &b.Count }),
			About:   "How many rows were merged into this one. `value` is their mean and `eval` their lower median; `eval_source` and `best` go with that `eval`.",
			Setting: "dedupe", Absent: !f.Dedupe,
		},
		{
			Name: "fen", Bit: uint32(FEN), Codec: schema.Strings(func(b *Batch) *[]string { return &b.FEN }),
			About:   "The real position.",
			Setting: "fen", Absent: !f.FEN,
		},
		{
			Name: "line_moves", Bit: uint32(Lines), Codec: schema.Lists(func(b *Batch) *[][]int16 { return &b.LineMoves }),
			About:   "The mover's best moves, best first, numbered like `move`. Null if none.",
			Setting: "multipv", Absent: f.MultiPV == 0, Extra: true, Flip: flipMoves, Check: f.checkLines,
		},
		{
			Name: "line_evals", Bit: uint32(Lines), Codec: schema.Lists(func(b *Batch) *[][]board.Score { return &b.LineEvals }),
			About:   "The scores of `line_moves`, like `eval`. Null if none.",
			Setting: "multipv", Absent: f.MultiPV == 0, Extra: true, Flip: flipScores,
		},
		{
			Name: "wdl", Bit: uint32(WDL), Codec: schema.Triples(func(b *Batch) *[][3]int16 { return &b.WDL }),
			About:   "The engine's chances of a win, a draw and a loss in the view, in thousandths. Null if none.",
			Setting: "wdl", Absent: !f.WDL, Extra: true, Flip: func(raw []byte) { slices.Reverse(table.Values[int16](raw)) },
		},
	}
}

func flipMoves(raw []byte) {
	moves := table.Values[int16](raw)
	for i, move := range moves {
		moves[i] = encode.FlipMove(move)
	}
}

func flipScores(raw []byte) {
	scores := table.Values[board.Score](raw)
	for i, score := range scores {
		scores[i] = score.For(board.Black)
	}
}

// checkLines reports a row whose moves and evals do not pair up, or are too many.
func (f Form) checkLines(b *Batch) error {
	for i, moves := range b.LineMoves {
		if evals := b.LineEvals[i]; len(moves) != len(evals) || len(moves) > f.MultiPV {
			return fmt.Errorf("row %d of a chunk has %d line_moves and %d line_evals, with multipv %d", i, len(moves), len(evals), f.MultiPV)
		}
	}
	return nil
}
