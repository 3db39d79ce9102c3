package formats

import (
	"cmp"
	"math/bits"
	"strconv"
	"strings"
	"unsafe"

	"github.com/zeebo/xxh3"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/pgn"
)

// SplitTag names the tag by which games go to one split, whatever their moves.
// It holds Record.Game, or does that job for games that are parts of a longer one.
const SplitTag = "SplitGroup"

// LineHash covers the start position, without its counters, and the main line. It
// decides the split of a game without a SplitTag, so it is part of the dataset format.
func LineHash(start *board.Position, moves []board.Move) uint64 {
	return xxh3.HashSeed(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(moves))), len(moves)*int(unsafe.Sizeof(board.NoMove))), start.Hash())
}

// withLine begins a SplitTag that gives a LineHash in place of a name.
const withLine = "with line "

// SplitGroupOf returns the SplitTag that puts another game in g's split.
func SplitGroupOf(g *pgn.Game) string {
	return cmp.Or(g.Tag(SplitTag), withLine+strconv.FormatUint(LineHash(&g.Start, g.Moves), 16))
}

// GroupHash decides the split of the games with this SplitTag.
func GroupHash(group string) uint64 {
	if digits, ok := strings.CutPrefix(group, withLine); ok {
		if hash, err := strconv.ParseUint(digits, 16, 64); err == nil {
			return hash
		}
	}
	return xxh3.HashString(group)
}

// Follows reports whether b can come later than a in one game, and is still near
// it. Data generators write a game's positions in turn with some left out, so
// this has to do without the moves between them.
func Follows(a, b *board.Position) bool {
	before, after := a.Setup(), b.Setup()
	if counted := a.Ply() > 1 || b.Ply() > 1; counted && b.Ply() <= a.Ply() {
		return false
	}
	if after.CastlingRooks&^before.CastlingRooks == 0 && canBecome(&before.Pieces, &after.Pieces) {
		return true
	}
	// Some formats turn every board so that White is to move.
	if a.Ply() > 0 || b.Ply() > 0 {
		return false
	}
	var turned [12]board.Bitboard
	for piece := range board.NoPiece {
		turned[board.PieceOf(piece.Color().Other(), piece.Role())] = flip(after.Pieces[piece])
	}
	return canBecome(&before.Pieces, &turned)
}

func flip(b board.Bitboard) board.Bitboard { return board.Bitboard(bits.ReverseBytes64(uint64(b))) }

// canBecome asks that no side gain a piece but for a pawn, that no pawn go back, and
// that some pieces stand where they stood, unless there are so few that all may have moved.
func canBecome(before, after *[12]board.Bitboard) bool {
	var gained [2]int
	pieces, unmoved := 0, 0
	for piece := range board.NoPiece {
		more := after[piece].Count() - before[piece].Count()
		if more > 0 || piece.Role() == board.Pawn {
			gained[piece.Color()] += more
		}
		pieces += after[piece].Count()
		unmoved += (after[piece] & before[piece]).Count()
	}
	white, black := board.PieceOf(board.White, board.Pawn), board.PieceOf(board.Black, board.Pawn)
	return max(gained[0], gained[1]) <= 0 && unmoved >= (pieces-8)/4 &&
		canAdvance(before[white], after[white]) && canAdvance(flip(before[black]), flip(after[black]))
}

// canAdvance takes pawns that move up the board.
func canAdvance(before, after board.Bitboard) bool {
	const homeRank = 0xff00
	for below := board.Bitboard(0xffffff); below != ^board.Bitboard(0); below = below<<8 | 0xff {
		if (after & below).Count() > (before & below).Count() {
			return false
		}
	}
	return after&homeRank&^before == 0
}
