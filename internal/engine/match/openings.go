package match

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/zeebo/xxh3"

	"github.com/chessmill/chessmill/board"
)

// An Opening is the part of a game that comes before the engines play.
type Opening struct {
	Start board.Position
	Moves []board.Move
}

// Position returns the position that the engines take over.
func (o Opening) Position() board.Position {
	p := o.Start
	for _, m := range o.Moves {
		p.Play(m)
	}
	return p
}

// Variety is a recipe for openings. Each is one of List, followed by moves from
// a book and then by random ones. Any of the three may be left out.
//
// They come as a series that avoids the positions it has given before, and random
// moves that change the score of a brief search by over a pawn.
type Variety struct {
	List        []Opening                          `json:"-"` // used in a shuffled order; if empty, the start position
	Book        func(*board.Position) []board.Move `json:"-"` // the moves to draw from, with equal chances
	BookID      uint64                             // tells one book from another
	BookPlies   int
	RandomPlies int
	Seed        uint64
	// Margin, if set, is the centipawns by which the random moves may change the
	// score. Each opening then depends on the seed and its number alone, so the
	// workers draw them side by side, by a cheaper search; two may be alike.
	Margin int

	// drawnFrom is the length of the list that Draw took List from, shuffled already.
	drawnFrom int
}

// Draw sets List to the first n openings of a long list's shuffled order, so the
// first n of the series are those that the whole list would give. It calls each
// twice, and holds four bytes for an opening that it leaves.
func (v *Variety) Draw(n int, each func(visit func(Opening)) error) error {
	total := 0
	if err := each(func(Opening) { total++ }); err != nil {
		return err
	}
	if total > math.MaxInt32 {
		return fmt.Errorf("there are %d openings; give at most %d", total, math.MaxInt32)
	}
	order := make([]int32, total)
	for i := range order {
		order[i] = int32(i)
	}
	rand.New(rand.NewPCG(v.Seed, 0)).Shuffle(total, func(i, j int) { order[i], order[j] = order[j], order[i] })
	places := map[int]int{}
	for place, index := range order[:min(n, total)] {
		places[int(index)] = place
	}

	v.List, v.drawnFrom = make([]Opening, len(places)), total
	index := 0
	err := each(func(o Opening) {
		if place, chosen := places[index]; chosen {
			v.List[place] = o
		}
		index++
	})
	if err == nil && index != total {
		err = errors.New("the openings changed while they were read; try again")
	}
	return err
}

func (v *Variety) independent() bool { return v.Margin > 0 }

// hash covers all that decides the openings.
func (v *Variety) hash() uint64 {
	hash := xxh3.New()
	fmt.Fprintln(hash, v.BookID, v.BookPlies, v.RandomPlies, v.Seed, v.Margin, v.drawnFrom)
	for _, o := range v.List {
		fmt.Fprintln(hash, o.Start.FEN(), o.Moves)
	}
	return hash.Sum64()
}
