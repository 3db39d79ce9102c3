package match

import "io"

// A schedule hands out the games to play: each opening once for each player.
type schedule struct {
	next, end, players int
	repeatable         bool
	given              []Opening // the next openings, if another task has drawn them

	drawer  *drawer
	drawn   int // how many openings were drawn; latest is the last
	latest  Opening
	again   bool     // latest has been drawn before
	skipped []uint64 // the openings' positions since the last whole block
}

func (e *event) newSchedule() *schedule {
	return &schedule{end: e.maxGames(), players: len(e.players), repeatable: e.repeatable, drawer: e.Openings.newDrawer()}
}

// skip passes over a game that an earlier attempt played. Afterwards only the openings since the last
// complete block have to be drawn again.
func (s *schedule) skip(g *game) error {
	s.next = g.number + 1
	if s.drawer.independent() {
		return nil
	}
	s.skipped = append(s.skipped, g.openingHash())
	if g.random == nil {
		return nil
	}
	for _, hash := range s.skipped {
		s.drawer.seen[hash] = true
	}
	s.drawn, s.skipped = s.next/s.players, s.skipped[:0]
	return s.drawer.state.UnmarshalBinary(g.random)
}

// nextGame returns io.EOF after the last. It leaves an independent opening for
// the game's worker to draw.
func (s *schedule) nextGame() (g *game, err error) {
	switch {
	case s.next >= s.end:
		return nil, io.EOF
	case s.drawer.independent():
		g = &game{number: s.next}
	case len(s.given) > 0:
		g, s.given = newGame(s.next, s.given[0]), s.given[1:]
	default:
		for ; s.drawn <= s.next/s.players; s.drawn++ {
			before := len(s.drawer.seen)
			s.latest = s.drawer.draw(s.drawn)
			s.again = len(s.drawer.seen) == before
		}
		g = newGame(s.next, s.latest)
		g.repeat = s.again && s.repeatable
		if (s.next+1)%(s.players*s.drawer.block) == 0 {
			g.random, err = s.drawer.state.MarshalBinary()
		}
	}
	s.next++
	return g, err
}
