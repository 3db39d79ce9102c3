package loop

import (
	"slices"
	"testing"
)

func TestRatingsFollowThePromotions(t *testing.T) {
	h := History{Generations: []Generation{
		{Number: 1, Against: 0, Match: Match{100, 100, 70, 130}, Promoted: true},
		{Number: 2, Against: 1, Match: Match{100, -10, -50, 30}},
		{Number: 3, Against: 1, Match: Match{100, 20, -20, 60}, Promoted: true},
	}}
	if got := h.Ratings(); !slices.Equal(got, []Rating{{0, 0}, {100, 30}, {90, 50}, {120, 50}}) || h.Best() != 3 {
		t.Errorf("got %v, with %d the best", got, h.Best())
	}
}

// Rows are deleted by the next generation's window, so no later window may reach further back.
func TestTheScheduleOnlyGrows(t *testing.T) {
	for _, o := range []SelfplayOptions{{}, {Recipe: Recipe{Init: "builtin"}}} {
		for n := 1; n < 1000; n++ {
			now, next := o.lesson(n), o.lesson(n+1)
			if next.games < now.games || next.nodes < now.nodes || next.window > now.window+1 || 5*now.matchGames >= now.games {
				t.Fatalf("generation %d has %+v, and the next %+v", n, now, next)
			}
		}
	}
}
