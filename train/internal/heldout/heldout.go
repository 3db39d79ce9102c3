// Package heldout decides which rows may judge a network: those whose game is
// known, and was not trained on.
package heldout

import (
	"context"
	"fmt"
	"slices"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/train/internal/rows"
	"github.com/chessmill/chessmill/train/source"
)

// EnoughGames is the fewest games that are worth judging on once others had to be left out.
const EnoughGames = 100

// Training is what is known of the games that networks learnt from.
type Training struct {
	Datasets []*dataset.Dataset
	// Positions has those of each model.Network.
	Positions [][]int64
	// KeepSeen makes Scan visit the games that were trained on too.
	KeepSeen bool
}

// With adds the inputs, of which some may be open already. One that has gone is passed
// over, as Positions still shows whether its games are among those chosen.
func (t Training) With(ctx context.Context, inputs []source.Input, threads int, open ...*dataset.Dataset) Training {
	t.Datasets = slices.Clone(t.Datasets)
	for _, in := range inputs {
		var d *dataset.Dataset
		known := slices.Concat(t.Datasets, open)
		if i := slices.IndexFunc(known, func(d *dataset.Dataset) bool { return d.Hash() == in.Hash }); i >= 0 {
			d = known[i]
		} else {
			d, _ = source.Opener{Threads: threads}.Open(ctx, in)
		}
		if d != nil && !t.Has(d) {
			t.Datasets = append(t.Datasets, d)
		}
	}
	return t
}

// Has reports whether d is one of the datasets.
func (t Training) Has(d *dataset.Dataset) bool {
	return slices.ContainsFunc(t.Datasets, func(other *dataset.Dataset) bool { return other.Hash() == d.Hash() })
}

// A Set is a selection of rows, grouped into games, of which some may be left out.
type Set struct {
	rows.Selection
	Counts
	// KeepShuffled makes Scan visit the lines of shuffled lists too.
	KeepShuffled bool

	keepSeen bool
	hasParts bool // some entries are positions or stretches of games
	games    []game
	index    map[int64]int32 // in games, by a row's game id
}

// Counts says what became of the games of a selection. The lines of a shuffled
// list count as a game each.
type Counts struct {
	Trusted  int // may judge
	Seen     int // were trained on
	Shuffled int // are lines of a shuffled list, whose games lie in every split
}

// Add adds up the counts of two selections.
func (c *Counts) Add(other Counts) {
	c.Trusted, c.Seen, c.Shuffled = c.Trusted+other.Trusted, c.Seen+other.Seen, c.Shuffled+other.Shuffled
}

// Usable reports whether the trusted games can carry a verdict.
func (c Counts) Usable() bool {
	return c.Trusted >= EnoughGames || c.Trusted > c.Seen+c.Shuffled
}

// Reason says why games of a split were left out, or is empty if none was.
func (c Counts) Reason(split dataset.Split) string {
	seen := fmt.Sprintf("%d of the %d %s games are among the training rows", c.Seen, c.Trusted+c.Seen+c.Shuffled, split)
	shuffled := fmt.Sprintf("the %s split has rows of a shuffled list, whose games lie in every split", split)
	switch {
	case c.Shuffled == 0 && c.Seen == 0:
		return ""
	case c.Shuffled == 0:
		return seen
	case c.Seen == 0:
		return shuffled
	}
	return shuffled + ", and games that are among the training rows"
}

// A game is the entries of the games table that belong together.
type game struct {
	key      uint64
	shuffled bool
	// seenByID and seenByPosition say how it was found among the training rows.
	seenByID, seenByPosition bool
	// distinctive counts its rows whose position is unlikely to occur in another game.
	distinctive int32
}

func (g *game) seen() bool { return g.seenByID || g.seenByPosition }

// Choose groups the selected rows into games, and finds those that cannot judge.
func Choose(ctx context.Context, selection rows.Selection, training Training) (*Set, error) {
	s := &Set{Selection: selection, keepSeen: training.KeepSeen, index: map[int64]int32{}}
	_, err := selection.Scan(ctx, dataset.GameID, func(b *dataset.Batch, selected []int) error {
		for _, i := range selected {
			if _, known := s.index[b.GameID[i]]; !known {
				s.index[b.GameID[i]], s.games = int32(len(s.games)), append(s.games, game{key: uint64(b.GameID[i])})
			}
		}
		return nil
	})
	if err != nil || len(s.index) == 0 {
		return s, err
	}
	if err := s.group(ctx); err != nil {
		return nil, err
	}
	if err := s.findSeen(ctx, training); err != nil {
		return nil, err
	}
	for _, g := range s.games {
		switch {
		case g.shuffled:
			s.Shuffled++
		case g.seen():
			s.Seen++
		default:
			s.Trusted++
		}
	}
	return s, nil
}

// Game returns a number from 0 up that the rows of one game share.
func (s *Set) Game(id int64) int { return int(s.index[id]) }

// Key returns a hash of the game, which is the same in any dataset.
func (s *Set) Key(id int64) uint64 { return s.games[s.index[id]].key }

// Has reports whether Scan visits the rows with a game id.
func (s *Set) Has(id int64) bool {
	i, ok := s.index[id]
	if ok && s.games[i].shuffled {
		return s.KeepShuffled
	}
	return ok && (s.keepSeen || !s.games[i].seen())
}

// Scan visits the rows that may judge. They always have their game ids.
func (s *Set) Scan(ctx context.Context, columns dataset.Columns, visit rows.Visitor) error {
	_, err := s.Selection.Scan(ctx, columns|dataset.GameID, func(b *dataset.Batch, selected []int) error {
		if s.Seen+s.Shuffled > 0 {
			selected = slices.DeleteFunc(selected, func(i int) bool { return !s.Has(b.GameID[i]) })
		}
		if len(selected) == 0 {
			return nil
		}
		return visit(b, selected)
	})
	return err
}
