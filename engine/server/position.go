package server

import (
	"fmt"

	"github.com/chessmill/chessmill/internal/formats/uciposition"
)

// setPosition takes "startpos" or "fen FEN", then perhaps "moves" and the moves.
func (s *server) setPosition(words []string) error {
	line, err := uciposition.Parse(words, s.chess960)
	if line == nil {
		return fmt.Errorf("%w; the position is unchanged", err)
	}
	s.start, s.moves, s.position = line.Start, line.Moves, line.End
	if err != nil {
		return fmt.Errorf("%w; the position stays at %s", err, s.position.FEN())
	}
	return nil
}

// kingTakesRook reports whether castling is written as in Chess960.
func (s *server) kingTakesRook() bool { return s.chess960 || s.position.Chess960() }
