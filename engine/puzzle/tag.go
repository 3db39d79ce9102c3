package puzzle

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/pgn"
)

// A Tagger works out the Themes of a CSV of puzzles afresh. It keeps the themes
// that it has no rule for, and the other columns.
type Tagger struct {
	Name string // of the input, for messages
	// Rater, if set, is a network with a move head that fills the empty cells of Rating.
	Rater *model.Network
	// Each gets every sound puzzle.
	Each func(*Puzzle)
	// Fault is told of a row that is no puzzle. It is written as it stands.
	Fault func(*pgn.Fault) error
}

// Tagged counts the rows of a file.
type Tagged struct {
	Puzzles int64            `json:"puzzles"`
	Faulty  int64            `json:"faulty"`
	Themes  map[string]int64 `json:"themes"`
}

// Tag copies r to w, as CSV with commas and a header.
func (t Tagger) Tag(ctx context.Context, r io.Reader, w io.Writer) (Tagged, error) {
	counts := Tagged{Themes: map[string]int64{}}
	in, err := openTable(r)
	if err != nil {
		return counts, fmt.Errorf("%s: %w", t.Name, err)
	}
	if t.Rater != nil && in.rating < 0 {
		in.header, in.rating = append(in.header, "Rating"), len(in.header)
	}
	out := csv.NewWriter(w)
	for err = out.Write(in.header); err == nil; err = ctx.Err() {
		row, line, err := in.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return counts, fmt.Errorf("%s: %w", t.Name, err)
		}
		if p, fault := in.parse(row); fault != nil {
			counts.Faulty++
			err = t.Fault(&pgn.Fault{File: t.Name, Line: line, Reason: pgn.Unreadable, Detail: fault.Error()})
		} else {
			counts.Puzzles++
			for _, name := range p.Themes {
				counts.Themes[name]++
			}
			row[in.themes] = strings.Join(p.Themes, " ")
			if t.Rater != nil && strings.TrimSpace(row[in.rating]) == "" {
				p.Rating = p.Rate(t.Rater)
				row[in.rating] = strconv.Itoa(p.Rating)
			}
			t.Each(p)
		}
		if err := cmp.Or(err, out.Write(row)); err != nil {
			return counts, err
		}
	}
	if counts.Puzzles == 0 && counts.Faulty > 0 {
		return counts, fmt.Errorf("%s holds no sound puzzle", t.Name)
	}
	out.Flush()
	return counts, cmp.Or(err, out.Error())
}
