package match

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/zeebo/xxh3"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset/splithash"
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
// Openings are drawn one after another. One is drawn again if its position has come before, or if its
// random moves change the score of a brief search by over a pawn.
type Variety struct {
	// File, of positions or games, and BookFile take the place of List and Book.
	File, BookFile string

	// Chess960 takes the place of List too: 1 draws a back rank for both sides, and 2 one for each.
	Chess960 int

	List        []Opening                          `json:"-"` // used in a shuffled order; if empty, the start position
	Book        func(*board.Position) []board.Move `json:"-"` // the moves to draw from, with equal chances
	BookPlies   int
	RandomPlies []int // each opening has one of these numbers
	Seed        uint64
	// Margin, if set, is the centipawns by which the random moves may change the
	// score. Each opening then depends on the seed and its number alone, so the
	// workers draw them side by side, by a cheaper search; two may be alike.
	Margin int

	// Salt is added to Seed. An event sets it, so as to have openings of its own.
	Salt uint64
	// Listed is the length of the list in File.
	Listed int

	each           func(visit func(Opening)) error // reads that list
	listID, bookID uint64                          // hashes of the list and of BookFile
}

// use takes a list that is too long to hold, in place of List. It calls each now
// and when the games begin, and holds four bytes for an opening that is not played.
func (v *Variety) use(each func(visit func(Opening)) error) error {
	v.each, v.Listed, v.listID = each, 0, 0
	err := each(func(o Opening) { v.Listed, v.listID = v.Listed+1, o.hash(v.listID) })
	if err == nil && v.Listed > math.MaxInt32 {
		return fmt.Errorf("there are %d openings; give at most %d", v.Listed, math.MaxInt32)
	}
	return err
}

// choose sets List to the first n openings of a long list's shuffled order, so the
// first n of the series are those that the whole list would give.
func (v *Variety) choose(n int) error {
	if v.each == nil {
		return nil
	}
	order := make([]int32, v.Listed)
	for i := range order {
		order[i] = int32(i)
	}
	rand.New(rand.NewPCG(v.seed(), 0)).Shuffle(v.Listed, func(i, j int) { order[i], order[j] = order[j], order[i] })
	places := map[int]int{}
	for place, index := range order[:min(n, v.Listed)] {
		places[int(index)] = place
	}

	v.List = make([]Opening, len(places))
	index, id := 0, uint64(0)
	err := v.each(func(o Opening) {
		if place, chosen := places[index]; chosen {
			v.List[place] = o
		}
		index, id = index+1, o.hash(id)
	})
	if err == nil && id != v.listID {
		err = errors.New("the openings changed while they were read; try again")
	}
	return err
}

func (v *Variety) seed() uint64 { return v.Seed + v.Salt }

func (v *Variety) listed() int { return max(v.Listed, len(v.List)) }

func (v *Variety) independent() bool { return v.Margin > 0 }

// hash covers all that decides the openings, but for the salt.
func (v *Variety) hash() uint64 {
	id := v.listID
	for _, o := range v.List {
		id = o.hash(id)
	}
	return xxh3.HashString(fmt.Sprintln(v.Chess960, v.bookID, v.BookPlies, v.RandomPlies, v.Seed, v.Margin, id))
}

// hash chains the opening onto the hash of those before it.
func (o Opening) hash(earlier uint64) uint64 {
	var buffer [256]byte
	return xxh3.HashSeed(o.Start.AppendFEN(buffer[:0]), earlier+splithash.Line(&o.Start, o.Moves))
}
