package encode

import (
	"math/bits"

	"github.com/chessmill/chessmill/board"
)

// maxSteps is the most earlier positions that a published spec shows.
const maxSteps = 7

// A Past follows a game position by position, for the specs that look back.
// The zero value has no position yet.
type Past struct {
	steps     []step
	planes    Planes // of the last position, in White's view
	fromStart bool
}

type step struct {
	key      uint64    // what Leela's repetition planes compare
	undo     [2]change // in White's view and in Black's
	repeated bool
}

// A change takes a move back. Each of its four parts of 16 bits is 0, or else names
// a bit of Planes to toggle, as 1024 + 64 × plane + square.
type change uint64

func (c change) apply(planes *Planes) {
	for ; c != 0; c >>= 16 {
		planes[c>>6&15] ^= 1 << (c & 63)
	}
}

// changesBetween returns the change from one board to the next, in White's view and in Black's.
// A move toggles at most four bits, when it castles.
func changesBetween(a, b *Planes) (views [2]change) {
	for plane := range a {
		for squares := a[plane] ^ b[plane]; squares != 0; squares &= squares - 1 {
			square := bits.TrailingZeros64(squares)
			views[board.White] = views[board.White]<<16 | change(1024+64*plane+square)
			views[board.Black] = views[board.Black]<<16 | change(1024+64*((plane+6)%12)+square^56)
		}
	}
	return views
}

// Reset forgets the game.
func (g *Past) Reset() { g.steps = g.steps[:0] }

// Len returns the number of positions so far.
func (g *Past) Len() int { return len(g.steps) }

// Add appends a position: the game's first, or the one after its next move.
func (g *Past) Add(p *board.Position) {
	planes, mark := PlanesOf(p, false), p.EnPassantMark()
	if len(g.steps) == 0 {
		// Of the move before the first position, only a pawn's double step is known.
		standard := board.Start()
		if g.planes, g.fromStart = planes, p.Hash() == standard.Hash(); mark != board.NoSquare {
			g.planes[board.PieceOf(p.Turn().Other(), board.Pawn)] ^= uint64((mark + 8).Bit() | (mark - 8).Bit())
		}
	}
	now := step{key: p.Hash() + uint64(mark), undo: changesBetween(&planes, &g.planes)}
	for back := 4; back <= min(p.HalfmoveClock(), len(g.steps)) && !now.repeated; back += 2 {
		now.repeated = g.steps[len(g.steps)-back].key == now.key
	}
	g.steps, g.planes = append(g.steps, now), planes
}

// A Trail is what a published spec needs of a game's past. It is small, and has no pointers.
type Trail struct {
	undo      [maxSteps]change // the latest first
	earlier   uint8            // how many earlier positions there are, up to maxSteps
	repeated  uint8            // bit k says that the position k half-moves ago had occurred before
	fromStart bool             // the game began with the standard position
}

// Trail sets t to the Trail of the last position, flipped if asked.
func (g *Past) Trail(t *Trail, flipped bool) {
	last, view := len(g.steps)-1, board.White
	if flipped {
		view = board.Black
	}
	*t = Trail{earlier: uint8(min(last, maxSteps)), fromStart: g.fromStart}
	for back := range int(t.earlier) + 1 {
		s := &g.steps[last-back]
		if back < maxSteps {
			t.undo[back] = s.undo[view]
		}
		if s.repeated {
			t.repeated |= 1 << back
		}
	}
}

// A Moment is all that a published spec makes its tensor from, in its view.
type Moment struct {
	Board Planes
	Trail Trail
	State
	HalfmoveClock, Ply int
}

// Moment returns the Moment of p, which must be the position last added to past.
func (s Spec) Moment(p *board.Position, past *Past) Moment {
	flipped := specs[s].published.flip && p.Turn() == board.Black
	m := Moment{Board: PlanesOf(p, flipped), State: StateOf(p, flipped), HalfmoveClock: p.HalfmoveClock(), Ply: p.Ply()}
	past.Trail(&m.Trail, flipped)
	return m
}
