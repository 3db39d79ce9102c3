package collections

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
)

// Tournaments writes a line for each run of games of one tournament in .lpgn
// input, with its number of games, and then the total. With asList it writes
// lines that ReadList takes instead. It returns the number of runs.
func Tournaments(ctx context.Context, w io.Writer, in Input, asList bool) (tournaments int64, err error) {
	in.Threads = 1 // a run can span chunks
	texts, err := in.open(ctx, wantLines)
	if err != nil {
		return 0, err
	}
	defer texts.close()
	t := tally{asList: asList}
	_, err = texts.mapLines(ctx, w, func(c *chunk) {
		for line := range eachLine(c.text) {
			c.out = t.add(c.out, line)
		}
	})
	if err != nil {
		return 0, err
	}
	last := t.endRun(nil)
	if !asList {
		last = fmt.Appendf(last, "%d total %s\n", t.total, gamesWord(t.total))
	}
	return t.runs, writeTo(w, last)
}

// A tally counts the current run of lines.
type tally struct {
	asList      bool
	runs, total int64

	games int64
	first []byte // the run's first line
	name  []byte // its start, up to the separator
	years []string
}

// add counts a line, and appends the report of a run that this ends.
func (t *tally) add(dst, line []byte) []byte {
	name, rest, isGame := bytes.Cut(line, []byte(separator))
	if !isGame {
		return t.endRun(dst)
	}
	if t.games == 0 || !bytes.Equal(name, t.name) {
		dst = t.endRun(dst)
		t.first = append(t.first[:0], line...)
		t.name = t.first[:len(name)]
	}
	t.games++
	if year := rest[:min(len(rest), 4)]; t.asList && !slices.Contains(t.years, string(year)) {
		t.years = append(t.years, string(year))
	}
	return dst
}

func (t *tally) endRun(dst []byte) []byte {
	if t.games == 0 {
		return dst
	}
	if t.asList {
		slices.Sort(t.years)
		for _, year := range t.years {
			dst = fmt.Appendln(dst, tournament{[]byte(year), tagValue(t.first, "Event"), tagValue(t.first, "Site")})
		}
	} else {
		dst = fmt.Appendf(dst, "%s (%d %s)\n", t.name, t.games, gamesWord(t.games))
	}
	t.runs++
	t.total += t.games
	t.games, t.years = 0, t.years[:0]
	return dst
}

// tagValue returns the value of Event or Site on a line.
func tagValue(line []byte, want string) []byte {
	header, _, _ := bytes.Cut(line, []byte(movesTag))
	for part := range bytes.SplitSeq(header, []byte(headerTag)) {
		if name, value := splitTag(part); name == want {
			return value
		}
	}
	return nil
}

func gamesWord(n int64) string {
	if n == 1 {
		return "game"
	}
	return "games"
}
