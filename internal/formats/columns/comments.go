package columns

import (
	"strings"

	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/pgn"
)

// commentScores lets the games of the first rows decide how the scores in comments
// are read in the whole table. opts are as the user gave them.
func (in inference) commentScores(opts formats.Options) *pgn.Scores {
	var head []byte
	for _, row := range in.Rows {
		var fen, moves string
		for i, text := range row[:min(len(row), len(in.columns))] {
			switch in.columns[i].role {
			case fenRole:
				fen = text
			case pgnRole, movesRole:
				moves += text + " "
			}
		}
		if len(head) >= pgn.HeadSize || !strings.ContainsAny(moves, "{%;") {
			continue
		}
		if !pgnShape.MatchString(moves) {
			head = append(head, "[FEN \""+fen+"\"]\n"...)
		}
		head = append(head, moves+"\n\n"...)
	}
	return opts.CommentScores(func() []byte { return head })
}
