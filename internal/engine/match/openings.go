package match

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/search"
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
type Variety struct {
	List        []Opening                          // used in a shuffled order; if empty, the start position
	Book        func(*board.Position) []board.Move // the moves to draw from, with equal chances
	BookPlies   int
	RandomPlies int
	Seed        uint64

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
	v.newRandom().Shuffle(total, func(i, j int) { order[i], order[j] = order[j], order[i] })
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

func (v Variety) newRandom() *rand.Rand { return rand.New(rand.NewPCG(v.Seed, 0)) }

// Hash covers all that decides the openings, but for Book.
func (v Variety) Hash() uint64 {
	hash := xxh3.New()
	fmt.Fprintln(hash, v.BookPlies, v.RandomPlies, v.Seed, v.drawnFrom)
	for _, o := range v.List {
		fmt.Fprintln(hash, o.Start.FEN(), o.Moves)
	}
	return hash.Sum64()
}

// Openings returns an endless series, the same for the same Variety. It avoids
// positions that it has given before, and random moves that spoil the balance.
func (v Variety) Openings() iter.Seq[Opening] {
	return func(yield func(Opening) bool) {
		d := openingMaker{Variety: v, random: v.newRandom(), seen: map[uint64]bool{}}
		d.engine = search.New(search.Options{HashMB: 1})
		list := slices.Clone(v.List)
		if len(list) == 0 {
			list = []Opening{{Start: board.Start()}}
		}
		if v.drawnFrom > 0 {
			d.random.Shuffle(v.drawnFrom, func(int, int) {}) // uses up the same random numbers
		} else {
			d.random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
		}
		for i := 0; yield(d.vary(list[i])); i = (i + 1) % len(list) {
		}
	}
}

type openingMaker struct {
	Variety
	random *rand.Rand
	seen   map[uint64]bool
	engine *search.Engine
}

// vary returns base, continued in a new way if it finds one.
func (d *openingMaker) vary(base Opening) Opening {
	const attempts = 100
	chosen := base
	for range attempts {
		booked := d.extend(base, d.BookPlies, d.Book)
		opening := d.extend(booked, d.RandomPlies, func(p *board.Position) []board.Move { return p.LegalMoves(nil) })
		p := opening.Position()
		if p.Outcome() != board.NoResult || d.RandomPlies > 0 && !d.alike(booked, opening) {
			continue
		}
		chosen = opening
		if !d.seen[p.Hash()] {
			d.seen[p.Hash()] = true
			break
		}
	}
	return chosen
}

func (d *openingMaker) extend(o Opening, plies int, choices func(*board.Position) []board.Move) Opening {
	p := o.Position()
	o.Moves = slices.Clone(o.Moves)
	for ; plies > 0 && choices != nil; plies-- {
		moves := choices(&p)
		if len(moves) == 0 {
			break
		}
		m := moves[d.random.IntN(len(moves))]
		p.Play(m)
		o.Moves = append(o.Moves, m)
	}
	return o
}

// alike reports whether a brief search scores two openings within a pawn of each other.
func (d *openingMaker) alike(a, b Opening) bool {
	score := func(o Opening) int {
		p := o.Position()
		return int(d.engine.Search(context.Background(), search.Request{Start: p, Depth: 4}).Lines[0].Score.For(p.Turn()))
	}
	gap := score(a) - score(b)
	return -100 <= gap && gap <= 100
}
