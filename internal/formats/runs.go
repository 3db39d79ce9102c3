package formats

import "github.com/chessmill/chessmill/board"

// SplitTag is a PGN tag. Games with the same value go to the same split, whatever
// their moves. It holds Record.Game, or ties together the parts of a longer game.
const SplitTag = "SplitGroup"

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
		turned[board.PieceOf(piece.Color().Other(), piece.Role())] = after.Pieces[piece].Flip()
	}
	return canBecome(&before.Pieces, &turned)
}

// canBecome reports whether play could lead from one board to the other: no side has
// gained a piece except by promotion, no pawn has gone back, and some pieces have not
// moved, unless there are very few.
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
		canAdvance(before[white], after[white]) && canAdvance(before[black].Flip(), after[black].Flip())
}

// canAdvance reports whether pawns that move up the board can get from before to after.
func canAdvance(before, after board.Bitboard) bool {
	const homeRank = 0xff00
	for below := board.Bitboard(0xffffff); below != ^board.Bitboard(0); below = below<<8 | 0xff {
		if (after & below).Count() > (before & below).Count() {
			return false
		}
	}
	return after&homeRank&^before == 0
}
