package board

import (
	"errors"
	"fmt"
)

// ErrImpossible marks a well-formed description of a position that the rules do not allow.
var ErrImpossible = errors.New("impossible position")

const maxMoveNumber = 1_000_000

// Setup describes a position, possible or not, field by field.
type Setup struct {
	Pieces [12]Bitboard // by Piece
	Turn   Color
	// CastlingRooks are the rooks that may castle. Those that cannot, because
	// they or their king are elsewhere, are dropped: real files claim such rights.
	CastlingRooks Bitboard
	// EnPassant is the square that a pawn just skipped. It is ignored unless a
	// pawn can have done so, so the zero value means none.
	EnPassant     Square
	HalfmoveClock int
	MoveNumber    int // 0 counts as 1
	Chess960      bool
}

// Setup returns the fields of the position.
func (p *Position) Setup() Setup {
	s := Setup{
		Turn: p.turn, CastlingRooks: p.castling, EnPassant: p.epSquare,
		HalfmoveClock: p.HalfmoveClock(), MoveNumber: p.MoveNumber(), Chess960: p.chess960,
	}
	for piece := range NoPiece {
		s.Pieces[piece] = p.Pieces(piece.Color(), piece.Role())
	}
	return s
}

// Position checks the setup. Each side needs one king, at most 16 pieces and at
// most 8 pawns, none of them on a back rank, and the side that has just moved
// must not be in check. Otherwise the error wraps ErrImpossible.
func (s Setup) Position() (Position, error) {
	if s.Turn > Black || s.HalfmoveClock < 0 || s.MoveNumber < 0 || s.MoveNumber > maxMoveNumber {
		return Position{}, fmt.Errorf("%w: the turn or a move counter is out of range", ErrImpossible)
	}
	p := Position{
		turn: s.Turn, epSquare: NoSquare, chess960: s.Chess960,
		halfmoves: uint16(min(s.HalfmoveClock, maxHalfmoves)),
		ply:       int32(2*max(s.MoveNumber-1, 0) + int(s.Turn)),
	}
	for piece := range NoPiece {
		squares := s.Pieces[piece]
		if clash := squares & p.Occupied(); clash != 0 {
			return Position{}, fmt.Errorf("%w: two pieces on %s", ErrImpossible, clash.First())
		}
		p.roles[piece.Role()] |= squares
		p.colors[piece.Color()] |= squares
	}
	if fault := p.fault(); fault != "" {
		return Position{}, fmt.Errorf("%w: %s", ErrImpossible, fault)
	}
	p.castling = p.usableRooks(White, s.CastlingRooks) | p.usableRooks(Black, s.CastlingRooks)
	if p.couldHaveSkipped(s.EnPassant) {
		p.epSquare = s.EnPassant
	}
	p.pieceHash = p.hashPieces()
	return p, nil
}

func (p *Position) fault() string {
	for c := White; c <= Black; c++ {
		switch kings, pawns := p.Pieces(c, King).Count(), p.Pieces(c, Pawn); {
		case kings != 1:
			return fmt.Sprintf("%s has %d kings", c, kings)
		case p.colors[c].Count() > 16:
			return fmt.Sprintf("%s has %d pieces", c, p.colors[c].Count())
		case pawns.Count() > 8:
			return fmt.Sprintf("%s has %d pawns", c, pawns.Count())
		case pawns&backRanks != 0:
			return fmt.Sprintf("%s has a pawn on %s", c, (pawns & backRanks).First())
		}
	}
	if waiting := p.turn.Other(); p.Attackers(p.King(waiting), p.turn, p.Occupied()) != 0 {
		return fmt.Sprintf("%s is in check but not to move", waiting)
	}
	return ""
}

// usableRooks keeps at most one of c's claimed rooks on each wing: the outer one.
func (p *Position) usableRooks(c Color, claimed Bitboard) Bitboard {
	king := p.King(c)
	if !homeRank(c).Has(king) || !p.chess960 && king.File() != 4 {
		return 0
	}
	claimed &= p.Pieces(c, Rook)
	if !p.chess960 {
		claimed &= fileA | fileH
	}
	return outermost(claimed&p.wing(c, true), true) | outermost(claimed&p.wing(c, false), false)
}

func outermost(rooks Bitboard, kingside bool) Bitboard {
	if kingside && rooks != 0 {
		return rooks.last().Bit()
	}
	return rooks & -rooks
}

// couldHaveSkipped reports whether the last move can have been a pawn's double step over s.
func (p *Position) couldHaveSkipped(s Square) bool {
	us, them := p.turn, p.turn.Other()
	return s.Rank() == 5-3*int(us) &&
		(s.Bit()|s.Bit().forward(us))&p.Occupied() == 0 &&
		s.Bit().forward(them)&p.Pieces(them, Pawn) != 0
}
