package spill

import (
	"unsafe"

	"github.com/chessmill/chessmill/board"
)

// A row record is this, then its extras if any, a quad for each board of its
// history, a published spec's trail, and its FEN if the dataset has that column.
// Compared as bytes, rows with one key sort by position, split, game and ply, which is
// the order that merging needs.
type row struct {
	key         [8]byte // the hash of the position, for --dedupe; big-endian, as are gameID and ply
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
	extraCount                extraCount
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
