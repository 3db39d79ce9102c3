package encode

import "github.com/chessmill/chessmill/board"

// MaxSteps is the most earlier positions that a published spec shows.
const MaxSteps = 7

// A Past follows a game position by position, for the specs that look back.
// The zero value has no position yet.
type Past struct {
	steps []step
	// beforeStart is what Leela shows in place of the positions before the first.
	beforeStart Planes
}

type step struct {
	planes   Planes // in White's view
	key      uint64 // what Leela's repetition planes compare
	turn     board.Color
	repeated bool
}

// Reset forgets the game.
func (g *Past) Reset() { g.steps = g.steps[:0] }

// Len returns the number of positions so far.
func (g *Past) Len() int { return len(g.steps) }

// Add takes the game's next position.
func (g *Past) Add(p *board.Position) {
	if len(g.steps) == 0 {
		g.beforeStart = leelaBeforeStart(p)
	}
	now := step{planes: PlanesOf(p, false), key: p.Hash() + uint64(p.EnPassantMark()), turn: p.Turn()}
	for back := 4; back <= min(p.HalfmoveClock(), len(g.steps)) && !now.repeated; back += 2 {
		now.repeated = g.steps[len(g.steps)-back].key == now.key
	}
	g.steps = append(g.steps, now)
}

// Repeated has bit k set if the position k half-moves ago had occurred before.
func (g *Past) Repeated() (bits uint8) {
	for back := range min(MaxSteps+1, len(g.steps)) {
		if g.steps[len(g.steps)-1-back].repeated {
			bits |= 1 << back
		}
	}
	return bits
}

// A Moment is all that a published spec makes its tensor from.
type Moment struct {
	// Boards has the position, and then Spec.Steps earlier ones as Spec.Step shows them.
	Boards   [MaxSteps + 1]Planes
	Repeated uint8 // see Past.Repeated
	State
	HalfmoveClock, Ply int
}

// Moment returns that of p, which was the last to be added to the past.
func (s Spec) Moment(p *board.Position, past *Past) Moment {
	flipped := specs[s].published.flip && p.Turn() == board.Black
	m := Moment{Repeated: past.Repeated(), State: StateOf(p, flipped), HalfmoveClock: p.HalfmoveClock(), Ply: p.Ply()}
	m.Boards[0] = PlanesOf(p, flipped)
	for back := 1; back <= s.Steps(); back++ {
		planes, flipped := s.Step(past, back)
		if m.Boards[back] = *planes; flipped {
			m.Boards[back] = planes.Flip()
		}
	}
	return m
}
