package server

import (
	"fmt"
	"io"
	"strings"

	"github.com/chessmill/chessmill/board"
)

// describePosition returns what "d" prints, laid out as Stockfish does.
func describePosition(p *board.Position) string {
	const rule = " +---+---+---+---+---+---+---+---+\n"
	var text strings.Builder
	text.WriteString("\n" + rule)
	for rank := 7; rank >= 0; rank-- {
		for file := range 8 {
			letter := " "
			if piece := p.PieceAt(board.SquareAt(file, rank)); piece != board.NoPiece {
				letter = piece.String()
			}
			text.WriteString(" | " + letter)
		}
		fmt.Fprintf(&text, " | %d\n%s", rank+1, rule)
	}
	fmt.Fprintf(&text, "   a   b   c   d   e   f   g   h\n\nFen: %s\nKey: %016X\nCheckers: ", p.FEN(), p.Hash())
	for b := p.Attackers(p.King(p.Turn()), p.Turn().Other(), p.Occupied()); b != 0; b &= b - 1 {
		text.WriteString(b.First().String() + " ")
	}
	return text.String() + "\n"
}

// describeBooks returns what "book" prints.
func (s *server) describeBooks() string {
	var text strings.Builder
	text.WriteString(describePosition(&s.position) + "\n")
	for i, b := range s.books {
		if b.book == nil {
			fmt.Fprintf(&text, "Book %d: No book loaded\n", i+1)
			continue
		}
		fmt.Fprintf(&text, "Book %d (%s): %s\n", i+1, b.book.Format(), b.typed)
		b.list(&text, &s.position, s.kingTakesRook())
		text.WriteString("\n")
	}
	return text.String()
}

func (b *bookSlot) list(w io.Writer, p *board.Position, chess960 bool) {
	moves, found := b.book.Moves(p)
	switch ctg := b.book.Format() == "CTG"; {
	case ctg && !found:
		fmt.Fprintln(w, "Position not found in book")
	case len(moves) == 0:
		fmt.Fprintln(w, "No moves found for this position")
	case ctg:
		fmt.Fprintln(w, "MOVE      WIN       DRAW      LOSS      WEIGHT")
		for _, m := range moves {
			fmt.Fprintf(w, "%-10s%-10d%-10d%-10d%-10d\n", m.Move.UCI(chess960), m.WhiteWins, m.Draws, m.BlackWins, m.Weight)
		}
	default:
		for i, m := range moves {
			fmt.Fprintf(w, "%-2d: %-5s, count: %-4d\n", i+1, m.Move.UCI(chess960), m.Weight)
		}
	}
}
