package binpack

import (
	"errors"
	"fmt"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/formats/packed"
)

// A stem is the first record of a chain.
type stem struct {
	position board.Position
	move     board.Move
	score    int16
	result   int // 0, 1 or 2 for a loss, draw or win
}

// A stem is stored as the occupied squares and the list of pieces, followed by fields
// at these offsets.
const (
	moveAt  = 24
	scoreAt = 26
	plyAt   = 28 // with the result above plyBits
	clockAt = 30

	plyBits = 14
	maxPly  = 1<<plyBits - 1
)

// The code of a piece is twice its role, plus 1 for Black, or one of these.
const (
	passingPawn = 12 + iota // can be taken en passant
	whiteCastlingRook
	blackCastlingRook
	blackKingToMove
)

// fold is the zigzag encoding: it maps 0, −1, 1, −2 … to 0, 1, 2, 3 …
func fold(n int16) uint16 { return uint16(n<<1 ^ n>>15) }

func unfold(n uint16) int16 { return int16(n>>1) ^ -int16(n&1) }

func decodeStem(data []byte) (s stem, err error) {
	byCode, err := packed.Unpack(board.Bitboard(be.Uint64(data)), data[8:])
	if err != nil {
		return s, err
	}
	const whiteHalf = 1<<32 - 1
	passing, ply := byCode[passingPawn], be.Uint16(data[plyAt:])
	setup := board.Setup{
		CastlingRooks: byCode[whiteCastlingRook] | byCode[blackCastlingRook],
		HalfmoveClock: int(be.Uint16(data[clockAt:])), MoveNumber: int(ply&maxPly)/2 + 1,
	}
	for code, squares := range byCode[:passingPawn] {
		setup.Pieces[board.PieceOf(board.Color(code&1), board.Role(code/2))] = squares
	}
	setup.Pieces[board.PieceOf(board.White, board.Pawn)] |= passing & whiteHalf
	setup.Pieces[board.PieceOf(board.Black, board.Pawn)] |= passing &^ whiteHalf
	setup.Pieces[board.PieceOf(board.White, board.Rook)] |= byCode[whiteCastlingRook]
	setup.Pieces[board.PieceOf(board.Black, board.Rook)] |= byCode[blackCastlingRook]
	setup.Pieces[board.PieceOf(board.Black, board.King)] |= byCode[blackKingToMove]
	if byCode[blackKingToMove] != 0 {
		setup.Turn = board.Black
	}
	if passing != 0 {
		setup.EnPassant = passing.First() ^ 8
	}
	if s.position, err = setup.Position(); err != nil {
		return s, err
	}
	s.score, s.result = unfold(be.Uint16(data[scoreAt:])), int(unfold(ply>>plyBits))+1
	if s.result < 0 {
		return s, errors.New("the result is no win, draw or loss")
	}
	s.move, err = decodeMove(&s.position, be.Uint16(data[moveAt:]))
	return s, err
}

func appendStem(dst []byte, s *stem) []byte {
	p := &s.position
	roles := packed.RoleCodes(p, board.Black)
	codes := packed.Codes{roles[3], roles[0], roles[1], roles[2]}
	codes.Set(p.CastlingRooks()&p.ByColor(board.White), whiteCastlingRook)
	codes.Set(p.CastlingRooks()&p.ByColor(board.Black), blackCastlingRook)
	if target := p.EnPassant(); target != board.NoSquare {
		codes.Set((target ^ 8).Bit(), passingPawn)
	}
	if p.Turn() == board.Black {
		codes.Set(p.Pieces(board.Black, board.King), blackKingToMove)
	}
	dst = codes.Append(be.AppendUint64(dst, uint64(p.Occupied())), p.Occupied())
	dst = be.AppendUint16(be.AppendUint16(dst, encodeMove(s.move)), fold(s.score))
	dst = be.AppendUint16(dst, fold(int16(s.result-1))<<plyBits|uint16(p.Ply()))
	return be.AppendUint16(dst, uint16(p.HalfmoveClock()))
}

// A stem's move holds one of these kinds, its two squares in six bits each, and a
// promotion in two.
const (
	promotion = 1 << 14
	castling  = 2 << 14
	enPassant = 3 << 14
)

func encodeMove(m board.Move) uint16 {
	code := uint16(m.From())<<8 | uint16(m.To())<<2
	switch {
	case m.IsEnPassant():
		return code | enPassant
	case m.IsCastling():
		return code | castling
	case m.Promotion() != board.NoRole:
		return code | promotion | uint16(m.Promotion()-board.Knight)
	}
	return code
}

func decodeMove(p *board.Position, code uint16) (board.Move, error) {
	if code == 0 {
		return board.NoMove, nil
	}
	from, to, role := board.Square(code>>8&63), board.Square(code>>2&63), board.NoRole
	if code>>14 == promotion>>14 {
		role = board.Knight + board.Role(code&3)
	}
	move, legal := p.FindMove(from, to, role)
	if !legal || encodeMove(move) != code {
		return board.NoMove, fmt.Errorf("%s%s of kind %d is no legal move in %s", from, to, code>>14, p.FEN())
	}
	return move, nil
}
