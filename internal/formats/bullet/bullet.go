// Package bullet reads and writes bulletformat: 32 bytes a position, turned so
// that the mover plays up the board. Which colour that was is lost, and so are
// castling rights, en passant and the counters.
package bullet

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/packed"
)

var fixed = packed.Fixed{Name: "bullet", Title: "bulletformat", View: formats.Mover, Decode: decode}

// Format is bulletformat. Its positions are read with White to move.
var Format = formats.Format{
	Name: fixed.Name, Recognise: fixed.Recognise, Open: fixed.Open, Spans: true,
	Output: &formats.Output{Ending: ".bf", Binary: true, Open: formats.WriteEach("", appendRecord)},
}

// A record is the occupied squares and the list of pieces, followed by fields at these
// offsets. The last three bytes are unused.
const (
	scoreAt     = 24
	resultAt    = 26
	kingAt      = 27
	otherKingAt = 28 // as its owner sees the board
)

var le = binary.LittleEndian

func decode(data []byte, labels *packed.Labels, r *formats.Record) error {
	byCode, err := packed.Unpack(board.Bitboard(le.Uint64(data)), data[8:])
	if err != nil {
		return err
	}
	var setup board.Setup
	copy(setup.Pieces[:6], byCode[:6])
	copy(setup.Pieces[6:], byCode[8:])
	p := &r.Position
	*p, err = setup.Position()
	switch {
	case byCode[6]|byCode[7]|byCode[14]|byCode[15] != 0:
		return errors.New("a piece has an unknown code")
	case err != nil:
		return err
	case data[resultAt] > 2:
		return fmt.Errorf("the result is %d, not 0, 1 or 2", data[resultAt])
	case board.Square(data[kingAt]) != p.King(board.White) || board.Square(data[otherKingAt]) != p.King(board.Black).Flip():
		return errors.New("the kings are not on the squares that the record names")
	}
	r.Eval = labels.Score(int(int16(le.Uint16(data[scoreAt:]))), board.White)
	r.Result = labels.Result(int(data[resultAt]), board.White)
	return nil
}

func appendRecord(dst []byte, r *formats.Record) (_ []byte, reason string) {
	switch {
	case r.Eval == board.NoScore:
		return dst, formats.NoEval
	case r.Result == board.NoResult:
		return dst, formats.NoResult
	}
	p := &r.Position
	us, them := p.Turn(), p.Turn().Other()
	occupied, codes, king, otherKing := p.Occupied(), packed.RoleCodes(p, them), p.King(us), p.King(them)
	if us == board.Black {
		occupied, king = occupied.Flip(), king.Flip()
		codes = packed.Codes{codes[0].Flip(), codes[1].Flip(), codes[2].Flip(), codes[3].Flip()}
	} else {
		otherKing = otherKing.Flip()
	}
	dst = codes.Append(le.AppendUint64(dst, uint64(occupied)), occupied)
	dst = le.AppendUint16(dst, uint16(packed.StoreScore(r, us)))
	return append(dst, byte(packed.StoreResult(r.Result, us)), byte(king), byte(otherKing), 0, 0, 0), ""
}
