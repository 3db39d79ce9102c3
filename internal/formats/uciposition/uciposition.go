// Package uciposition reads a position as UCI's "position" command gives it.
package uciposition

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/board"
)

// A Line is a position with the moves that led to it.
type Line struct {
	Start board.Position
	Moves []board.Move
	End   board.Position
}

// Parse reads "startpos" or a FEN, which "fen" may precede, and then perhaps
// "moves" and the moves. After a null move, "0000", the line starts anew.
//
// With the error for a bad move comes the line up to that move. The line is nil
// only if the start is bad.
func Parse(words []string, chess960 bool) (*Line, error) {
	var moves []string
	if at := slices.Index(words, "moves"); at >= 0 {
		words, moves = words[:at], words[at+1:]
	}
	start, err := parseStart(words, chess960)
	if err != nil {
		return nil, err
	}
	line := &Line{Start: start, End: start, Moves: make([]board.Move, 0, len(moves))}
	for _, text := range moves {
		if text == "0000" && !line.End.InCheck() {
			line.End.Pass()
			line.Start, line.Moves = line.End, line.Moves[:0]
			continue
		}
		move, err := line.End.ParseUCI(text)
		if err != nil {
			return line, fmt.Errorf("move %.20q: %w", text, err)
		}
		line.End.Play(move)
		line.Moves = append(line.Moves, move)
	}
	return line, nil
}

func parseStart(words []string, chess960 bool) (board.Position, error) {
	switch {
	case len(words) == 1 && words[0] == "startpos":
		return board.Start(), nil
	case len(words) == 0 || words[0] == "startpos":
		return board.Position{}, errors.New(`expected "startpos" or a FEN, then "moves ..."`)
	}
	fen := strings.TrimPrefix(strings.Join(words, " "), "fen ")
	if chess960 {
		return board.ParseFEN960(fen)
	}
	return board.ParseFEN(fen)
}

// Positions returns every position from Start to End.
func (l *Line) Positions() []board.Position {
	positions := slices.Repeat([]board.Position{l.Start}, len(l.Moves)+1)
	for i, move := range l.Moves {
		positions[i+1] = positions[i]
		positions[i+1].Play(move)
	}
	return positions
}
