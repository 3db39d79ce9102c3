package solve

import (
	"strings"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/puzzle"
)

// A view is what the board shows at one moment.
type view struct {
	Men   string `json:"men"`             // a letter or "." for each square, from a1
	Move  string `json:"move,omitempty"`  // that led here, in UCI
	Check string `json:"check,omitempty"` // the square of a king in check
}

func viewOf(p *board.Position, last board.Move) view {
	var men strings.Builder
	for s := range board.NoSquare {
		men.WriteString(p.PieceAt(s).String())
	}
	v := view{Men: men.String()}
	if last != board.NoMove {
		v.Move = last.UCI(p.Chess960())
	}
	if p.InCheck() {
		v.Check = p.King(p.Turn()).String()
	}
	return v
}

func viewAfter(p board.Position, m board.Move) view {
	p.Play(m)
	return viewOf(&p, m)
}

// A turn is one move of the solver's.
type turn struct {
	Legal string `json:"legal"` // in UCI, with spaces between
	// Right are the move of the line, and then every other that mates.
	Right []view `json:"right"`
	Reply *view  `json:"reply,omitempty"`
}

func turnsOf(position board.Position, line []board.Move) (turns []turn) {
	for i := 0; i < len(line); i += 2 {
		t := turn{Right: []view{viewAfter(position, line[i])}}
		var legal []string
		for _, m := range position.LegalMoves(nil) {
			legal = append(legal, m.UCI(position.Chess960()))
			if m != line[i] && puzzle.Mates(position, m) {
				t.Right = append(t.Right, viewAfter(position, m))
			}
		}
		t.Legal = strings.Join(legal, " ")
		if position.Play(line[i]); i+1 < len(line) {
			reply := viewAfter(position, line[i+1])
			t.Reply = &reply
			position.Play(line[i+1])
		}
		turns = append(turns, t)
	}
	return turns
}
