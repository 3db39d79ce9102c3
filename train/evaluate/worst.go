package evaluate

import (
	"cmp"
	"math"
	"slices"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/train/internal/rows"
)

// A Miss is a position that a network scores far from its target. All scores are White's.
type Miss struct {
	FEN    string  `json:"fen"`
	Score  float64 `json:"score"`
	Target float64 `json:"target"`
	Eval   string  `json:"eval,omitempty"` // in pawns, or as "#3"

	GameID int64  `json:"game_id"`
	White  string `json:"white,omitempty"`
	Black  string `json:"black,omitempty"`
	Result string `json:"result"`
	File   string `json:"file"`
	Line   int64  `json:"line"`
}

func (m Miss) size() float64 { return math.Abs(m.Score - m.Target) }

// noteMiss keeps a row if it is among the worst so far. One lost game would fill
// the list with its neighbouring positions, so a game gets one place.
func (e *evaluator) noteMiss(b *dataset.Batch, i int, score, target float64) error {
	miss := Miss{Score: score, Target: target, GameID: b.GameID[i]}
	if e.options.Worst == 0 || len(e.Worst) == e.options.Worst && miss.size() <= e.Worst[len(e.Worst)-1].size() {
		return nil
	}
	same := slices.IndexFunc(e.Worst, func(m Miss) bool { return m.GameID == miss.GameID })
	if same >= 0 && miss.size() <= e.Worst[same].size() {
		return nil
	}
	game, err := e.game(miss.GameID)
	if err != nil {
		return err
	}
	// Such a result says nothing of the position, and would take every place.
	if byResult := rows.HasValue(b, i) && (!rows.HasEval(b, i) || e.options.EvalWeight < 1); byResult && game.DecidedByClock() && (e.targets.Played(b, i) || !rows.HasEval(b, i)) {
		return nil
	}
	if same >= 0 {
		e.Worst = slices.Delete(e.Worst, same, same+1)
	}
	miss.White, miss.Black, miss.Result = game.Tag("White"), game.Tag("Black"), game.Result.String()
	miss.File, miss.Line = game.File, game.Line

	position, err := rows.Position(e.rows.Data, b, i)
	if err != nil {
		return err
	}
	view := board.White
	if position.Turn() == board.Black {
		view, miss.Score, miss.Target = board.Black, 1-score, 1-target
	}
	miss.FEN = position.FEN()
	if rows.HasEval(b, i) {
		miss.Eval = b.Eval[i].For(view).String()
	}
	place, _ := slices.BinarySearchFunc(e.Worst, miss, func(a, b Miss) int { return cmp.Compare(b.size(), a.size()) })
	e.Worst = slices.Insert(e.Worst, place, miss)
	e.Worst = e.Worst[:min(len(e.Worst), e.options.Worst)]
	return nil
}

func (e *evaluator) game(id int64) (game *dataset.Game, err error) {
	if game = e.games[id]; game == nil {
		game, err = e.rows.Data.Game(id)
		e.games[id] = game
	}
	return game, err
}
