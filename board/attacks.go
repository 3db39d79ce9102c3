package board

// Sliding attacks use kindergarten bitboards: one multiplication gathers the
// six inner squares of a line into a table index. The tables take 8 KiB, so
// they leave the cache to a network's weights, where magic bitboards take 800.
const (
	gatherAcrossFiles Bitboard = fileA << 1
	gatherAcrossRanks Bitboard = 0x0080402010080400
)

type step struct{ file, rank int }

var (
	knightSteps   = []step{{1, 2}, {2, 1}, {2, -1}, {1, -2}, {-1, -2}, {-2, -1}, {-2, 1}, {-1, 2}}
	straightSteps = []step{{1, 0}, {-1, 0}, {0, 1}, {0, -1}}
	diagonalSteps = []step{{1, 1}, {-1, -1}, {1, -1}, {-1, 1}}
)

var (
	pawnAttacks   [2][64]Bitboard
	knightAttacks [64]Bitboard
	kingAttacks   [64]Bitboard
	// The lines through a square, less the square itself.
	rays [64]struct{ rank, diagonal, antiDiagonal, straight Bitboard }
	// Attacks along a rank, copied to all eight, by the slider's file and the gathered blockers.
	alongRank [8][64]Bitboard
	// Attacks along the a-file, by the slider's rank and the gathered blockers.
	alongFile [8][64]Bitboard
	// For two squares on one line: the squares strictly between them, and the whole line.
	between, lineThrough [64][64]Bitboard
)

func init() {
	const full = ^Bitboard(0)
	for s := range NoSquare {
		pawnAttacks[White][s] = walk(s, full, []step{{-1, 1}, {1, 1}})
		pawnAttacks[Black][s] = walk(s, full, []step{{-1, -1}, {1, -1}})
		knightAttacks[s] = walk(s, full, knightSteps)
		kingAttacks[s] = walk(s, full, straightSteps) | walk(s, full, diagonalSteps)
		rays[s].rank = walk(s, 0, straightSteps[:2])
		rays[s].straight = walk(s, 0, straightSteps)
		rays[s].diagonal = walk(s, 0, diagonalSteps[:2])
		rays[s].antiDiagonal = walk(s, 0, diagonalSteps[2:])
		initLines(s)
	}
	for place := range 8 {
		for inner := range Bitboard(64) {
			alongRank[place][inner] = fileA * walk(SquareAt(place, 0), inner<<1, straightSteps[:2])
			var blockers Bitboard
			for b := inner << 1; b != 0; b &= b - 1 {
				blockers |= SquareAt(0, b.First().File()).Bit()
			}
			alongFile[place][blockers*gatherAcrossRanks>>58] = walk(SquareAt(0, place), blockers, straightSteps[2:])
		}
	}
	initUsualSAN()
}

func initLines(from Square) {
	for _, axis := range [][]step{straightSteps[:2], straightSteps[2:], diagonalSteps[:2], diagonalSteps[2:]} {
		line := walk(from, 0, axis)
		for b := line; b != 0; b &= b - 1 {
			to := b.First()
			lineThrough[from][to] = line | from.Bit()
			between[from][to] = walk(from, to.Bit(), axis) & walk(to, from.Bit(), axis)
		}
	}
}

// walk repeats each step until it leaves the board or has met a blocker. It
// fills the tables, and is the tests' reference for them.
func walk(from Square, blockers Bitboard, steps []step) Bitboard {
	var reached Bitboard
	for _, d := range steps {
		file, rank := from.File()+d.file, from.Rank()+d.rank
		for ; uint(file) < 8 && uint(rank) < 8; file, rank = file+d.file, rank+d.rank {
			reached |= SquareAt(file, rank).Bit()
			if blockers.Has(SquareAt(file, rank)) {
				break
			}
		}
	}
	return reached
}

func bishopAttacks(s Square, occupied Bitboard) Bitboard {
	ray, table := &rays[s&63], &alongRank[s&7]
	return ray.diagonal&table[(occupied&ray.diagonal)*gatherAcrossFiles>>58] |
		ray.antiDiagonal&table[(occupied&ray.antiDiagonal)*gatherAcrossFiles>>58]
}

func rookAttacks(s Square, occupied Bitboard) Bitboard {
	return rays[s&63].rank&alongRank[s&7][occupied>>(s&56+1)&63] |
		alongFile[s>>3&7][(occupied>>(s&7)&fileA)*gatherAcrossRanks>>58]<<(s&7)
}

// Attacks returns the squares that a piece on s attacks when the given squares are occupied.
func Attacks(piece Piece, s Square, occupied Bitboard) Bitboard {
	if piece.Role() == Pawn {
		return pawnAttacks[piece.Color()][s&63]
	}
	return pieceAttacks(piece.Role(), s, occupied)
}

// Between returns the squares strictly between two on one rank, file or diagonal, and otherwise none.
func Between(a, b Square) Bitboard { return between[a&63][b&63] }

// pieceAttacks is for every role but the pawn, whose attacks depend on its colour.
func pieceAttacks(role Role, s Square, occupied Bitboard) Bitboard {
	switch role {
	case Knight:
		return knightAttacks[s&63]
	case Bishop:
		return bishopAttacks(s, occupied)
	case Rook:
		return rookAttacks(s, occupied)
	case Queen:
		return bishopAttacks(s, occupied) | rookAttacks(s, occupied)
	case King:
		return kingAttacks[s&63]
	}
	return 0
}

// AttacksBy returns the squares that each of a side's roles attacks, and those that two pieces or more do.
func (p *Position) AttacksBy(c Color, by *[NoRole]Bitboard) (all, twice Bitboard) {
	own, occupied := p.colors[c&1], p.Occupied()
	ahead := (own & p.roles[Pawn]).forward(c)
	west, east := ahead&^fileA>>1, ahead&^fileH<<1
	*by = [NoRole]Bitboard{Pawn: west | east}
	all, twice = west|east, west&east
	add := func(role Role, attacks Bitboard) {
		by[role], twice, all = by[role]|attacks, twice|all&attacks, all|attacks
	}
	for b := own & p.roles[Knight]; b != 0; b &= b - 1 {
		add(Knight, knightAttacks[b.First()&63])
	}
	for b := own & p.roles[Bishop]; b != 0; b &= b - 1 {
		add(Bishop, bishopAttacks(b.First(), occupied))
	}
	for b := own & p.roles[Rook]; b != 0; b &= b - 1 {
		add(Rook, rookAttacks(b.First(), occupied))
	}
	for b := own & p.roles[Queen]; b != 0; b &= b - 1 {
		add(Queen, bishopAttacks(b.First(), occupied)|rookAttacks(b.First(), occupied))
	}
	add(King, kingAttacks[p.King(c)&63])
	return all, twice
}

// Attackers returns by's pieces that attack s when the given squares are
// occupied. Pieces outside that set do not attack.
func (p *Position) Attackers(s Square, by Color, occupied Bitboard) Bitboard {
	s &= 63
	theirs := p.colors[by&1] & occupied
	found := pawnAttacks[by&1^1][s]&p.roles[Pawn] | knightAttacks[s]&p.roles[Knight] | kingAttacks[s]&p.roles[King]
	if sliders := theirs & (p.roles[Bishop] | p.roles[Queen]); sliders&(rays[s].diagonal|rays[s].antiDiagonal) != 0 {
		found |= bishopAttacks(s, occupied) & sliders
	}
	if sliders := theirs & (p.roles[Rook] | p.roles[Queen]); sliders&rays[s].straight != 0 {
		found |= rookAttacks(s, occupied) & sliders
	}
	return found & theirs
}

// Pinned returns c's pieces that stand alone between their king and an enemy
// slider that moves along that line.
func (p *Position) Pinned(c Color) Bitboard {
	king, occupied := p.King(c)&63, p.Occupied()
	snipers := p.colors[c&1^1] & (rays[king].straight&(p.roles[Rook]|p.roles[Queen]) |
		(rays[king].diagonal|rays[king].antiDiagonal)&(p.roles[Bishop]|p.roles[Queen]))
	var pinned Bitboard
	for ; snipers != 0; snipers &= snipers - 1 {
		if blockers := between[king][snipers.First()&63] & occupied; !blockers.several() {
			pinned |= blockers
		}
	}
	return pinned & p.colors[c&1]
}

// InCheck reports whether the side to move is in check.
func (p *Position) InCheck() bool {
	return p.Attackers(p.King(p.turn), p.turn.Other(), p.Occupied()) != 0
}
