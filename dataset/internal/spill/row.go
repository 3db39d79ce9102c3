package spill

import (
	"math/bits"
	"unsafe"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/encode"
)

// A row record is this, then its detail if any, a quad for each board of its
// history, and its FEN if the dataset has that column. Compared as bytes, rows with
// one key sort by position, split, game and ply, which is the order that merging needs.
type row struct {
	key         [8]byte // big-endian, as are gameID and ply
	board       quad
	blackToMove bool
	castling    int8
	enPassant   int8
	section     uint8
	gameID      [8]byte
	ply         [4]byte
	source      int8

	result                    int8
	chess960                  bool
	rich                      richness
	value, clock              float32
	count                     int32
	eval                      board.Score
	evalSource, move, best    int16
	halfmoveClock, gameLength int16
	whiteRating, blackRating  int16
}

const (
	rowSize     = int(unsafe.Sizeof(row{}))
	quadSize    = int(unsafe.Sizeof(quad{}))
	keySize     = int(unsafe.Offsetof(row{}.board))
	positionEnd = int(unsafe.Offsetof(row{}.section))
)

// view reads a value where it lies in a record. It need not be aligned on the
// processors that we build for.
func view[T any](record []byte) *T {
	_ = record[unsafe.Sizeof(*new(T))-1]
	return (*T)(unsafe.Pointer(unsafe.SliceData(record)))
}

func (r *row) shuffle(seed uint64) {
	hash := shuffleHash(seed, int64(be.Uint64(r.gameID[:])), int32(be.Uint32(r.ply[:])), r.source == dataset.SourceMined)
	be.PutUint64(r.key[:], sectionKey(r.section, hash))
}

// A quad is a board in four bitboards. Each role is in one or two of the first
// three, and the fourth holds Black's pieces.
type quad [4]uint64

func quadOf(p *board.Position) quad {
	queens, kings := p.ByRole(board.Queen), p.ByRole(board.King)
	bishops := p.ByRole(board.Bishop)
	return quad{
		uint64(p.ByRole(board.Pawn) | bishops | queens),
		uint64(p.ByRole(board.Knight) | bishops | kings),
		uint64(p.ByRole(board.Rook) | queens | kings),
		uint64(p.ByColor(board.Black)),
	}
}

func (q *quad) flipIf(flipped bool) quad {
	if !flipped {
		return *q
	}
	white := (q[0] | q[1] | q[2]) &^ q[3]
	return quad{bits.ReverseBytes64(q[0]), bits.ReverseBytes64(q[1]), bits.ReverseBytes64(q[2]), bits.ReverseBytes64(white)}
}

func (q *quad) unpack(planes *encode.Planes) {
	a, b, c, black := q[0], q[1], q[2], q[3]
	set := func(role board.Role, pieces uint64) { planes[role], planes[6+role] = pieces&^black, pieces&black }
	set(board.Pawn, a&^(b|c))
	set(board.Knight, b&^(a|c))
	set(board.Bishop, a&b)
	set(board.Rook, c&^(a|b))
	set(board.Queen, a&c)
	set(board.King, b&c)
}

// Unpack stores a row record as row i of b, whose columns must have room.
func Unpack(record []byte, b *dataset.Batch, i, history int) {
	r := view[row](record)
	r.board.unpack(&b.Board[i])
	b.Value[i], b.Result[i], b.Clock[i] = r.value, r.result, r.clock
	b.Eval[i], b.EvalSource[i], b.Move[i], b.Best[i] = r.eval, r.evalSource, r.move, r.best
	b.BlackToMove[i], b.Castling[i], b.Chess960[i], b.EnPassant[i] = r.blackToMove, r.castling, r.chess960, r.enPassant
	b.HalfmoveClock[i], b.Ply[i], b.NumberOfMoves[i] = r.halfmoveClock, int32(be.Uint32(r.ply[:])), int32(r.gameLength)
	b.WhiteElo[i], b.BlackElo[i] = r.whiteRating, r.blackRating
	b.GameID[i], b.Source[i] = int64(be.Uint64(r.gameID[:])), r.source
	if len(b.Count) > 0 {
		b.Count[i] = r.count
	}
	d, rest := cutDetail(record[rowSize:], r.rich)
	if len(b.LineMoves)+len(b.WDL) > 0 {
		d.unpack(b, i)
	}
	for back := range history {
		view[quad](rest).unpack(&b.History[i*history+back])
		rest = rest[quadSize:]
	}
	if len(b.FEN) > 0 {
		b.FEN[i] = string(rest)
	}
}
