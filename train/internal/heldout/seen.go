package heldout

import (
	"context"
	"errors"
	"math/bits"
	"slices"
	"sync"
	"unsafe"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/train/internal/rows"
)

// ErrUnknownGames is returned when a network has learnt some of the games, and
// its training data is not there to tell which.
var ErrUnknownGames = errors.New("a network was trained on some of these games, and the datasets of its run are not at hand to tell which")

// findSeen marks the games that have training rows. A game has the same id in every
// dataset, unless it was converted or its tags were changed; then its positions tell.
func (s *Set) findSeen(ctx context.Context, training Training) error {
	if !slices.ContainsFunc(s.games, func(g game) bool { return !g.shuffled }) || len(training.Datasets)+len(training.Positions) == 0 {
		return nil
	}
	positions, err := s.distinctivePositions(ctx)
	if err != nil {
		return err
	}
	for _, d := range training.Datasets {
		if d.Hash() != s.Data.Hash() || s.Split == dataset.Train || s.hasParts {
			if err := s.lookIn(ctx, d, positions); err != nil {
				return err
			}
		}
	}
	// A dataset of whole games has each in one split, so it is searched only on a sign
	// that it has near copies, as collections and engines' matches do.
	if s.Split != dataset.Train && s.hasUnexplained(training, positions) {
		if err := s.lookIn(ctx, s.Data, positions); err != nil {
			return err
		}
	}
	s.suspectTheRest()
	if s.hasUnexplained(training, positions) {
		if !s.keepSeen {
			return ErrUnknownGames
		}
		for i := range s.games {
			s.games[i].seenByPosition = true
		}
	}
	return nil
}

// hasUnexplained reports whether games that are not known to be seen have more of
// a checkpoint's training positions than chance allows.
func (s *Set) hasUnexplained(training Training, positions map[int64][]int32) bool {
	const byChance = 2
	return slices.ContainsFunc(training.Positions, func(keys []int64) bool {
		found := 0
		for _, key := range keys {
			if slices.ContainsFunc(positions[key], func(game int32) bool { return !s.games[game].seen() }) {
				found++
			}
		}
		return found > byChance
	})
}

// positionKey hashes a board in the mover's view, if it is distinctive: unrelated
// games often meet in the opening and in bare endings, and hardly ever between.
// Checkpoints store these keys.
func positionKey(planes *encode.Planes) (key int64, distinctive bool) {
	const mostPieces, fewestPieces, fewestPawns = 22, 12, 6
	var occupied uint64
	for _, plane := range planes {
		occupied |= plane
	}
	pieces, pawns := bits.OnesCount64(occupied), bits.OnesCount64(planes[board.Pawn]|planes[6+board.Pawn])
	if pieces > mostPieces || pieces < fewestPieces || pawns < fewestPawns {
		return 0, false
	}
	return int64(xxh3.Hash((*[unsafe.Sizeof(*planes)]byte)(unsafe.Pointer(planes))[:]) >> 16), true
}

// distinctivePositions returns the games of the selected rows by positionKey.
func (s *Set) distinctivePositions(ctx context.Context) (map[int64][]int32, error) {
	positions := map[int64][]int32{}
	_, err := s.Selection.Scan(ctx, dataset.Board|dataset.GameID, func(b *dataset.Batch, selected []int) error {
		for _, i := range selected {
			game := s.index[b.GameID[i]]
			if key, ok := positionKey(&b.Board[i]); ok && !s.games[game].shuffled {
				positions[key] = append(positions[key], game)
				s.games[game].distinctive++
			}
		}
		return nil
	})
	return positions, err
}

// lookIn marks the games that d's training rows have.
func (s *Set) lookIn(ctx context.Context, d *dataset.Dataset, positions map[int64][]int32) error {
	chunks, err := d.Chunks(dataset.Train)
	if err != nil {
		return err
	}
	var marking sync.Mutex
	buffers := sync.Pool{New: func() any { return new(dataset.Batch) }}
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.SetLimit(s.Threads)
	for _, c := range chunks {
		tasks.Go(func() error {
			b := buffers.Get().(*dataset.Batch)
			defer buffers.Put(b)
			if err := errors.Join(ctx.Err(), rows.Read(d, c, dataset.Board|dataset.GameID, true, b)); err != nil {
				return err
			}
			var byID, byPosition []int32
			for i, id := range b.GameID {
				if game, ok := s.index[id]; ok {
					byID = append(byID, game)
				} else if key, ok := positionKey(&b.Board[i]); ok {
					byPosition = append(byPosition, positions[key]...)
				}
			}
			marking.Lock()
			defer marking.Unlock()
			for _, game := range byID {
				s.games[game].seenByID = true
			}
			for _, game := range byPosition {
				s.games[game].seenByPosition = true
			}
			return nil
		})
	}
	return tasks.Wait()
}

// suspectTheRest handles training rows that hold many of the games under other ids.
// A game with few distinctive positions cannot then be cleared, and if most of
// the games are there, the others have only slipped through.
func (s *Set) suspectTheRest() {
	const enoughPositions = 5
	tested, found := 0, 0
	for _, g := range s.games {
		if g.distinctive > 0 && !g.seenByID {
			tested++
			if g.seenByPosition {
				found++
			}
		}
	}
	for i := range s.games {
		if g := &s.games[i]; 2*found > tested || 10*found > tested && g.distinctive < enoughPositions {
			g.seenByPosition = true
		}
	}
}

// SamplePositions returns the keys of a random sample of the datasets' distinctive
// training positions and the earlier ones: the lowest, from chunks all over each dataset.
func SamplePositions(datasets []*dataset.Dataset, earlier []int64) ([]int64, error) {
	const keptPositions, mostChunks = 512, 16
	keys, b := slices.Clone(earlier), new(dataset.Batch)
	for _, d := range datasets {
		chunks, err := d.Chunks(dataset.Train)
		if err != nil {
			return nil, err
		}
		for i := 0; i < len(chunks); i += len(chunks)/mostChunks + 1 {
			if err := rows.Read(d, chunks[i], dataset.Board, true, b); err != nil {
				return nil, err
			}
			for row := range b.Board {
				if key, ok := positionKey(&b.Board[row]); ok {
					keys = append(keys, key)
				}
			}
		}
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)
	return slices.Clone(keys[:min(len(keys), keptPositions)]), nil
}
