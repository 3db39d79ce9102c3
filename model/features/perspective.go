package features

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
)

const (
	// PieceSquares is the number of inputs in one king bucket.
	PieceSquares = 768
	// MaxOutputBuckets is one for each number of pieces.
	MaxOutputBuckets = 32

	perspectivePrefix = "perspective "
	perspectiveName   = perspectivePrefix + "king_buckets=%s output_buckets=%d"
)

// Perspective is the feature set that engines use. View 0 is the mover's and
// view 1 the other side's; in each, every piece sets one input. The network's
// output is for the mover. Samples that are not flipped must have BlackToMove.
type Perspective struct {
	Kings   Kings
	outputs int
	flipped bool // samples show the mover as White
}

// PerspectiveName returns the name that New takes for these buckets.
func PerspectiveName(kings Kings, outputBuckets int) string {
	return fmt.Sprintf(perspectiveName, kings, outputBuckets)
}

// IsPerspective reports whether a set's name is that of a Perspective.
func IsPerspective(name string) bool { return strings.HasPrefix(name, perspectivePrefix) }

// NewPerspective is New for a name from PerspectiveName.
func NewPerspective(name string, input encode.Input) (*Perspective, error) {
	p := &Perspective{flipped: input.Flip}
	var table string
	_, err := fmt.Sscanf(name, perspectiveName, &table, &p.outputs)
	if err != nil || name != fmt.Sprintf(perspectiveName, table, p.outputs) {
		return nil, fmt.Errorf("the feature set %q is not of the form %q", name, PerspectiveName(nil, 1))
	}
	p.Kings, err = ParseKings(table)
	switch {
	case err != nil:
		return nil, err
	case p.outputs < 1 || p.outputs > MaxOutputBuckets:
		return nil, fmt.Errorf("%d output buckets: choose 1 to %d", p.outputs, MaxOutputBuckets)
	case input.Features != encode.Features{}:
		return nil, fmt.Errorf("a perspective network is fed the board alone, not %v", input.Features)
	}
	return p, input.Validate()
}

// Size returns 768 for each king bucket.
func (p *Perspective) Size() int { return PieceSquares * p.Kings.Count() }

// Views returns 2.
func (p *Perspective) Views() int { return 2 }

// Buckets returns the number of output buckets.
func (p *Perspective) Buckets() int { return p.outputs }

// Bucket returns the output for a sample's number of pieces.
func (p *Perspective) Bucket(s *encode.Sample) int {
	pieces := 0
	for _, plane := range &s.Board {
		pieces += bits.OnesCount64(plane)
	}
	return p.BucketOf(pieces)
}

// BucketOf returns the output for a number of pieces, kings and pawns included.
func (p *Perspective) BucketOf(pieces int) int {
	width := (32 + p.outputs - 1) / p.outputs
	return min(max(pieces-2, 0)/width, p.outputs-1)
}

// Opposed reports whether a sample shows Black to move. Its labels are then
// White's, and the network's output is one minus the score in their view.
func (p *Perspective) Opposed(s *encode.Sample) bool { return s.BlackToMove && !p.flipped }

// AppendActive appends an input for each piece of a sample.
func (p *Perspective) AppendActive(active []uint16, s *encode.Sample, view int) []uint16 {
	side := board.Color(view)
	if p.Opposed(s) {
		side = side.Other()
	}
	return p.AppendSide(active, &s.Board, side)
}

// AppendSide appends the inputs of one colour's view of a board.
func (p *Perspective) AppendSide(active []uint16, planes *encode.Planes, side board.Color) []uint16 {
	view := p.View(side, board.Bitboard(planes[board.PieceOf(side, board.King)]).First())
	for piece, plane := range planes {
		a1 := view.Input(board.Piece(piece), 0)
		for ; plane != 0; plane &= plane - 1 {
			active = append(active, a1^uint16(bits.TrailingZeros64(plane)))
		}
	}
	return active
}

// planeStarts has each piece's first input, in White's view and in Black's.
var planeStarts = [2][16]uint16{
	{0, 64, 128, 192, 256, 320, 384, 448, 512, 576, 640, 704},
	{384, 448, 512, 576, 640, 704, 0, 64, 128, 192, 256, 320},
}

// AppendViews appends the inputs of view 0 and then those of view 1, each in the
// order of the squares. Training reads every sample through it, so it has one
// loop for both views, where AppendActive has one for each piece and view.
func (p *Perspective) AppendViews(active []uint16, s *encode.Sample) []uint16 {
	side := board.White
	if p.Opposed(s) {
		side = board.Black
	}
	us := p.View(side, board.Bitboard(s.Board[board.PieceOf(side, board.King)]).First())
	them := p.View(side.Other(), board.Bitboard(s.Board[board.PieceOf(side.Other(), board.King)]).First())
	usPlanes, themPlanes := &planeStarts[side&1], &planeStarts[side.Other()&1]
	usA1, themA1 := us.first+uint16(us.turn), them.first+uint16(them.turn)

	// A square's bits in these four boards spell the number of its piece.
	b := &s.Board
	ones, twos := b[1]|b[3]|b[5]|b[7]|b[9]|b[11], b[2]|b[3]|b[6]|b[7]|b[10]|b[11]
	fours, eights := b[4]|b[5]|b[6]|b[7], b[8]|b[9]|b[10]|b[11]
	occupied := b[0] | ones | twos | fours | eights

	start, pieces := len(active), bits.OnesCount64(occupied)
	active = slices.Grow(active, 2*pieces)[:start+2*pieces]
	mover, other := active[start:][:pieces], active[start+pieces:][:pieces]
	var mailbox [64]byte
	for a := 0; a < 64; a += 8 {
		rank := bitsAsBytes[uint8(ones)] + 2*bitsAsBytes[uint8(twos)] + 4*bitsAsBytes[uint8(fours)] + 8*bitsAsBytes[uint8(eights)]
		binary.LittleEndian.PutUint64(mailbox[a:], rank)
		ones, twos, fours, eights = ones>>8, twos>>8, fours>>8, eights>>8
	}
	for i := range mover {
		square := bits.TrailingZeros64(occupied|1<<63) & 63
		piece := mailbox[square] & 15
		mover[i], other[i] = usPlanes[piece]+(usA1^uint16(square)), themPlanes[piece]+(themA1^uint16(square))
		occupied &= occupied - 1
	}
	return active
}

// bitsAsBytes has each bit of its index in a byte of its own.
var bitsAsBytes = func() (table [256]uint64) {
	for i := 1; i < len(table); i++ {
		table[i] = table[i>>1]<<8 | uint64(i&1)
	}
	return table
}()

// A View numbers the inputs for one side. While a side's View stays equal, its
// accumulator can be updated by the pieces that moved.
type View struct {
	first uint16 // of the king's bucket
	turn  uint8  // XORed with squares: 56 for Black, and 7 if mirrored
	side  board.Color
}

// View returns the view of a side whose king stands on the given square.
func (p *Perspective) View(side board.Color, king board.Square) View {
	v := View{side: side, turn: 56 * uint8(side)}
	square := (uint8(king) & 63) ^ v.turn
	switch len(p.Kings) {
	case 32:
		if square&4 != 0 {
			square, v.turn = square^7, v.turn^7
		}
		v.first = uint16(PieceSquares * p.Kings[square/8*4+square%8])
	case 64:
		v.first = uint16(PieceSquares * p.Kings[square])
	}
	return v
}

// Input returns the input that a piece on a square sets.
func (v View) Input(piece board.Piece, square board.Square) uint16 {
	plane := uint16(piece)
	if v.side == board.Black {
		plane = (plane + 6) % 12
	}
	return v.first + 64*plane + uint16(uint8(square)^v.turn)
}
