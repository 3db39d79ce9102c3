package board

// Result is how a game ended. The zero value is NoResult.
type Result uint8

// The results that a game can have.
const (
	NoResult Result = iota
	WhiteWins
	BlackWins
	Draw
)

// WinFor returns the result of a game that c won.
func WinFor(c Color) Result { return WhiteWins + Result(c) }

// String returns the result as PGN writes it: "1-0", "0-1", "1/2-1/2" or "*".
func (r Result) String() string { return [...]string{"*", "1-0", "0-1", "1/2-1/2"}[r&3] }

// HasLegalMove reports whether the side to move is neither mated nor stalemated.
func (p *Position) HasLegalMove() bool {
	// Usually the king has a move, which saves generating the others.
	king := p.King(p.turn) & 63
	for b := kingAttacks[king] &^ p.ByColor(p.turn); b != 0; b &= b - 1 {
		if p.Attackers(b.First(), p.turn.Other(), p.Occupied()^king.Bit()) == 0 {
			return true
		}
	}
	var buffer [MaxMoves]Move
	return len(p.LegalMoves(buffer[:0])) > 0
}

// InsufficientMaterial reports whether the pieces alone rule out any mate: bare
// kings, one knight, or bishops that all stand on one colour.
func (p *Position) InsufficientMaterial() bool {
	switch others, bishops := p.Occupied()^p.roles[King], p.roles[Bishop]; others {
	case bishops:
		return bishops&darks == 0 || bishops&^darks == 0
	case p.roles[Knight]:
		return !others.several()
	}
	return false
}

// Outcome returns the result of a game that the position ends with no claim: by
// mate, stalemate, insufficient material or the 75-move rule. Otherwise it
// returns NoResult. Repetitions need the game's history; compare Hash values.
func (p *Position) Outcome() Result {
	canMove := p.HasLegalMove()
	switch {
	case !canMove && p.InCheck():
		return WinFor(p.turn.Other())
	case !canMove || p.halfmoves >= 150 || p.InsufficientMaterial():
		return Draw
	}
	return NoResult
}
