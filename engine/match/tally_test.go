package match

import (
	"context"
	"reflect"
	"slices"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/search"
	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

func twoOpenings(t *testing.T) Variety {
	return Variety{List: []Opening{opening(t, board.StartFEN, "e2e4"), opening(t, board.StartFEN, "d2d4")}}
}

func TestRepeatsAreNoEvidence(t *testing.T) {
	a, b := searchWith("A", search.PieceSquare), searchWith("B", search.Material)
	once := quick(t, 4, 1)
	once.Openings, once.Limits = twoOpenings(t), Limits{Depth: 1}
	want, err := Run(t.Context(), a, b, once)
	fixture.Check(t, err)

	unsure := b // its repeats are found only by playing them
	unsure.Engine.Options = append(slices.Clone(b.Engine.Options), uci.Option{Name: "Threads", Value: "1"})
	for _, second := range []Player{b, unsure} {
		for _, stop := range []int64{0, 3, 5, 8} {
			o := quick(t, 0, 3)
			o.Openings, o.Limits, o.Out.Force = once.Openings, once.Limits, false
			o.SPRT = &SPRT{Elo1: 5, Alpha: 0.05, Beta: 0.05}
			ctx, cancel := context.WithCancel(t.Context())
			o.Progress = func(_ string, done, _ int64) {
				if done == stop {
					cancel()
				}
			}
			got, err := Run(ctx, a, second, o)
			if cancel(); err != nil {
				got, err = Run(t.Context(), a, second, o)
			}
			want.Out, want.Repeats, want.OutOfOpenings = o.Out.Path, 2*maxRepeatsInARow, true
			if err != nil || !reflect.DeepEqual(got, want) || stage.Digest(o.Out.Path) != stage.Digest(once.Out.Path) {
				t.Errorf("interrupted after %d games: %+v, %v; want %+v", stop, got, err, want)
			}
		}
	}
}

func TestSureRepeatsAreNotPlayed(t *testing.T) {
	o := quick(t, 100, 1)
	o.Openings, o.Limits = twoOpenings(t), Limits{Depth: 1}
	e, err := newEvent(t.Context(), kindSelfplay, []Player{searchWith("A", search.Material)}, &o)
	fixture.Check(t, err)
	defer e.close()
	fixture.Check(t, e.startOpenings(0))
	s := e.newTally()
	err = e.playOn(t.Context(), e.newSchedule(), s, ignore)
	if searches := e.pools[0].Stats().Searches; err != nil || s.Games != 2 || searches != int64(s.Positions) {
		t.Errorf("%d searches for %+v, %v", searches, s.Summary, err)
	}
}

func TestAPairCountsOnlyIfBothGamesAreNew(t *testing.T) {
	e := &event{Options: &Options{}, players: make([]Player, 2)}
	tally := e.newTally()
	var counted []int
	for n, move := range []string{"e2e4", "e2e4", "d2d4", "c2c4", "e2e4", "g1f3", "b2b3", "c2c4", "a2a3", "d2d4"} {
		g := newGame(n, opening(t, board.StartFEN, move))
		g.openingPlies, g.result = 0, board.Draw
		fixture.Check(t, tally.count(g, func(g *game) error {
			counted = append(counted, g.number)
			return nil
		}))
	}
	if !slices.Equal(counted, []int{0, 1, 2, 3, 8, 9}) || tally.Pairs[2] != 3 || tally.Repeats != 4 {
		t.Errorf("counted %v: %+v", counted, tally.Summary)
	}
}

func TestEventsShareNoOpenings(t *testing.T) {
	a, b := searchWith("A", search.PieceSquare), searchWith("B", search.Material)
	for _, margin := range []int{0, 300} {
		o := intoDataset(t, quick(t, 4, 2))
		o.Limits, o.Openings.Margin, o.FreshOpenings = Limits{Depth: 1}, margin, true
		plain := o
		plain.Dataset = ""
		seen := map[uint64]bool{}
		expectNew := func(s Summary, err error) {
			t.Helper()
			fixture.Check(t, err)
			for hash := range s.seen {
				if seen[hash] {
					t.Errorf("margin %d: an opening came before", margin)
				}
				seen[hash] = true
			}
		}
		expectNew(Run(t.Context(), a, b, plain))
		expectNew(Selfplay(t.Context(), b, plain))
		expectNew(Selfplay(t.Context(), a, o))
		expectNew(Selfplay(t.Context(), a, o))
		if len(seen) != 14 {
			t.Errorf("margin %d: %d openings", margin, len(seen))
		}
	}
}

func TestARoundResumesThoughItsDatasetHasGrown(t *testing.T) {
	a := searchWith("A", search.PieceSquare)
	whole, cut := quick(t, 300, 1), intoDataset(t, quick(t, 300, 1))
	whole.Limits, cut.Limits, cut.FreshOpenings = Limits{Depth: 1}, Limits{Depth: 1}, true
	whole.Openings.Margin, cut.Openings.Margin = 300, 300
	_, err := Selfplay(t.Context(), a, whole)
	fixture.Check(t, err)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cut.Standing = func(*Summary) { cancel() }
	if _, err := Selfplay(ctx, a, cut); err == nil {
		t.Fatal("the games were not interrupted")
	}
	other := cut
	other.Games, other.Out.Path, other.Openings.Seed = 1, "", 99
	for _, o := range []Options{other, cut} {
		_, err := Selfplay(t.Context(), a, o)
		fixture.Check(t, err)
	}
	if stage.Digest(cut.Out.Path) != stage.Digest(whole.Out.Path) {
		t.Error("other games than without a break")
	}
}
