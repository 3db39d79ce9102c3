package server

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/board"
)

// setPosition takes "startpos" or "fen FEN", then perhaps "moves" and the moves.
func (s *server) setPosition(words []string) error {
	var moves []string
	if at := slices.Index(words, "moves"); at >= 0 {
		words, moves = words[:at], words[at+1:]
	}
	start, err := s.parseStart(words)
	if err != nil {
		return fmt.Errorf("%w; the position is unchanged", err)
	}
	s.start, s.position, s.moves = start, start, make([]board.Move, 0, len(moves))
	for _, text := range moves {
		if text == "0000" && !s.position.InCheck() {
			s.position.Pass()
			s.start, s.moves = s.position, s.moves[:0]
			continue
		}
		m, err := s.position.ParseUCI(text)
		if err != nil {
			return fmt.Errorf("%.20q: %w; the position stays at %s", text, err, s.position.FEN())
		}
		s.position.Play(m)
		s.moves = append(s.moves, m)
	}
	return nil
}

func (s *server) parseStart(words []string) (board.Position, error) {
	switch {
	case len(words) == 1 && words[0] == "startpos":
		return board.Start(), nil
	case len(words) < 2 || words[0] != "fen":
		return board.Position{}, errors.New(`expected "startpos" or "fen FEN", then "moves ..."`)
	case s.chess960:
		return board.ParseFEN960(strings.Join(words[1:], " "))
	}
	return board.ParseFEN(strings.Join(words[1:], " "))
}

// kingTakesRook reports whether castling is written as in Chess960.
func (s *server) kingTakesRook() bool { return s.chess960 || s.position.Chess960() }
