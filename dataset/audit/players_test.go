package audit_test

import (
	"fmt"
	"testing"

	"github.com/chessmill/chessmill/dataset/audit"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/internal/dev/fixture"
)

func TestShareOfTestPlayersSeenInTraining(t *testing.T) {
	games := fixture.Games(t, 0, 4)
	for i, tags := range [][3]string{{"Ann", "Bob", "2019"}, {"Cy", "?", "2019"}, {"ann", "Dee", "2020"}, {"?", "Eve", "2020"}} {
		games[i].SetTag("White", tags[0])
		games[i].SetTag("Black", tags[1])
		games[i].SetTag("Date", fmt.Sprint(tags[2], ".01.01"))
	}
	r := run(t, fixture.Dataset(t, games, func(o *build.Options) { o.Val, o.TestSince = 0, "2020" }))
	wantFinding(t, r, "players", audit.OK, "33.3% of the 3 players")
}
