package search

import "github.com/chessmill/chessmill/board"

const (
	correctionBits = 13
	maxCorrection  = 1024
)

// corrections is correction history: by how much searches have differed from the
// evaluation in positions with the same pawns, or the same pieces of one side.
type corrections struct {
	tables [2][3][1 << correctionBits]int16
	used   bool // false while all are zero, which saves clearing them after a search of depth 1
}

func (c *corrections) clear() {
	if c.used {
		*c = corrections{}
	}
}

// of returns the counters of the pawns, of White's pieces and of Black's.
func (c *corrections) of(p *board.Position) (pawns, white, black *int16) {
	const mix, other, shift = 0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 64 - correctionBits
	tables, allPawns := &c.tables[p.Turn()&1], p.ByRole(board.Pawn)
	index := func(squares, among board.Bitboard) uint64 {
		return (uint64(squares)*mix + uint64(squares&among)*other) >> shift
	}
	minors := p.ByRole(board.Knight) | p.ByRole(board.Bishop)
	return &tables[0][index(allPawns, p.ByColor(board.White))],
		&tables[1][index(p.ByColor(board.White)&^allPawns, minors)],
		&tables[2][index(p.ByColor(board.Black)&^allPawns, minors)]
}

// value returns the centipawns to add to the evaluation.
func (c *corrections) value(p *board.Position) int {
	if !c.used {
		return 0
	}
	pawns, white, black := c.of(p)
	return (pawnCorrection*int(*pawns) + pieceCorrection*(int(*white)+int(*black))) / maxCorrection
}

// learn updates the counters with the difference between a search's value and the static evaluation.
func (c *corrections) learn(p *board.Position, difference, depth int) {
	c.used = true
	bonus := max(-maxCorrection/4, min(difference*depth/correctionDivisor, maxCorrection/4))
	pawns, white, black := c.of(p)
	for _, counter := range [...]*int16{pawns, white, black} {
		applyBonus(counter, bonus, maxCorrection)
	}
}
