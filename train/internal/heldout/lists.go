package heldout

import (
	"context"
	"fmt"
	"maps"
	"regexp"

	"github.com/zeebo/xxh3"

	"github.com/chessmill/chessmill/dataset"
)

const (
	// An input counts as shuffled if over a share of its rows lie in runs of under
	// fewestRows. In a shuffled list, one line in ten seems to follow the one before.
	fewestRows = 4
	shortShare = 0.05
	// mostGames bounds the games that are counted to find that share.
	mostGames = 1 << 20
)

// guessedName matches the names that a build gives to runs of positions that
// follow each other. Any other name comes from the input, and is believed.
var guessedName = regexp.MustCompile(`^[0-9a-f]{13,16}$`)

// runs holds the rows that one input file gave to a split, by game.
type runs map[uint64]int

func (r runs) shuffled() bool {
	var all, short int
	for _, rows := range r {
		if all += rows; rows < fewestRows {
			short += rows
		}
	}
	return float64(short) > shortShare*float64(all)
}

// keyOf is the same for the parts of one game, and for its copies under other tags.
func keyOf(o *dataset.Origin) uint64 {
	if o.Group != "" {
		return xxh3.HashString(o.Group)
	}
	return o.Line
}

func isPart(o *dataset.Origin) bool {
	return o.Source != dataset.SourceMined && (o.Group != "" || o.Source == dataset.SourceList || o.Moves == 1)
}

// group joins the entries that belong to one game, and marks those of shuffled inputs.
func (s *Set) group(ctx context.Context) error {
	chunks, err := s.Data.Chunks(dataset.Games)
	if err != nil {
		return err
	}
	stride := uint64(s.Data.Rows[s.Split]/mostGames + 1)
	if s.Data.InPlace() { // its chunks hold whole games, so those that were selected are sample enough
		stride = 1
	} else if s.Data.Games.Kept > mostGames { // a table this large is read only if it has parts of games
		if whole, err := s.holdsWholeGames(chunks); whole || err != nil {
			return err
		}
	}
	inputs, byKey := map[string]runs{}, map[uint64]int32{}
	var files []string // of each game, if its name was guessed
	s.games = nil
	missing := maps.Clone(s.index)
	for _, c := range chunks {
		origins, err := s.Data.ReadOrigins(c, s.Split)
		if err != nil {
			return err
		}
		for _, o := range origins {
			key, file := keyOf(&o), ""
			s.hasParts = s.hasParts || isPart(&o)
			if o.Source != dataset.SourceMined && (o.Group == "" || guessedName.MatchString(o.Group)) {
				if inputs[o.File] == nil {
					inputs[o.File] = runs{}
				}
				if file = o.File; key%stride == 0 {
					inputs[file][key] += max(o.Moves, 1)
				}
			}
			if _, selected := s.index[o.ID]; selected {
				if _, known := byKey[key]; !known {
					byKey[key], s.games, files = int32(len(s.games)), append(s.games, game{key: key}), append(files, file)
				}
				s.index[o.ID] = byKey[key]
				delete(missing, o.ID)
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if len(missing) == 0 && s.Data.InPlace() {
			break
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("%s is %w: its games table lacks some %s games; run chessmill audit on it", s.Data.Dir, dataset.ErrDamaged, s.Split)
	}
	shuffled := map[string]bool{}
	for file, input := range inputs {
		shuffled[file] = input.shuffled()
	}
	for i, file := range files {
		s.games[i].shuffled = shuffled[file]
	}
	return nil
}

// holdsWholeGames looks at the first chunk of each generation, which is a random sample of it.
func (s *Set) holdsWholeGames(chunks []dataset.Chunk) (bool, error) {
	for i, c := range chunks {
		if i > 0 && s.Data.Shards[c.Shard].Generation == s.Data.Shards[chunks[i-1].Shard].Generation {
			continue
		}
		origins, err := s.Data.ReadOrigins(c, s.Split)
		parts := 0
		for i := range origins {
			if isPart(&origins[i]) {
				parts++
			}
		}
		if err != nil || float64(parts) > shortShare*float64(len(origins)) {
			return false, err
		}
	}
	return true, nil
}
