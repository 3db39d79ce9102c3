package match

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/search"
)

// seriesBlock is how many openings are drawn between clearings of the hash table. The table affects
// which openings pass, so drawing can resume only at the start of a block.
const seriesBlock = 1000

// A drawer draws the openings of a Variety. It serves one goroutine.
type drawer struct {
	*Variety
	list   []Opening // shuffled
	state  rand.PCG
	random *rand.Rand
	seen   map[uint64]bool // the positions of a series so far
	block  int
	engine *search.Engine
	moves  []board.Move
}

// newDrawer returns a drawer at the start of the series.
func (v *Variety) newDrawer() *drawer {
	d := &drawer{Variety: v, list: slices.Clone(v.List), state: *rand.NewPCG(v.seed(), 0), seen: map[uint64]bool{}, block: seriesBlock}
	d.random = rand.New(&d.state)
	if len(d.list) == 0 {
		d.list = []Opening{{Start: board.Start()}}
	}
	if v.each != nil { // choose has shuffled the list
		d.random.Shuffle(v.Listed, func(int, int) {}) // uses up the same random numbers
	} else {
		d.random.Shuffle(len(d.list), func(i, j int) { d.list[i], d.list[j] = d.list[j], d.list[i] })
	}
	return d
}

// fork returns a drawer for another goroutine, if the openings are independent.
func (d *drawer) fork() *drawer {
	other := &drawer{Variety: d.Variety, list: d.list}
	other.random = rand.New(&other.state)
	return other
}

// draw returns opening n. Unless they are independent, it must follow n − 1.
func (d *drawer) draw(n int) Opening {
	const attempts = 100
	if d.independent() {
		d.state.Seed(d.seed(), uint64(n)+1)
	} else if d.engine != nil && n%d.block == 0 {
		d.engine.Clear()
	}
	base := d.list[n%len(d.list)]
	chosen := base
	for range attempts {
		if d.Chess960 > 0 {
			white := d.random.IntN(board.Starts960)
			base.Start = board.Start960(white, [...]int{1: white, 2: d.random.IntN(board.Starts960)}[d.Chess960])
		}
		booked, plies := d.extend(base, d.BookPlies, d.Book), d.randomPlies()
		opening := d.extend(booked, plies, d.legalMoves)
		p := opening.Position()
		if p.Outcome() != board.NoResult || plies > 0 && !d.withinMargin(booked, opening) {
			continue
		}
		chosen = opening
		if !d.seen[p.Hash()] {
			break
		}
	}
	if p := chosen.Position(); !d.independent() {
		d.seen[p.Hash()] = true
	}
	return chosen
}

func (d *drawer) randomPlies() int {
	switch len(d.RandomPlies) {
	case 0:
		return 0
	case 1: // takes no random number
		return d.RandomPlies[0]
	}
	return d.RandomPlies[d.random.IntN(len(d.RandomPlies))]
}

func (d *drawer) legalMoves(p *board.Position) []board.Move {
	d.moves = p.LegalMoves(d.moves[:0])
	return d.moves
}

func (d *drawer) extend(o Opening, plies int, choices func(*board.Position) []board.Move) Opening {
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

// withinMargin reports whether a brief search scores two openings within the margin of each other.
func (d *drawer) withinMargin(a, b Opening) bool {
	if d.engine == nil {
		d.engine = search.New(search.Options{Evaluation: search.PieceSquare, HashMB: 1})
	}
	margin, depth := 100, 4
	if d.independent() {
		margin, depth = d.Margin, 2
		d.engine.Clear()
	}
	score := func(o Opening) int {
		p := o.Position()
		return int(d.engine.Search(context.Background(), search.Request{Start: p, Depth: depth}).Lines[0].Score.For(p.Turn()))
	}
	gap := score(a) - score(b)
	return -margin <= gap && gap <= margin
}
