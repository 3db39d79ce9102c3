// Package leela reads the training records of Leela Chess Zero, versions 3 to 7, and
// writes version 6. A record is the position before a move, as the network's input,
// with a policy over the moves and values for the mover.
package leela

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
)

var le = binary.LittleEndian

// The offsets in a record of version 5 or later. Earlier ones lack the input format,
// so that all else lies 4 bytes earlier.
const (
	inputFormatAt = 4
	policyAt      = 8
	planesAt      = 7440
	castlingAt    = 8272 // the mover's queenside and kingside, then the opponent's
	turnAt        = 8276
	clockAt       = 8277
	flagsAt       = 8278
	resultAt      = 8279 // before version 6
	rootQAt       = 8280 // from version 4
	bestQAt       = 8284
	bestDAt       = 8292
	resultQAt     = 8308 // from version 6
	resultDAt     = 8312
	playedQAt     = 8316
	visitsAt      = 8340
	playedAt      = 8344
	bestAt        = 8346
)

const (
	moveCount         = 1858
	classical         = 1 // the input format
	markedForDeletion = 64
)

var sizes = map[uint32]int{3: 8276, 4: 8292, 5: 8308, 6: 8356, 7: 8396}

// otherInputs has lc0's names for the input formats that turn or mirror the board, or write castling otherwise.
var otherInputs = map[uint32]string{
	2:   "INPUT_112_WITH_CASTLING_PLANE",
	3:   "INPUT_112_WITH_CANONICALIZATION",
	4:   "INPUT_112_WITH_CANONICALIZATION_HECTOPLIES",
	5:   "INPUT_112_WITH_CANONICALIZATION_V2",
	132: "INPUT_112_WITH_CANONICALIZATION_HECTOPLIES_ARMAGEDDON",
	133: "INPUT_112_WITH_CANONICALIZATION_V2_ARMAGEDDON",
}

// A record is the bytes of one, whose length fits its version.
type record []byte

// first returns the record that data begins with, or nil if that is not whole yet.
func first(data []byte) (record, error) {
	if len(data) < 8 {
		return nil, nil
	}
	version := le.Uint32(data)
	size, known := sizes[version]
	switch format := le.Uint32(data[inputFormatAt:]); {
	case !known:
		return nil, fmt.Errorf("a record has version %d, and not one from 3 to 7", version)
	case version >= 5 && otherInputs[format] != "":
		return nil, otherInput(format)
	case version >= 5 && format != classical:
		return nil, fmt.Errorf("a record has the unknown input format %d", format)
	case len(data) < size:
		return nil, nil
	}
	return record(data[:size]), nil
}

// otherInput is the error for a sound record that chessmill cannot read.
type otherInput uint32

func (format otherInput) Error() string {
	return fmt.Sprintf("its records have Leela's input format %d, %s; chessmill reads only the classical format 1", uint32(format), otherInputs[uint32(format)])
}

func (r record) version() uint32 { return le.Uint32(r) }

// at returns the bytes from one of the offsets above.
func (r record) at(offset int) []byte {
	if r.version() < 5 {
		return r[offset-4:]
	}
	return r[offset:]
}

func (r record) float(offset int) float32 { return math.Float32frombits(le.Uint32(r.at(offset))) }

func (r record) turn() board.Color { return board.Color(r.at(turnAt)[0] & 1) }

// swapFiles goes between a record's plane, which has file a in each byte's highest bit, and a bitboard.
func swapFiles(plane uint64) uint64 { return bits.ReverseBytes64(bits.Reverse64(plane)) }

// pieces returns the board of so many half-moves ago, in the mover's view.
func (r record) pieces(back int) (planes encode.Planes) {
	for i := range planes {
		planes[i] = swapFiles(le.Uint64(r.at(planesAt + 8*(13*back+i))))
	}
	return planes
}

// follows reports whether r comes one half-move after another record, by the history in r.
func (r record) follows(before record) bool {
	last := before.pieces(0)
	return r.turn() != before.turn() && r.pieces(1) == last.Flip()
}

// position returns the record's position at move 1, as a record has no move number.
func (r record) position() (board.Position, error) {
	now, before, rights := r.pieces(0), r.pieces(1), r.at(castlingAt)[:4]
	if rights[0]|rights[1]|rights[2]|rights[3]|r.at(turnAt)[0] > 1 {
		return board.Position{}, errors.New("a castling right or the side to move is neither 0 nor 1")
	}
	setup := board.Setup{HalfmoveClock: int(r.at(clockAt)[0])}
	for piece, plane := range now {
		setup.Pieces[piece] = board.Bitboard(plane)
	}
	const theirPawns = 6
	if from := board.Bitboard(before[theirPawns] &^ now[theirPawns]); uint64(from)>>16 == now[theirPawns]&^before[theirPawns] && from != 0 {
		setup.EnPassant = from.First() - 8
	}
	// The rooks that may castle are not named. Setup keeps the outermost on each wing.
	for i, right := range rights {
		side := board.Color(i / 2)
		king, home := setup.Pieces[board.PieceOf(side, board.King)], board.Bitboard(0xff)<<(56*side)
		wing, corner := (king-1)&home, home&-home
		if i%2 == 1 {
			wing, corner = home&^wing&^king, corner<<7
		}
		if rooks := setup.Pieces[board.PieceOf(side, board.Rook)] & wing; right == 1 {
			setup.CastlingRooks |= rooks
			setup.Chess960 = setup.Chess960 || rooks&corner == 0 || king.First().File() != 4
		}
	}
	if r.turn() == board.Black {
		setup = flipped(setup)
	}
	return setup.Position()
}

// flipped turns a setup in Black's own view, where the mover is shown as White, into the real one.
func flipped(s board.Setup) board.Setup {
	pieces := s.Pieces
	for piece, squares := range pieces {
		s.Pieces[(piece+6)%12] = squares.Flip()
	}
	s.Turn, s.CastlingRooks, s.EnPassant = board.Black, s.CastlingRooks.Flip(), s.EnPassant.Flip()
	return s
}

// result returns 0, 1 or 2 for a game that the mover lost, drew or won.
func (r record) result() (class int, err error) {
	q := float32(int8(r.at(resultAt)[0]))
	if r.version() >= 6 {
		q = r.float(resultQAt)
	}
	if q != -1 && q != 0 && q != 1 {
		return 0, fmt.Errorf("the result is %g, not -1, 0 or 1", q)
	}
	return 1 + int(q), nil
}

// A value q, the chance of a win less that of a loss, is tanh(centipawns / qScale), as in Leela's converters.
const (
	qScale         = 500
	mateCentipawns = 12800
)

// centipawns returns the mover's score, if there is one. Without one the converters write zeros.
func (r record) centipawns() (_ int, ok bool) {
	if r.version() < 4 {
		return 0, false
	}
	q := float64(r.float(bestQAt))
	if !(math.Abs(q) <= 1.001) || q == 0 && r.float(rootQAt) == 0 && r.float(bestDAt) == 0 {
		return 0, false
	}
	return int(math.Round(max(-mateCentipawns, min(qScale*math.Atanh(max(-1, min(q, 1))), mateCentipawns)))), true
}

// onlyMove returns the index of the move that has the whole policy, or −1.
func (r record) onlyMove() int16 {
	for index := range moveCount {
		if r.float(policyAt+4*index) == 1 {
			return int16(index)
		}
	}
	return -1
}
