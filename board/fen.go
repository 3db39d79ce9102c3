package board

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// ErrBadFEN marks text that is not a FEN.
var ErrBadFEN = errors.New("bad FEN")

// ParseFEN reads a position. The pieces and the side to move are needed; the
// other fields default to "- - 0 1". File letters in the castling field make it
// a Chess960 position, and so do KQkq with full back ranks in which they can only
// mean the outermost rooks. An error wraps ErrBadFEN or ErrImpossible.
func ParseFEN(fen string) (Position, error) { return parseFEN(fen, false) }

// ParseFEN960 reads a position known to be from Chess960, in which "K" and "Q"
// name the outermost rooks.
func ParseFEN960(fen string) (Position, error) { return parseFEN(fen, true) }

func parseFEN(fen string, chess960 bool) (Position, error) {
	fields := [6]string{2: "-", 3: "-", 4: "0", 5: "1"}
	count := 0
	for field := range strings.FieldsSeq(fen) {
		if count < len(fields) {
			fields[count] = field
		}
		count++
	}
	if count < 2 || count > len(fields) {
		return Position{}, fmt.Errorf("%w: it needs 2 to 6 fields, not %d", ErrBadFEN, count)
	}
	setup := Setup{Chess960: chess960}
	if err := setup.readFields(fields); err != nil {
		return Position{}, fmt.Errorf("%w: %w", ErrBadFEN, err)
	}
	return setup.Position()
}

func (s *Setup) readFields(fields [6]string) error {
	if err := s.readPieces(fields[0]); err != nil {
		return err
	}
	switch fields[1] {
	case "w", "W":
	case "b", "B":
		s.Turn = Black
	default:
		return fmt.Errorf("the side to move is %.20q, not w or b", fields[1])
	}
	if !s.readCastling(fields[2]) {
		return fmt.Errorf("%.20q is not a castling field", fields[2])
	}
	var ok bool
	s.EnPassant, ok = ParseSquare(fields[3])
	if !ok && fields[3] != "-" {
		return fmt.Errorf("%.20q is not an en passant square", fields[3])
	}
	for i, counter := range []*int{&s.HalfmoveClock, &s.MoveNumber} {
		n, err := strconv.ParseUint(fields[4+i], 10, 31)
		if err != nil {
			return fmt.Errorf("%.20q is not a move counter", fields[4+i])
		}
		*counter = int(n)
	}
	return nil
}

func (s *Setup) readPieces(field string) error {
	if ranks := strings.Count(field, "/") + 1; ranks != 8 {
		return fmt.Errorf("the board has %d ranks, not 8", ranks)
	}
	rank := 7
	for row := range strings.SplitSeq(field, "/") {
		file := 0
		for _, c := range row {
			if c >= '1' && c <= '8' {
				file += int(c - '0')
				continue
			}
			piece := strings.IndexRune(pieceLetters[:NoPiece], c)
			if piece < 0 {
				return fmt.Errorf("%q is not a piece", c)
			}
			s.Pieces[piece] |= SquareAt(file&7, rank).Bit()
			file++
		}
		if file != 8 {
			return fmt.Errorf("rank %d has %d squares, not 8", rank+1, file)
		}
		rank--
	}
	return nil
}

func (s *Setup) readCastling(field string) bool {
	if field == "-" {
		return true
	}
	s.Chess960 = s.Chess960 || strings.ContainsAny(field, "ABCDEFGHabcdefgh")
	for _, letter := range []byte(field) {
		c := White
		if letter >= 'a' {
			c = Black
		}
		rooks := s.Pieces[PieceOf(c, Rook)] & homeRank(c)
		below := s.Pieces[PieceOf(c, King)] - 1
		switch lower := letter | 0x20; {
		case isFile(lower):
			s.CastlingRooks |= rooks & (fileA << (lower - 'a'))
		case lower == 'k':
			s.CastlingRooks |= outermost(rooks&^below, true)
		case lower == 'q':
			s.CastlingRooks |= outermost(rooks&below, false)
		case letter != '-':
			return false
		}
	}
	s.Chess960 = s.Chess960 || s.CastlingRooks.Count() == len(field) && s.isShuffledStart()
	return true
}

// isShuffledStart reports whether all pieces are at home, in an order that would
// cost a standard game some of the castling rights that are claimed.
func (s *Setup) isShuffledStart() bool {
	var atHome Bitboard
	for piece := range NoPiece {
		atHome |= s.Pieces[piece] & homeRank(piece.Color())
	}
	var standard Bitboard // the corners beside a king on the e-file
	for c := White; c <= Black; c++ {
		if s.Pieces[PieceOf(c, King)]&(fileA<<4) != 0 {
			standard |= homeRank(c) & (fileA | fileH)
		}
	}
	return atHome == backRanks && s.CastlingRooks&^standard != 0
}

// FEN returns the position in Forsyth-Edwards Notation. The en passant square
// shows only if that capture is legal. Chess960 castling rights are written as
// file letters, so that the text alone tells the variant.
func (p Position) FEN() string {
	var buffer [96]byte
	return string(p.AppendFEN(buffer[:0]))
}

// AppendFEN appends what FEN returns.
func (p *Position) AppendFEN(text []byte) []byte {
	return p.appendCounters(p.AppendEPD(text))
}

// AppendMarkedFEN is AppendFEN with the square of EnPassantMark, so that parsing gives back the very same Position.
func (p *Position) AppendMarkedFEN(text []byte) []byte {
	return p.appendCounters(p.epSquare.appendName(p.appendPieces(text)))
}

func (p *Position) appendCounters(text []byte) []byte {
	text = append(text, ' ')
	text = append(strconv.AppendInt(text, int64(p.halfmoves), 10), ' ')
	return strconv.AppendInt(text, int64(p.MoveNumber()), 10)
}

// AppendEPD appends the first four fields of the FEN: all but the move counters.
func (p *Position) AppendEPD(text []byte) []byte {
	return p.EnPassant().appendName(p.appendPieces(text))
}

// appendPieces appends the three fields before the en passant square, each with its space.
func (p *Position) appendPieces(text []byte) []byte {
	for rank := 7; rank >= 0; rank-- {
		file := 0
		for b := p.Occupied() & (rank1 << (8 * rank)); b != 0; b &= b - 1 {
			s := b.First()
			text = append(appendGap(text, s.File()-file), pieceLetters[p.PieceAt(s)])
			file = s.File() + 1
		}
		text = append(appendGap(text, 8-file), '/')
	}
	text = append(text[:len(text)-1], ' ', "wb"[p.turn], ' ')
	return append(p.appendCastling(text), ' ')
}

func appendGap(text []byte, squares int) []byte {
	if squares == 0 {
		return text
	}
	return append(text, '0'+byte(squares))
}

func (p *Position) appendCastling(text []byte) []byte {
	if p.castling == 0 {
		return append(text, '-')
	}
	for i, letter := range []byte("KQkq") {
		rook := p.castling & p.wing(Color(i/2), i%2 == 0)
		if rook == 0 {
			continue
		}
		if p.chess960 {
			letter = "Aa"[i/2] + byte(rook.First().File())
		}
		text = append(text, letter)
	}
	return text
}
