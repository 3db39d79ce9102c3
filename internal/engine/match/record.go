package match

import (
	"fmt"
	"strconv"

	"github.com/chessmill/chessmill/internal/engine/ending"
	"github.com/chessmill/chessmill/pgn"
)

// record returns the finished game as PGN. It has no date, so that the same
// games are the same bytes.
func (g *game) record(event string, l Limits) *pgn.Game {
	record := &pgn.Game{Start: g.start, Moves: g.moves, Evals: g.evals, Result: g.result}
	tag := func(name, value string) { record.Tags = append(record.Tags, pgn.Tag{Name: name, Value: value}) }
	tag("Event", event)
	tag("Site", "?")
	tag("Date", "????.??.??")
	tag("Round", strconv.Itoa(g.number+1))
	tag("White", g.names[0])
	tag("Black", g.names[1])
	tag("Result", g.result.String())
	if l.Clock > 0 {
		tag("TimeControl", fmt.Sprintf("%g+%g", l.Clock.Seconds(), l.Increment.Seconds()))
		record.Clocks = g.seconds
	}
	tag("Termination", termination(g.ending))
	tag("TerminationDetails", string(g.ending))
	return record
}

// termination returns the nearest of the values that PGN has for the tag of that name.
func termination(e ending.Reason) string {
	switch e {
	case Adjudication, TimeForfeit:
		return string(e)
	case Fault:
		return "rules infraction"
	}
	return "normal"
}
