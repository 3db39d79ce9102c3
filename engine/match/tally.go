package match

import (
	"errors"

	"github.com/chessmill/chessmill/dataset/splithash"
)

// maxRepeatsInARow is how many rounds in a row may be repeats, once the whole
// list of openings has been used, before the event ends for want of new games.
const maxRepeatsInARow = 10

// errOver ends the games early: the SPRT has decided, or no new game is to be had.
var errOver = errors.New("the event is over")

func unlessOver(err error) error {
	if errors.Is(err, errOver) {
		return nil
	}
	return err
}

// A tally sums up games in the order of their numbers, and leaves out the repeats,
// which are neither evidence nor new data. A round is the games of one opening: a
// pair in a match. It is a repeat if any of its games has been played before.
type tally struct {
	Summary
	event *event
	lines map[uint64]bool // the games so far, by their moves and colours

	// Of the current round:
	held            []*game
	known, repeated bool // known: its opening came before; repeated: one of its games did

	repeatsInARow int
}

func (e *event) newTally() *tally {
	t := &tally{Summary: newSummary(e.players[0].Name, e.players[len(e.players)-1].Name), event: e, lines: map[uint64]bool{}}
	t.Out, t.Dataset = e.Out.Path, e.Dataset
	return t
}

// count takes the next game, and calls counted with each that is now in the
// summary. A game from a known opening waits for the end of its round.
func (t *tally) count(g *game, counted func(*game) error) error {
	e, start := t.event, g.opening().Position()
	round, place := g.number/len(e.players), g.number%len(e.players)
	if place == 0 {
		t.known = t.seen[start.Hash()]
		t.repeated = t.known && e.repeatable
	}
	if !e.repeatable {
		line := splithash.Line(&start, g.moves[g.openingPlies:]) + uint64(place)
		t.repeated, t.lines[line] = t.repeated || t.lines[line], true
	}
	t.held = append(t.held, g)
	if t.known && place < len(e.players)-1 {
		return nil
	}
	games := t.held
	t.held = t.held[:0]
	if t.repeated {
		t.Repeats += len(games)
		t.repeatsInARow++
		t.OutOfOpenings = t.repeatsInARow >= maxRepeatsInARow && round >= e.Openings.listed()
		return nil
	}
	t.repeatsInARow = 0
	for _, g := range games {
		t.add(g.outcome(e.firstPlayerColor(g)))
		if err := counted(g); err != nil {
			return err
		}
	}
	return nil
}

func (t *tally) over() bool {
	test := t.event.SPRT
	return t.OutOfOpenings || test != nil && t.Games%2 == 0 && test.Verdict(t.Pairs) != ""
}

// distinct returns the games that count, and leaves their summary in sum.
func (e *event) distinct(all games, sum *Summary) games {
	return func(visit func(*game) error) error {
		t := e.newTally()
		err := all(func(g *game) error {
			if t.OutOfOpenings { // on a cluster, later tasks play on without knowing this
				return errOver
			}
			return t.count(g, visit)
		})
		*sum = t.Summary
		return unlessOver(err)
	}
}
