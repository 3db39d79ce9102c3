package play

import (
	"fmt"
	"strings"

	"github.com/chessmill/chessmill/board"
)

// ANSI codes.
const (
	lightSquare = "\x1b[48;5;252m"
	darkSquare  = "\x1b[48;5;248m"
	green       = "\x1b[1;38;5;22m"
	red         = "\x1b[1;38;5;124m"
	plain       = "\x1b[0m"
)

func team(side board.Color) string { return fmt.Sprintf("Team %d", side+1) }

// label is a piece's letter, o for a pawn, and the number of its side.
func label(piece board.Piece) string {
	return fmt.Sprintf("%c%d", "oNBRQK"[piece.Role()], piece.Color()+1)
}

// showBoard prints two characters for each square, rank 8 first.
func (t *table) showBoard() {
	var text strings.Builder
	for rank := 7; rank >= 0; rank-- {
		for file := range 8 {
			text.WriteString(t.square(board.SquareAt(file, rank)))
		}
		text.WriteByte('\n')
	}
	t.write(t.Screen, text.String()+"\n")
}

func (t *table) square(s board.Square) string {
	piece := t.position.PieceAt(s)
	background := [2]string{darkSquare, lightSquare}[(s.File()+s.Rank())%2]
	switch {
	case piece == board.NoPiece && t.Color:
		return background + "  " + plain
	case piece == board.NoPiece:
		return ".."
	case t.Color:
		return background + [2]string{green, red}[piece.Color()] + label(piece) + plain
	}
	return label(piece)
}
