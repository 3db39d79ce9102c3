package encode

import (
	"fmt"

	"github.com/chessmill/chessmill/board"
)

// MaxHistory is the most earlier positions that an Encoding can hold.
const MaxHistory = 32

// Encoding says how positions are shown.
type Encoding struct {
	Spec Spec `json:"spec"`
	// Flip mirrors the ranks and swaps the colours where Black is to move, so
	// that the mover always plays up the board as White.
	Flip bool `json:"flip"`
	// History is the number of earlier positions that go with each one.
	History int `json:"history"`
}

// Validate reports a field that is out of range.
func (e Encoding) Validate() error {
	if int(e.Spec) >= len(specs) {
		return fmt.Errorf("unknown spec number %d", uint8(e.Spec))
	}
	if e.History < 0 || e.History > MaxHistory {
		return fmt.Errorf("a history of %d positions: choose 0 to %d", e.History, MaxHistory)
	}
	if e != e.Own() {
		return fmt.Errorf("the spec %s has a view and a history of its own: leave out --flip and --history", e.Spec)
	}
	return nil
}

// Flips reports whether a position with the given side to move is shown flipped.
func (e Encoding) Flips(turn board.Color) bool { return e.Flip && turn == board.Black }

// Sample is a position in the view that an Encoding gives it.
type Sample struct {
	Board   Planes
	History []Planes // latest first; flipped if and only if Board is
	State
	Ratings Ratings
}

// State is what a board alone does not show.
type State struct {
	// BlackToMove is true of the real game, flipped or not.
	BlackToMove bool
	// Castling holds the rights in the view: 1 K, 2 Q, 4 k, 8 q.
	Castling int8
	// EnPassant is the target of a legal en passant capture in the view. It is 0
	// if there is none, as a1 never is one.
	EnPassant int8
}

// Turn returns the side to move in the real game.
func (s State) Turn() board.Color {
	if s.BlackToMove {
		return board.Black
	}
	return board.White
}

// StateOf returns the state of a position, flipped if asked.
func StateOf(p *board.Position, flipped bool) State {
	state := State{BlackToMove: p.Turn() == board.Black}
	if p.CastlingRooks() != 0 {
		first, second := castlingBits(p, board.White), castlingBits(p, board.Black)
		if flipped {
			first, second = second, first
		}
		state.Castling = first | second<<2
	}
	if target := p.EnPassant(); target != board.NoSquare {
		state.EnPassant = int8(flipIf(flipped, target))
	}
	return state
}

// castlingBits returns one side's two bits of State.Castling.
func castlingBits(p *board.Position, c board.Color) (rights int8) {
	rooks, king := p.CastlingRooks()&p.ByColor(c), p.Pieces(c, board.King)
	if rooks > king {
		rights = 1
	}
	if rooks&(king-1) != 0 {
		rights |= 2
	}
	return rights
}

// castlingRight says whose right a bit of State.Castling is in the real game.
func castlingRight(bit int, flipped bool) (c board.Color, kingside bool) {
	c = board.Color(bit / 2)
	if flipped {
		c = c.Other()
	}
	return c, bit%2 == 0
}

func flipIf(flipped bool, s board.Square) board.Square {
	if flipped {
		return s.Flip()
	}
	return s
}

// Sample encodes the last position of a game so far, given in playing order.
// The first one fills in for history that does not exist. No position at all
// gives empty boards.
func (e Encoding) Sample(game ...board.Position) Sample {
	if len(game) == 0 {
		return Sample{History: make([]Planes, e.History)}
	}
	last := len(game) - 1
	flipped := e.Flips(game[last].Turn())
	sample := Sample{Board: PlanesOf(&game[last], flipped), State: StateOf(&game[last], flipped)}
	for back := 1; back <= e.History; back++ {
		sample.History = append(sample.History, PlanesOf(&game[max(last-back, 0)], flipped))
	}
	return sample
}

// Tensor returns the flat tensor of a position's board. For a Published spec, see Spec.Moment.
func (e Encoding) Tensor(p *board.Position) []int8 {
	tensor, planes := make([]int8, e.Spec.Size()), PlanesOf(p, e.Flips(p.Turn()))
	e.Spec.Encode(tensor, &planes)
	return tensor
}

// AppendLegal appends the indexes of a position's legal moves in the spec's move table.
func (e Encoding) AppendLegal(indexes []int16, p *board.Position) []int16 {
	var room [board.MaxMoves]board.Move
	for _, move := range p.LegalMoves(room[:0]) {
		indexes = append(indexes, e.Spec.MoveIndex(move, p.Chess960(), e.Flips(p.Turn())))
	}
	return indexes
}

// Decode returns the real position that a board and its state show. The caller
// may add the move counters, and then calls Position. start is the first
// position of the game, which names the castling rooks; nil is standard chess.
func (e Encoding) Decode(planes Planes, state State, start *board.Position) board.Setup {
	if start == nil {
		standard := board.Start()
		start = &standard
	}
	flipped := e.Flips(state.Turn())
	if flipped {
		planes = planes.Flip()
	}
	setup := board.Setup{
		Turn: state.Turn(), Chess960: start.Chess960(),
		EnPassant: flipIf(flipped, board.Square(state.EnPassant)),
	}
	for piece, plane := range planes {
		setup.Pieces[piece] = board.Bitboard(plane)
	}
	for right := range 4 {
		if state.Castling>>right&1 != 0 {
			c, kingside := castlingRight(right, flipped)
			setup.CastlingRooks |= castlingRook(start, c, kingside)
		}
	}
	return setup
}

func castlingRook(start *board.Position, c board.Color, kingside bool) board.Bitboard {
	for rooks := start.CastlingRooks() & start.ByColor(c); rooks != 0; rooks &= rooks - 1 {
		if (rooks.First() > start.King(c)) == kingside {
			return rooks.First().Bit()
		}
	}
	return 0
}

// Mirror swaps left and right in place. The result is as good a position as the
// original only if nobody can castle.
func (s *Sample) Mirror() {
	s.Board = s.Board.Mirror()
	for i := range s.History {
		s.History[i] = s.History[i].Mirror()
	}
	if s.EnPassant != 0 {
		s.EnPassant ^= 7
	}
}
