package pgn

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/pgn/pgntext"
)

// checkUsualCommands compares the fast paths for a comment with the general reader.
func checkUsualCommands(t *testing.T, comment []byte) {
	var fast, plain commentReader
	fast.read(&Game{Moves: make([]board.Move, 1)}, comment, []pgntext.Comment{{Words: 1, End: int32(len(comment))}})
	plain.game, plain.comment = &Game{Moves: make([]board.Move, 1)}, comment
	plain.readAnything(comment)
	if !slices.Equal(fast.game.Clocks, plain.game.Clocks) || !reflect.DeepEqual(fast.series[evalCommand], plain.series[evalCommand]) {
		t.Fatalf("{%s}: got %v and %+v, want %v and %+v", comment, fast.game.Clocks, fast.series[evalCommand], plain.game.Clocks, plain.series[evalCommand])
	}
}

func TestLichessCommentsAgreeWithTheGeneralReader(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		h, m, s := random.IntN(11), random.IntN(100), random.IntN(100)
		eval := []string{"", "", fmt.Sprintf(" [%%eval %.2f]", 9*random.NormFloat64()), fmt.Sprintf(" [%%eval #%d]", m-50)}[random.IntN(4)]
		comment := fmt.Appendf(nil, "%s [%%clk %d:%02d:%02d] ", eval, h, m, s)
		if seconds, ok := pgntext.Clock(comment); ok != (eval == "" && h < 10) || ok && seconds != 3600*h+60*m+s {
			t.Fatalf("{%s}: got %d, %v", comment, seconds, ok)
		}
		checkUsualCommands(t, comment)
		const typos = "019:;?/.,- ]\xb0"
		comment[random.IntN(len(comment))] = typos[random.IntN(len(typos))]
		checkUsualCommands(t, comment)
	}
}
