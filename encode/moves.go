package encode

import (
	"fmt"
	"slices"

	"github.com/chessmill/chessmill/board"
)

// MoveCount is the size of the move table: every queen and knight move and the
// 176 promotions, as UCI strings sorted as text.
const MoveCount = 1968

var (
	moveNames = make([]string, 0, MoveCount)
	// The index of each move that promotes nothing. Any promotions between the
	// same squares follow it, in the order of promotionLetters.
	moveIndex [64][64]int16
)

const promotionLetters = "bnqr"

var promotionOffset = [8]int16{board.Bishop: 1, board.Knight: 2, board.Queen: 3, board.Rook: 4}

func init() {
	queen, knight := board.PieceOf(board.White, board.Queen), board.PieceOf(board.White, board.Knight)
	// Squares are visited file by file, which is their order as text.
	for i := range 64 {
		from := board.SquareAt(i/8, i%8)
		reach := board.Attacks(queen, from, 0) | board.Attacks(knight, from, 0)
		for j := range 64 {
			to := board.SquareAt(j/8, j%8)
			if !reach.Has(to) {
				continue
			}
			name := from.String() + to.String()
			moveIndex[from][to] = int16(len(moveNames))
			moveNames = append(moveNames, name)
			if canPromote(from, to) {
				for _, letter := range promotionLetters {
					moveNames = append(moveNames, name+string(letter))
				}
			}
		}
	}
}

func canPromote(from, to board.Square) bool {
	sideways := from.File() - to.File()
	return sideways >= -1 && sideways <= 1 &&
		(from.Rank() == 6 && to.Rank() == 7 || from.Rank() == 1 && to.Rank() == 0)
}

// Moves returns the move table.
func Moves() []string { return slices.Clone(moveNames) }

// MoveIndex returns the place in the move table of a move, flipped if asked, or
// −1 for NoMove. Castling is e1g1, but the king taking its rook in Chess960.
func MoveIndex(m board.Move, chess960, flipped bool) int16 {
	if m == board.NoMove {
		return -1
	}
	from, to := flipIf(flipped, m.From()), flipIf(flipped, m.UCITarget(chess960))
	return moveIndex[from&63][to&63] + promotionOffset[m.Promotion()&7]
}

// DecodeMove is the inverse of MoveIndex for a legal move in the real position p.
func DecodeMove(p *board.Position, index int16, flipped bool) (board.Move, error) {
	if index < 0 || index >= MoveCount {
		return board.NoMove, fmt.Errorf("%w: the move table has no index %d", board.ErrNotAMove, index)
	}
	name := []byte(moveNames[index])
	if flipped {
		name[1], name[3] = '1'+'8'-name[1], '1'+'8'-name[3]
	}
	return p.ParseUCI(string(name))
}
