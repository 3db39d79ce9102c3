package loop

import (
	"cmp"
	"math"
)

// A lesson is what a generation does. It depends on the generation's number alone,
// and not on the clock, so that a run is the same on any machine of a kind.
type lesson struct {
	games, nodes int // of self-play, with a soft limit
	window       int // the latest generations, whose rows are trained on
	matchGames   int
	rate         float64
}

const (
	// lambda is that of TD(λ). At these few nodes, what happens next says more than the search does.
	lambda = 0.65
	// passes is how often a generation trains on each row of its window, or more often if they are few.
	passes = 3
)

// initAhead is how far along the schedule a run begins if it is given a trained network.
const initAhead = 20

func (o *SelfplayOptions) lesson(n int) lesson {
	age := float64(n - 1)
	if o.Init != "" {
		age += initAhead
	}
	l := lesson{
		games:  cmp.Or(o.Games, int(min(400*math.Pow(1.06, age), 200_000))),
		nodes:  cmp.Or(o.Nodes, int(min(50*math.Pow(1.025, age), 5000))),
		window: min(2+int(age)/4, 16),
		rate:   max(0.002*math.Pow(0.96, age), 0.0005),
	}
	l.matchGames = 2 * max(l.games/16, 5)
	return l
}

// width returns the hidden units that so many rows can fill: 40 rows for the square of their number.
func width(rows int64) int {
	units := 64
	for units < 1024 && rows >= int64(40*2*units*2*units) {
		units *= 2
	}
	return units
}
