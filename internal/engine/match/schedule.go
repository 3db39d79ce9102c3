package match

import "io"

// A schedule hands out the games to play: each opening once for each player.
type schedule struct {
	next, end, players int
	drawer             *drawer
	drawn              []Opening // that come next, if they are known already
	latest             *game
}

func (e *event) newSchedule() *schedule {
	return &schedule{end: e.mostGames(), players: len(e.players), drawer: e.Openings.newDrawer()}
}

// skip passes over a game that an earlier attempt played, without any search.
func (s *schedule) skip(g *game) error {
	s.next, s.latest = g.number+1, g
	if s.drawer.independent() {
		return nil
	}
	s.drawer.seen[g.openingHash()] = true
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
	case len(s.drawn) > 0:
		g, s.drawn = newGame(s.next, s.drawn[0]), s.drawn[1:]
	case s.next%s.players > 0:
		g = newGame(s.next, s.latest.opening())
		g.random = s.latest.random
	default:
		g = newGame(s.next, s.drawer.draw(s.next/s.players))
		g.random, err = s.drawer.state.MarshalBinary()
		s.latest = newGame(s.next, g.opening()) // a copy, as g is played meanwhile
		s.latest.random = g.random
	}
	s.next++
	return g, err
}
