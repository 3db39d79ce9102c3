package pgn

import (
	"fmt"

	"github.com/corentings/chess/v2"

	"github.com/chessmill/chessmill/board"
)

// FromChess converts a game of github.com/corentings/chess: its tags, its main
// line, its result, and the scores and clocks in its comments.
func FromChess(game *chess.Game) (*Game, error) {
	// Only the text of such a game lists its tags, and that leaves out the start
	// position of a game that was not read from PGN.
	text := game.String()
	if fen := game.GetRootMove().Position().String(); fen != board.StartFEN && game.GetTagPair("FEN") == "" {
		text = fmt.Sprintf("[SetUp \"1\"]\n[FEN \"%s\"]\n%s", fen, text)
	} else if text[0] != '[' {
		text = fmt.Sprintf("[Result \"%s\"]\n%s", game.Outcome(), text)
	}
	var p Parser
	for g, fault := range p.Games([]byte(text), 1, 0, false) {
		if fault != nil {
			return nil, fmt.Errorf("pgn: converting a game: %s", fault.Detail)
		}
		g.Line = 0
		return g.Clone(), nil
	}
	return nil, fmt.Errorf("pgn: converting a game: cannot read %.40q", text)
}
