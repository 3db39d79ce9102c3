package heldout

import (
	"context"
	"regexp"

	"github.com/zeebo/xxh3"

	"github.com/chessmill/chessmill/dataset"
)

const (
	// An input whose games have fewer rows than this on average is taken to be
	// shuffled. In a shuffled list, about one line in ten seems to follow the one before.
	fewestRows = 4
	// mostGroups bounds the games that are counted to find that average.
	mostGroups = 1 << 20
)

// guessedName matches the names that a build gives to runs of positions that
// follow each other. Any other name comes from the input, and is believed.
var guessedName = regexp.MustCompile(`^[0-9a-f]{13,16}$`)

// An inputFile sums up what one input file gave to a split.
type inputFile struct {
	rows   int
	groups map[uint64]bool
}

func (in *inputFile) shuffled() bool { return in.rows < fewestRows*len(in.groups) }

// group joins the entries that are parts of one game, and marks those of shuffled inputs.
func (s *Set) group(ctx context.Context) error {
	chunks, err := s.Data.Chunks(dataset.Games)
	if err != nil {
		return err
	}
	if whole, err := s.holdsWholeGames(chunks); whole || err != nil {
		return err
	}
	stride := uint64(s.Data.Rows[s.Split]/mostGroups + 1)
	inputs, from := map[string]*inputFile{}, map[int32]*inputFile{}
	byKey := map[uint64]int32{}
	for _, c := range chunks {
		origins, err := s.Data.ReadOrigins(c, s.Split)
		if err != nil {
			return err
		}
		for _, o := range origins {
			key := uint64(o.ID)
			if o.Group != "" {
				key = xxh3.HashString(o.Group)
			}
			var in *inputFile
			if o.Source != dataset.SourceMined && (o.Group == "" || guessedName.MatchString(o.Group)) {
				if in = inputs[o.File]; in == nil {
					in = &inputFile{groups: map[uint64]bool{}}
					inputs[o.File] = in
				}
				if key%stride == 0 {
					in.rows, in.groups[key] = in.rows+max(o.Moves, 1), true
				}
			}
			if _, selected := s.index[o.ID]; selected {
				if _, known := byKey[key]; !known {
					byKey[key] = int32(len(byKey))
				}
				s.index[o.ID], from[byKey[key]] = byKey[key], in
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	for i, in := range from {
		s.games[i].shuffled = in != nil && in.shuffled()
	}
	s.games = s.games[:len(byKey)]
	return nil
}

// holdsWholeGames looks at the first chunk of each generation, which is a random
// sample of it. Most datasets need no more than that read of their games table.
func (s *Set) holdsWholeGames(chunks []dataset.Chunk) (bool, error) {
	for i, c := range chunks {
		if i > 0 && s.Data.Shards[c.Shard].Generation == s.Data.Shards[chunks[i-1].Shard].Generation {
			continue
		}
		games, moves := 0, 0
		for _, split := range []dataset.Split{dataset.Train, dataset.Val, dataset.Test} {
			origins, err := s.Data.ReadOrigins(c, split)
			if err != nil {
				return false, err
			}
			for _, o := range origins {
				if o.Group != "" || o.Source == dataset.SourceList {
					return false, nil
				}
				games, moves = games+1, moves+o.Moves
			}
		}
		if moves < fewestRows*games {
			return false, nil
		}
	}
	return true, nil
}
