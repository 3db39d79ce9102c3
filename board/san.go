package board

import "errors"

// The ways in which the text of a move can fail.
var (
	ErrNotAMove      = errors.New("not a move")
	ErrIllegalMove   = errors.New("illegal move")
	ErrAmbiguousMove = errors.New("ambiguous move")
)

// roleOfLetter maps a piece letter of either case to its role.
var roleOfLetter = func() (roles [256]Role) {
	for c := range roles {
		roles[c] = NoRole
	}
	for piece := range NoPiece {
		roles[pieceLetters[piece]] = piece.Role()
	}
	return roles
}()

// ParseSAN reads a legal move in algebraic notation, as people and programs
// write it: "Nf3", "exd8=Q+", "O-O", but also "cd4", "a8Q", "0-0", "Ng1-f3" and
// "e2e4". Signs for captures, checks and annotations are not verified.
func (p *Position) ParseSAN(text []byte) (Move, error) {
	if m := p.parseUsualSAN(text); m != NoMove {
		return m, nil
	}
	return p.parseAnySAN(text)
}

func (p *Position) parseAnySAN(text []byte) (Move, error) {
	for len(text) > 0 && isSuffix(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	if len(text) < 2 {
		return NoMove, ErrNotAMove
	}
	if c := text[0]; c == 'O' || c == '0' || c == 'o' {
		return p.parseCastling(text)
	}

	promotion := NoRole
	if !isRank(text[len(text)-1]) {
		text, promotion = cutPromotion(text)
		if promotion == NoRole || len(text) < 2 {
			return NoMove, ErrNotAMove
		}
	}
	file, rank := text[len(text)-2], text[len(text)-1]
	if !isFile(file) || !isRank(rank) {
		return NoMove, ErrNotAMove
	}
	to := SquareAt(int(file-'a'), int(rank-'1'))
	text = text[:len(text)-2]

	role := NoRole
	if len(text) > 0 && text[0] < 'a' && roleOfLetter[text[0]] != NoRole {
		role, text = roleOfLetter[text[0]], text[1:]
	}
	origins, ok := parseOrigins(text)
	switch {
	case !ok:
		return NoMove, ErrNotAMove
	case !origins.several() && (role == NoRole || role == p.RoleAt(origins.First())):
		return orIllegal(p.FindMove(origins.First(), to, promotion))
	case role != NoRole && role != Pawn:
		return p.resolve(role, origins, to, promotion)
	case len(text) == 0:
		origins = fileA << to.File() // "e4" is never a capture
	}
	return p.resolve(Pawn, origins, to, promotion)
}

func isSuffix(c byte) bool { return c == '+' || c == '#' || c == '!' || c == '?' }

// cutPromotion takes "Q", "=Q", "/Q" or "(Q)" off the end of a move.
func cutPromotion(text []byte) ([]byte, Role) {
	last := len(text) - 1
	if text[last] == ')' {
		last--
	}
	role := roleOfLetter[text[last]]
	if last > 0 && (text[last-1] == '=' || text[last-1] == '/' || text[last-1] == '(') {
		last--
	}
	return text[:last], role
}

// parseOrigins reads what stands between the piece letter and the target: a
// file, a rank and a separator, each of them optional.
func parseOrigins(text []byte) (Bitboard, bool) {
	origins := ^Bitboard(0)
	if len(text) > 0 && isFile(text[0]) {
		origins, text = fileA<<(text[0]-'a'), text[1:]
	}
	if len(text) > 0 && isRank(text[0]) {
		origins, text = origins&(rank1<<(8*(text[0]-'1'))), text[1:]
	}
	return origins, len(text) == 0 || len(text) == 1 && (text[0] == 'x' || text[0] == '-' || text[0] == ':')
}

func (p *Position) parseCastling(text []byte) (Move, error) {
	rings := 0
	for _, c := range text {
		if c == 'O' || c == '0' || c == 'o' {
			rings++
		} else if c != '-' {
			return NoMove, ErrNotAMove
		}
	}
	if rings != 2 && rings != 3 {
		return NoMove, ErrNotAMove
	}
	return orIllegal(p.castleWith(p.castling & p.wing(p.turn, rings == 2)))
}

func orIllegal(m Move, legal bool) (Move, error) {
	if !legal {
		return NoMove, ErrIllegalMove
	}
	return m, nil
}

// SAN returns a legal move in standard algebraic notation, with "+" or "#".
func (p *Position) SAN(m Move) string {
	var buffer [8]byte
	return string(p.AppendSAN(buffer[:0], m))
}

// AppendSAN appends what SAN returns.
func (p *Position) AppendSAN(text []byte, m Move) []byte {
	switch {
	case m.IsCastling() && m.To() > m.From():
		text = append(text, "O-O"...)
	case m.IsCastling():
		text = append(text, "O-O-O"...)
	default:
		text = p.appendMover(text, m)
		if p.IsCapture(m) {
			text = append(text, 'x')
		}
		text = m.To().appendName(text)
		if m.Promotion() != NoRole {
			text = append(text, '=', roleLetters[m.Promotion()])
		}
	}
	next := *p
	next.Play(m)
	switch {
	case !next.InCheck():
		return text
	case next.HasLegalMove():
		return append(text, '+')
	}
	return append(text, '#')
}

// appendMover names the moving piece with just enough of its origin.
func (p *Position) appendMover(text []byte, m Move) []byte {
	from, to := m.From(), m.To()
	role, file := p.occupantRole(from), 'a'+byte(from.File())
	if role == Pawn {
		if p.IsCapture(m) {
			text = append(text, file)
		}
		return text
	}
	text = append(text, roleLetters[role])
	rivals := pieceAttacks(role, to, p.Occupied()) & p.Pieces(p.turn, role) &^ from.Bit()
	rivals = p.safeOrigins(rivals, to, to.Bit())
	switch {
	case rivals == 0:
		return text
	case rivals&(fileA<<from.File()) == 0:
		return append(text, file)
	case rivals&rays[from].rank == 0:
		return append(text, '1'+byte(from.Rank()))
	}
	return from.appendName(text)
}
