package dataset

import (
	"errors"
	"fmt"

	"github.com/chessmill/chessmill/board"
)

// Position returns the real position of row i of b, which needs the
// PositionColumns. The error for a row that shows no possible position wraps
// board.ErrImpossible.
func (d *Dataset) Position(b *Batch, i int) (board.Position, error) {
	state := b.State(i)
	if state.EnPassant < 0 || state.EnPassant >= 64 || state.Castling&^15 != 0 {
		return board.Position{}, fmt.Errorf("%w: castling %d, en passant %d", board.ErrImpossible, state.Castling, state.EnPassant)
	}
	setup := d.Decode(b.Board[i], state, nil)
	setup.Chess960 = b.Chess960[i]
	if setup.Chess960 {
		var certain bool
		setup.CastlingRooks, certain = chess960Rooks(&setup)
		if !certain && b.GameID[i] < 0 {
			return board.Position{}, errors.New("castling in Chess960 needs a column that the rows lack: load game_id too")
		} else if !certain {
			game, err := d.Game(b.GameID[i])
			if err != nil {
				return board.Position{}, err
			}
			setup = d.Decode(b.Board[i], state, &game.Start)
		}
	}
	setup.HalfmoveClock, setup.MoveNumber = int(b.HalfmoveClock[i]), int(b.Ply[i])/2+1
	return setup.Position()
}

// chess960Rooks takes castling rights that are given as corner squares, and
// returns the rooks on those sides of their kings. They are certain unless two
// stand on one side; then only the game's start can tell.
func chess960Rooks(s *board.Setup) (rooks board.Bitboard, certain bool) {
	for corners := s.CastlingRooks; corners != 0; corners &= corners - 1 {
		corner := corners.First()
		color, rank := board.Color(corner.Rank()/7), board.Bitboard(0xff)<<(8*corner.Rank())
		side := s.Pieces[board.PieceOf(color, board.King)] - 1
		if corner.File() == 7 {
			side = ^side
		}
		candidates := s.Pieces[board.PieceOf(color, board.Rook)] & rank & side
		if candidates.Count() > 1 {
			return 0, false
		}
		rooks |= candidates
	}
	return rooks, true
}
