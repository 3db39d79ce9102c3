package board

// Square is a square of the board: a1 = 0, b1 = 1 … h8 = 63.
type Square uint8

// NoSquare stands for the absence of a square.
const NoSquare Square = 64

// SquareAt returns the square on a file and a rank, both counted from 0.
func SquareAt(file, rank int) Square { return Square(rank<<3 | file) }

// ParseSquare reads a name such as "e4".
func ParseSquare(name string) (Square, bool) {
	if len(name) != 2 || !isFile(name[0]) || !isRank(name[1]) {
		return NoSquare, false
	}
	return SquareAt(int(name[0]-'a'), int(name[1]-'1')), true
}

// File returns 0 for the a-file up to 7 for the h-file.
func (s Square) File() int { return int(s & 7) }

// Rank returns 0 for the first rank up to 7 for the eighth.
func (s Square) Rank() int { return int(s >> 3) }

// Flip returns the square on the same file and the opposite rank.
func (s Square) Flip() Square { return s ^ 56 }

// Bit returns the set that holds s alone. s must be on the board.
func (s Square) Bit() Bitboard { return 1 << (s & 63) }

// String returns a name such as "e4", or "-" for NoSquare.
func (s Square) String() string { return string(s.appendName(nil)) }

func (s Square) appendName(text []byte) []byte {
	if s >= NoSquare {
		return append(text, '-')
	}
	return append(text, 'a'+byte(s.File()), '1'+byte(s.Rank()))
}

func isFile(c byte) bool { return c-'a' < 8 }
func isRank(c byte) bool { return c-'1' < 8 }
