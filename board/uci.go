package board

// ParseUCI reads a legal move such as "e2e4" or "a7a8q". Castling is "e1g1" in
// standard chess; the king taking its rook is accepted in any game.
func (p *Position) ParseUCI(text string) (Move, error) {
	if len(text) != 4 && len(text) != 5 {
		return NoMove, ErrNotAMove
	}
	from, fromOK := ParseSquare(text[:2])
	to, toOK := ParseSquare(text[2:4])
	promotion := NoRole
	if len(text) == 5 {
		promotion = roleOfLetter[text[4]]
	}
	if !fromOK || !toOK || len(text) == 5 && promotion == NoRole {
		return NoMove, ErrNotAMove
	}
	return orIllegal(p.FindMove(from, to, promotion))
}

// UCITarget returns the second square of the move's UCI notation. It differs
// from To only for castling in standard chess.
func (m Move) UCITarget(chess960 bool) Square {
	if m.IsCastling() && !chess960 {
		king, _ := m.castlingTargets()
		return king
	}
	return m.To()
}

// UCI returns the move in UCI notation, and "0000" for NoMove. Castling is
// "e1g1", or the king taking its rook if chess960 is set.
func (m Move) UCI(chess960 bool) string {
	var buffer [5]byte
	return string(m.AppendUCI(buffer[:0], chess960))
}

// AppendUCI appends what UCI returns.
func (m Move) AppendUCI(text []byte, chess960 bool) []byte {
	if m == NoMove {
		return append(text, "0000"...)
	}
	text = m.UCITarget(chess960).appendName(m.From().appendName(text))
	if role := m.Promotion(); role != NoRole {
		text = append(text, pieceLetters[PieceOf(Black, role)])
	}
	return text
}
