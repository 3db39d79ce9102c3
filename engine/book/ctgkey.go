package book

import "github.com/chessmill/chessmill/board"

// A ctgView shows a position in the form that CTG stores: White is to move and,
// once nobody can castle, has the king on files e to h.
type ctgView struct {
	*board.Position
	transform board.Square // XOR takes a square from either form to the other
}

func viewOf(p *board.Position) ctgView {
	const flipRanks, mirrorFiles = 56, 7
	v := ctgView{Position: p}
	if p.Turn() == board.Black {
		v.transform = flipRanks
	}
	if p.CastlingRooks() == 0 && p.King(p.Turn()).File() < 4 {
		v.transform |= mirrorFiles
	}
	return v
}

// square returns the real square at a file and rank of the stored form.
func (v ctgView) square(file, rank int) board.Square {
	return board.SquareAt(file, rank) ^ v.transform
}

// A key starts with its length in bytes and flags for what its tail holds.
const (
	keyLengthMask = 0x1f
	hasEnPassant  = 0x20
	hasCastling   = 0x40
)

var ctgPieceCodes = [board.NoRole]struct{ bits, width int }{
	board.Pawn: {0b11, 2}, board.Knight: {0b1001, 4}, board.Bishop: {0b1010, 4},
	board.Rook: {0b1011, 4}, board.Queen: {0b10001, 5}, board.King: {0b10000, 5},
}

// key returns the head byte, the squares file by file, padding, and a tail with
// the en passant file and the castling rights.
func (v ctgView) key() []byte {
	var key bitString
	key.add(0, 8)
	for i := range 64 {
		piece := v.PieceAt(v.square(i/8, i%8))
		if piece == board.NoPiece {
			key.add(0, 1)
			continue
		}
		code := ctgPieceCodes[piece.Role()]
		key.add(code.bits, code.width)
		key.add(int(piece.Color()^v.Turn()), 1)
	}

	flags, tail, width := v.tail()
	padding := -(key.length + width) & 7
	if width == 0 && padding == 0 {
		padding = 8
	}
	key.add(0, padding)
	key.add(tail, width)
	key.bytes[0] = flags | byte(len(key.bytes))
	return key.bytes
}

func (v ctgView) tail() (flags byte, bits, width int) {
	if target := v.PseudoEnPassant(); target != board.NoSquare {
		flags, bits, width = hasEnPassant, (target ^ v.transform).File(), 3
	}
	if v.CastlingRooks() == 0 {
		return flags, bits, width
	}
	for _, side := range []board.Color{v.Turn().Other(), v.Turn()} {
		for _, kingside := range []bool{true, false} {
			bits <<= 1
			if v.CanCastle(side, kingside) {
				bits |= 1
			}
		}
	}
	return flags | hasCastling, bits, width + 4
}

// move returns the legal move that a code stands for, if there is one.
func (v ctgView) move(code byte, legal []board.Move) (board.Move, bool) {
	step := ctgSteps[code]
	own, seen := v.Pieces(v.Turn(), step.role), int8(0)
	for i := range 64 {
		file, rank := i/8, i%8
		from := v.square(file, rank)
		if !own.Has(from) {
			continue
		}
		seen++
		if seen != step.nth {
			continue
		}
		to := v.square((file+int(step.files))&7, (rank+int(step.ranks))&7)
		for _, m := range legal {
			if m.From() == from && m.UCITarget(false) == to && (m.Promotion() == board.NoRole || m.Promotion() == board.Queen) {
				return m, true
			}
		}
	}
	return board.NoMove, false
}

// A bitString fills each byte from its top bit down.
type bitString struct {
	bytes  []byte
	length int
}

func (s *bitString) add(bits, width int) {
	for shift := width - 1; shift >= 0; shift-- {
		if s.length%8 == 0 {
			s.bytes = append(s.bytes, 0)
		}
		s.bytes[s.length/8] |= byte(bits>>shift&1) << (7 - s.length%8)
		s.length++
	}
}

func ctgHash(key []byte) uint32 {
	var hash uint32
	var word byte
	for _, b := range key {
		for _, nibble := range [2]byte{b & 15, b >> 4} {
			word = (word + 61 - 4*nibble) % 64
			hash += ctgHashWords[word]
		}
	}
	return hash
}
