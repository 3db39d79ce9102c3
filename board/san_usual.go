package board

// pawnCapture is a pawn that captures, as an index of usualOrigins.
const pawnCapture = NoRole

var (
	// The squares from which a piece reaches a target on an empty board, by its colour
	// and role. Promotions are left out.
	usualOrigins [2][8][64]Bitboard
	// By the first letter of a move: its role, and the origins that it allows.
	firstLetters [256]struct {
		origins Bitboard
		role    Role
	}
	// The origins that the character before the target allows, for a pawn and for a piece.
	middleLetters [2][256]Bitboard
)

// initUsualSAN needs the tables of attacks.
func initUsualSAN() {
	const all = ^Bitboard(0)
	for role := Knight; role <= King; role++ {
		first := &firstLetters[roleLetters[role]]
		first.origins, first.role = all, role
	}
	middleLetters[0]['x'], middleLetters[1]['x'] = all, all
	for i := range 8 {
		firstLetters['a'+i].origins = fileA << i
		middleLetters[1]['a'+i], middleLetters[1]['1'+i] = fileA<<i, rank1<<(8*i)
	}
	for us := range Color(2) {
		empty := Position{turn: us, epSquare: NoSquare}
		for to := range NoSquare {
			for role := Knight; role <= King; role++ {
				usualOrigins[us][role][to] = pieceAttacks(role, to, 0)
			}
			if !backRanks.Has(to) {
				usualOrigins[us][Pawn][to], usualOrigins[us][pawnCapture][to] = empty.pawnOrigins(to), pawnAttacks[us^1][to]
			}
		}
	}
}

// parseUsualSAN is the fast path, for moves such as "e4", "exd5", "Nf3", "Nxf3" and "Nbd2"
// that only one piece could make on an empty board. It returns NoMove for all else. Tables
// stand in for branches, as the kind of the next move cannot be predicted.
func (p *Position) parseUsualSAN(text []byte) Move {
	n := len(text)
	if n < 2 || n > 4 {
		return NoMove
	}
	file, rank, middle := text[n-2]-'a', text[n-1]-'1', uint(text[1])
	if file|rank >= 8 {
		return NoMove
	}
	middle ^= (middle ^ 'x') & uint(n>>2-1) // 'x' unless there are four characters
	us, to, first := p.turn&1, Square(8*rank+file)&63, &firstLetters[text[0]]
	ours, theirs := p.colors[us], p.colors[us^1]
	isPiece := (first.role + 7) >> 3 & 1
	kind := first.role + pawnCapture*(Role(theirs>>to)&1&^isPiece)
	origin := usualOrigins[us][kind&7][to] & first.origins & middleLetters[isPiece][middle&255] & ours & p.roles[first.role]
	if origin == 0 || origin.several() {
		return NoMove
	}

	from, target := origin.First()&63, to.Bit()
	blockers := between[to][from]&(ours|theirs) | ours&target
	ours, theirs = ours^origin|target, theirs&^target
	// The king moves only if it is the origin.
	king := (ours & (p.roles[King] | target&-(p.roles[King]>>from&1))).First() & 63
	r := &p.roles
	checkers := pawnAttacks[us][king]&r[Pawn] | knightAttacks[king]&r[Knight] | kingAttacks[king]&r[King] |
		bishopAttacks(king, ours|theirs)&(r[Bishop]|r[Queen]) | rookAttacks(king, ours|theirs)&(r[Rook]|r[Queen])
	if blockers|checkers&theirs != 0 {
		return NoMove
	}
	return newMove(from, to)
}
