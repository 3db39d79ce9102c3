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
	var others []*dataset.Dataset
	for _, d := range training.Datasets {
		// Within one dataset a game has one split, but a shuffled list may repeat it.
		mixed := slices.ContainsFunc(s.games, func(g game) bool { return g.shuffled })
		if d.Hash() != s.Data.Hash() || s.Split == dataset.Train || mixed {
			others = append(others, d)
		}
	}
	if len(others) > 0 && slices.ContainsFunc(s.games, func(g game) bool { return !g.shuffled }) {
		positions, err := s.distinctivePositions(ctx)
		if err != nil {
			return err
		}
		for _, d := range others {
			if err := s.lookIn(ctx, d, positions); err != nil {
				return err
			}
		}
		s.suspectTheRest()
	}
	for _, ids := range training.LowestIDs {
		for _, id := range ids {
			if i, ok := s.index[id]; ok && !s.games[i].seen() && !s.games[i].shuffled {
				if len(ids) >= keptIDs && !s.keepSeen {
					return ErrUnknownGames
				}
				s.games[i].seenByID = true
			}
		}
	}
	return nil
}

// positionKey hashes a board in the mover's view, if it is distinctive: unrelated
// games often meet in the opening and in bare endings, and hardly ever between.
func positionKey(planes *encode.Planes) (key uint64, distinctive bool) {
	const mostPieces, fewestPieces, fewestPawns = 22, 12, 6
	var occupied uint64
	for _, plane := range planes {
		occupied |= plane
	}
	pieces, pawns := bits.OnesCount64(occupied), bits.OnesCount64(planes[board.Pawn]|planes[6+board.Pawn])
	if pieces > mostPieces || pieces < fewestPieces || pawns < fewestPawns {
		return 0, false
	}
	return xxh3.Hash((*[unsafe.Sizeof(*planes)]byte)(unsafe.Pointer(planes))[:]), true
}

// distinctivePositions returns the games of the selected rows by positionKey.
func (s *Set) distinctivePositions(ctx context.Context) (map[uint64][]int32, error) {
	positions := map[uint64][]int32{}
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
func (s *Set) lookIn(ctx context.Context, d *dataset.Dataset, positions map[uint64][]int32) error {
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

// keptIDs is how many ids of its training games a checkpoint keeps.
const keptIDs = 512

// LowestIDs returns the lowest ids among the datasets' training games and the earlier
// ones. Ids are hashes, so these are a random sample of the games.
func LowestIDs(datasets []*dataset.Dataset, earlier []int64) ([]int64, error) {
	ids := slices.Clone(earlier)
	for _, d := range datasets {
		chunks, err := d.Chunks(dataset.Games)
		if err != nil {
			return nil, err
		}
		taken := map[int]int{} // by generation, within which the games are in the order of their ids
		for _, c := range chunks {
			generation := d.Shards[c.Shard].Generation
			if taken[generation] >= keptIDs {
				continue
			}
			origins, err := d.ReadOrigins(c, dataset.Train)
			if err != nil {
				return nil, err
			}
			for _, o := range origins {
				ids = append(ids, o.ID)
			}
			taken[generation] += len(origins)
		}
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	return slices.Clone(ids[:min(len(ids), keptIDs)]), nil
}
