package columns

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/pgn"
)

const outer, inner = "\x1f", "\x1e" // Separator(1) and Separator(2)

func isList(text string) bool { return strings.Contains(text, outer) || strings.Contains(text, inner) }

// items takes a container's list, or one that is written out: "31 28", "[31, None]", "31;28".
func items(list string) []string {
	if isList(list) {
		return strings.Split(list, outer)
	}
	return strings.FieldsFunc(list, func(c rune) bool { return strings.ContainsRune(" \t\r\n,;|[]()'\"", c) })
}

// item returns the i-th item of a container's list or, if that is a list, its first item.
func item(list string, i int) string {
	for range i {
		_, list, _ = strings.Cut(list, outer)
	}
	list, _, _ = strings.Cut(list, outer)
	list, _, _ = strings.Cut(list, inner)
	return list
}

// takeDeepest reduces a position's list of searches to the first line of the deepest. More
// nodes break a tie.
func (d *Decoder) takeDeepest() {
	depths, nodes := d.text(depthRole), d.text(nodesRole)
	number := func(list string, i int) float64 { n, _ := parseNumber(item(list, i)); return n }
	best := 0
	for i := 1; i <= strings.Count(depths, outer); i++ {
		if cmp.Or(cmp.Compare(number(depths, i), number(depths, best)), cmp.Compare(number(nodes, i), number(nodes, best))) > 0 {
			best = i
		}
	}
	for i, c := range d.cells {
		if c.searched {
			d.cells[i].text = item(c.text, best)
		}
	}
	d.cells = slices.DeleteFunc(d.cells, func(c cell) bool { return c.searched && isMissing(c.text) })
}

// addLists reads the lists that have a score or a clock for each move. It returns the score of
// the start position, if the list has one.
func (d *Decoder) addLists(game *pgn.Game) (first board.Score, fault *pgn.Fault) {
	if len(game.Clocks) == 0 {
		game.Clocks, fault = perMove(game.Clocks, len(game.Moves), items(d.text(clocksRole)), pgn.NoClock, func(_ int, word string) (float32, bool) {
			seconds, ok := parseClock(word)
			return seconds / d.clockUnit, ok
		})
	}
	if len(game.Evals) > 0 || fault != nil {
		return board.NoScore, fault
	}
	words := d.scoreWords()
	if len(words) > 0 && !d.lichess {
		d.game.lists++
		if n := len(game.Moves); len(words) == n+1 {
			d.game.longLists++
		} else if n > 4 && (len(words) == n/2 || len(words) == (n+1)/2) {
			d.game.halfLists++
		}
	}
	skip := 1 // positions before the first one that has a score
	if d.shown&listsFromStart != 0 {
		skip = 0
	} else if len(words) > len(game.Moves) && !d.lichess {
		return board.NoScore, faultf(pgn.Unreadable, "the game has %d half-moves, but a list of %d scores", len(game.Moves), len(words))
	}
	fractions, large := 0, 0
	game.Evals, fault = perMove(game.Evals, len(game.Moves)+1-skip, words, board.NoScore, func(i int, word string) (board.Score, bool) {
		s, ok := parseScore(word)
		if s.value != math.Round(s.value) {
			fractions++
		} else if d.opts.ScoreUnit == formats.Centipawns {
			s.findMate()
		}
		if s.value > formats.MostPawns {
			large++
		}
		return d.forWhite(s, game.Start.Turn()^board.Color((i+skip)&1), false), ok
	})
	switch {
	case fractions > large && d.given.ScoreUnit == "":
		return board.NoScore, faultf(contradiction, "%v", formats.ErrPawns)
	case skip == 1 || len(game.Evals) == 0:
		return board.NoScore, fault
	}
	first = game.Evals[0]
	game.Evals = slices.Delete(game.Evals, 0, 1)
	return first, fault
}

// scoreWords joins a game's list of scores with its list of mates, or of the scores' types.
func (d *Decoder) scoreWords() []string {
	words, mates := items(d.text(evalsRole)), items(d.text(matesRole))
	words = append(words, make([]string, max(len(mates)-len(words), 0))...)
	for i, moves := range mates {
		if n, _ := parseNumber(moves); n != 0 {
			words[i] = "#" + moves
		}
	}
	for i, kind := range items(d.text(isMateRole)) {
		if kind == "mate" && i < len(words) {
			words[i] = "#" + words[i]
		}
	}
	return words
}

// perMove fills values, which is empty, with n of them, unless the list has none. Lichess's
// lists may be one short or one over.
func perMove[T any](values []T, n int, words []string, none T, parse func(int, string) (T, bool)) ([]T, *pgn.Fault) {
	switch {
	case all(words, isMissing):
		return values, nil
	case len(words) > n+1:
		return nil, faultf(pgn.Unreadable, "the game has %d half-moves, but a list of %d scores or clocks", n, len(words))
	}
	for i := range n {
		value, ok := none, true
		if i < len(words) && !isMissing(words[i]) {
			value, ok = parse(i, words[i])
		}
		if !ok {
			return nil, faultf(pgn.Unreadable, "%.30q is neither a score nor a clock", words[i])
		}
		values = append(values, value)
	}
	return values, nil
}

// parseClock takes seconds, or minutes and hours too: "0:02:59.9".
func parseClock(text string) (seconds float32, ok bool) {
	for part := range strings.SplitSeq(text, ":") {
		n, ok := parseNumber(part)
		if !ok || n < 0 {
			return 0, false
		}
		seconds = 60*seconds + float32(n)
	}
	return seconds, true
}
