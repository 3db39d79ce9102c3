package viri

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/packed"
)

var marlin = packed.Fixed{Name: "marlin", Title: "marlinformat", View: formats.White, Decode: decodeBoard}

// Marlin is marlinformat: a file of the records that begin viriformat's games.
var Marlin = formats.Format{Name: marlin.Name, Recognise: marlin.Recognise, Open: marlin.Open, Spans: true}

// A record is the occupied squares and the list of pieces, followed by fields at these
// offsets. The last byte is unused.
const (
	stateAt      = 24 // the en passant square, plus 128 with Black to move
	clockAt      = 25
	moveNumberAt = 26
	scoreAt      = 28
	resultAt     = 30
)

// A piece's code is its role, apart from these special codes.
const (
	castlingRook = 6
	black        = 8 // added to the others
)

var le = binary.LittleEndian

func decodeBoard(data []byte, labels *packed.Labels, r *formats.Record) error {
	byCode, err := packed.Unpack(board.Bitboard(le.Uint64(data)), data[8:])
	if err != nil {
		return err
	}
	setup := board.Setup{
		Turn: board.Color(data[stateAt] >> 7), EnPassant: board.Square(data[stateAt] & 127),
		HalfmoveClock: int(data[clockAt]), MoveNumber: int(le.Uint16(data[moveNumberAt:])),
		CastlingRooks: byCode[castlingRook] | byCode[black+castlingRook],
	}
	switch {
	case byCode[7]|byCode[black+7] != 0:
		return errors.New("a piece has an unknown code")
	case data[resultAt] > 2:
		return fmt.Errorf("the result is %d, not 0, 1 or 2", data[resultAt])
	case setup.EnPassant != board.NoSquare && setup.EnPassant.Rank() != 5-3*int(setup.Turn):
		return errors.New("the en passant square is on the wrong rank")
	}
	byCode[board.Rook] |= byCode[castlingRook]
	byCode[black+board.Rook] |= byCode[black+castlingRook]
	copy(setup.Pieces[:6], byCode[:6])
	copy(setup.Pieces[6:], byCode[black:])
	r.Position, err = setup.Position()
	if err == nil && r.Position.CastlingRooks() != setup.CastlingRooks {
		// The format has no flag for Chess960. Castling rights that standard chess cannot have
		// are the only sign of it.
		setup.Chess960 = true
		r.Position, err = setup.Position()
	}
	r.Eval = labels.Score(int(int16(le.Uint16(data[scoreAt:]))), setup.Turn)
	r.Result = labels.Result(int(data[resultAt]), setup.Turn)
	return err
}

// appendBoard appends the record that begins a game, whose score is unused.
func appendBoard(dst []byte, p *board.Position, result board.Result) []byte {
	codes := packed.RoleCodes(p, board.Black)
	codes.Set(p.CastlingRooks()&p.ByColor(board.White), castlingRook)
	codes.Set(p.CastlingRooks()&p.ByColor(board.Black), black+castlingRook)
	dst = codes.Append(le.AppendUint64(dst, uint64(p.Occupied())), p.Occupied())
	dst = append(dst, byte(p.Turn())<<7|byte(p.PseudoEnPassant()), byte(min(p.HalfmoveClock(), math.MaxUint8)))
	dst = le.AppendUint16(dst, uint16(min(p.MoveNumber(), math.MaxUint16)))
	return append(dst, 0, 0, byte(packed.StoreResult(result, board.White)), 0)
}
