package pgn_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/pgn"
)

func TestOnlyPlayedGamesHaveAResultToLearnFrom(t *testing.T) {
	read := func(text string) *pgn.Game {
		for g, err := range pgn.Games(strings.NewReader(text)) {
			if err != nil {
				t.Fatal(err)
			}
			return g.Clone()
		}
		t.Fatalf("no game in %q", text)
		return nil
	}
	for _, c := range []struct {
		termination, comments string
		played                bool
	}{
		{"Abandoned", "", false},
		{"Rules infraction", "", false},
		{"unterminated", "", false},
		{"illegal move", "", false},
		{"stalled connection", "", false},
		{"anna won - game abandoned", "", false},
		{"Time forfeit", "{ [%clk 0:01:00] } { Black left the game. }", false},
		{"", "{+0.31/14 0.5s, Black makes an\r\nillegal move: a1a1}", false},
		{"", "{Black disconnects}", false},
		{"normal", "{+0.31/14 0.5s, Black's connection stalls}", false},
		{"", "{Arena Adjudication. Illegal move!}", false},

		{"", "", true},
		{"Normal", "{ [%clk 0:01:00] } { Black resigns. }", true},
		{"Time forfeit", "{ White wins on time. }", true},
		{"adjudication", "{+9.31/14 0.5s, White wins by adjudication}", true},
		{"CrashTest_abandon won on time", "", true},
		{"", "{Arena Adjudication}", true},
		{"", "{Black abandons the defence, and the attack crashes through.}", true},
		{"", "{Black left the game for a coffee.} 2. Nf3", true},
	} {
		g := read(fmt.Sprintf("[Result \"1-0\"]\n[Termination %q]\n\n1. e4 e5 %s 1-0\n", c.termination, c.comments))
		for _, g := range []*pgn.Game{g, read(g.String())} {
			if g.Result != board.WhiteWins || (g.PlayedResult() == g.Result) != c.played {
				t.Errorf("%+v: result %v, played %v", c, g.Result, g.PlayedResult())
			}
		}
	}
}
