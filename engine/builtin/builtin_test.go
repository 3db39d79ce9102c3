package builtin

import (
	"testing"

	"github.com/chessmill/chessmill/board"
)

func TestTheNetworkIsSmallAndKnowsChess(t *testing.T) {
	if len(weights) > 2_000_000 {
		t.Errorf("it has %d bytes", len(weights))
	}
	for fen, want := range map[string][2]int{
		board.StartFEN: {0, 80},
		"rnb1kbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR b KQkq - 0 1": {-3000, -500},
		"8/5k2/8/8/8/2K5/1PP5/8 w - - 0 1":                         {150, 3000},
	} {
		position, err := board.ParseFEN(fen)
		if got := Evaluation().Evaluate(&position); err != nil || got < want[0] || got > want[1] {
			t.Errorf("%s scores %d (%v), want %v", fen, got, err, want)
		}
	}
}
