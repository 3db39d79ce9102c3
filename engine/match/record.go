package match

import (
	"fmt"
	"strconv"

	"github.com/chessmill/chessmill/engine/internal/ending"
	"github.com/chessmill/chessmill/pgn"
)

// record returns the finished game as PGN. It has no date, so that the same
// games are the same bytes.
func (g *game) record(event string) *pgn.Game {
	record := &pgn.Game{Start: g.start, Moves: g.moves, Evals: g.evals[1:], Result: g.result}
	tag := func(name, value string) { record.Tags = append(record.Tags, pgn.Tag{Name: name, Value: value}) }
	tag("Event", event)
	tag("Site", "?")
	tag("Date", "????.??.??")
	tag("Round", strconv.Itoa(g.number+1))
	tag("White", g.names[0])
	tag("Black", g.names[1])
	tag("Result", g.result.String())
	if white, black := g.limits[0].timeControl(), g.limits[1].timeControl(); white != black {
		tag("WhiteTimeControl", white)
		tag("BlackTimeControl", black)
		record.Clocks = g.seconds
	} else if white != untimed {
		tag("TimeControl", white)
		record.Clocks = g.seconds
	}
	tag("Termination", termination(g.ending))
	tag("TerminationDetails", string(g.ending))
	return record
}

const untimed = "-"

func (l Limits) timeControl() string {
	if l.Clock == 0 {
		return untimed
	}
	return fmt.Sprintf("%g+%g", l.Clock.Seconds(), l.Increment.Seconds())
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
