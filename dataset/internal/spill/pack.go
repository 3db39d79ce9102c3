package spill

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"unsafe"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/encode"
)

// A packed row is a row as it waits for its shard, in about 40 bytes:
//
//	key        8 bytes. With the ply and two more bits, it gives back the game's id.
//	boards     the position and then its history, as quad.pack writes them
//	numbers    8 bytes of bit fields, or zeros if one does not fit
//	state      2 bytes of bit fields, the last of which name the parts that follow
//	parts      only those that differ from their defaults
//	the rest   the extras and the FEN, as in a row record

// The bit fields of the numbers start here, after two bits of the hash.
const plyAt, lengthAt, whiteAt, blackAt, moveAt, halfmoveAt = 2, 12, 22, 34, 46, 57

// Those of the state start here, after the castling rights.
const enPassantAt, resultAt, chess960At = 4, 9, 11

// The optional parts, in their order.
const (
	withNumbers = 1 << (12 + iota)
	withWeight
	withLabel
	withClock
)

// A numbersPart holds the numbers in full.
type numbersPart struct {
	ply                                       int32
	gameLength, white, black, move, halfmoves int16
}

// A weightPart is for a row that is merged, or whose value is not its result's.
type weightPart struct {
	value float32
	count int32
}

type labelPart struct {
	eval             board.Score
	evalSource, best int16
	extraCount       extraCount
	source           int8
}

// maxPackedRow bounds a packed row without its history and the rest.
const maxPackedRow = keySize + maxPackedQuad + 10 + int(unsafe.Sizeof(numbersPart{})+unsafe.Sizeof(weightPart{})+unsafe.Sizeof(labelPart{})) + 4

var (
	// results is indexed by a stored result's last two bits. Index 2 is the null.
	results = [4]int8{0, 1, math.MinInt8, -1}
	// usualValues has the bits of the value for each of results: unflipped, then flipped.
	usualValues = [8]uint32{half, one, math.Float32bits(nan), 0, half, 0, math.Float32bits(nan), one}
	half, one   = math.Float32bits(0.5), math.Float32bits(1)
)

// A Packing converts between row records and packed rows. It serves one goroutine.
type Packing struct {
	form   dataset.Form
	salt   uint64
	extras []extraColumn // or nil if the dataset has none
	packed []byte
}

// NewPacking returns the packing for a dataset, and the seed of its shuffle.
func NewPacking(form dataset.Form, seed uint64) *Packing {
	p := &Packing{form: form, salt: shuffleSalt(seed)}
	if columns := extraColumnsOf(form); slices.ContainsFunc(columns, func(c extraColumn) bool { return !c.absent }) {
		p.extras = columns
	}
	return p
}

// RowSize returns about how many bytes a packed row takes.
func (p *Packing) RowSize() int64 {
	return int64(44 + 21*p.form.History + 4*p.form.MultiPV + 60*bit(p.form.FEN))
}

func (p *Packing) usualValue(result uint, blackToMove bool) uint32 {
	return usualValues[(result+4*uint(bit(p.form.Flip)&bit(blackToMove)))&7]
}

// Pack returns a row record as a packed row, which is valid until the next call.
func (p *Packing) Pack(record []byte) []byte {
	r := view[row](record)
	if cap(p.packed) < maxPackedRow+len(record) {
		p.packed = make([]byte, maxPackedRow+len(record))
	}
	ply := int32(be.Uint32(r.ply[:]))
	hash := shuffleHash(p.salt, int64(be.Uint64(r.gameID[:])), shuffleStep(ply, r.source == dataset.SourceMined))
	out := p.packed
	be.PutUint64(out, sectionKey(r.section, hash))
	n := keySize + r.board.pack(out[keySize:])
	d, rest := cutExtras(record[rowSize:], r.extraCount)
	for range p.form.History {
		n += view[quad](rest).pack(out[n:])
		rest = rest[quadSize:]
	}
	out = p.appendFields(out[:n], r, ply, hash)
	if len(d)+len(rest) > 0 {
		out = append(append(out, d...), rest...)
	}
	return out
}

func (p *Packing) appendFields(dst []byte, r *row, ply int32, hash uint64) []byte {
	result := uint(uint8(r.result)&3 | uint8(bit(r.result == math.MinInt8))<<1)
	state := uint(r.castling) | uint(r.enPassant&31)<<enPassantAt | result<<resultAt | uint(bit(r.chess960))<<chess960At
	start := len(dst)
	dst = dst[:start+10]

	fields := hash & 3
	length, white, black := uint64(r.gameLength)+1, uint64(r.whiteRating), uint64(r.blackRating)
	move, halfmoves := uint64(r.move)+1, uint64(r.halfmoveClock)
	if (uint64(ply)|length)>>10|(white|black)>>12|move>>11|halfmoves>>7 == 0 {
		fields |= uint64(ply)<<plyAt | length<<lengthAt | white<<whiteAt | black<<blackAt | move<<moveAt | halfmoves<<halfmoveAt
	} else {
		part := numbersPart{ply, r.gameLength, r.whiteRating, r.blackRating, r.move, r.halfmoveClock}
		state, dst = state|withNumbers, append(dst, bytesOf(&part)...)
	}
	if r.count != 1 || math.Float32bits(r.value) != p.usualValue(result, r.blackToMove) {
		state, dst = state|withWeight, append(dst, bytesOf(&weightPart{r.value, r.count})...)
	}
	if r.eval != board.NoScore || r.evalSource != -1 || r.best != -1 || r.extraCount != 0 || r.source != dataset.SourceGame {
		state, dst = state|withLabel, append(dst, bytesOf(&labelPart{r.eval, r.evalSource, r.best, r.extraCount, r.source})...)
	}
	if clock := math.Float32bits(r.clock); clock != math.Float32bits(nan) {
		state, dst = state|withClock, le.AppendUint32(dst, clock)
	}
	le.PutUint64(dst[start:], fields)
	le.PutUint16(dst[start+8:], uint16(state))
	return dst
}

// Compare orders two packed rows with one key as their row records would be.
func (p *Packing) Compare(a, b []byte) int {
	var first, second row
	history := make([]encode.Planes, p.form.History)
	restA, restB := p.unpack(a, &first, history), p.unpack(b, &second, history)
	return cmp.Or(bytes.Compare(bytesOf(&first), bytesOf(&second)), bytes.Compare(restA, restB))
}

// unpack is the inverse of Pack, but for the key. It returns the rest.
func (p *Packing) unpack(packed []byte, r *row, history []encode.Planes) []byte {
	key, b := be.Uint64(packed), r.board.unpack(packed[keySize:])
	for i := range history {
		var earlier quad
		b = earlier.unpack(b)
		earlier.toPlanes(&history[i])
	}
	fields, state, b := le.Uint64(b), uint(le.Uint16(b[8:])), b[10:]
	ply := int32(fields >> plyAt & 1023)
	if state&withNumbers != 0 {
		part := next[numbersPart](&b)
		ply, r.gameLength, r.whiteRating, r.blackRating = part.ply, part.gameLength, part.white, part.black
		r.move, r.halfmoveClock = part.move, part.halfmoves
	} else {
		r.gameLength, r.whiteRating, r.blackRating = int16(fields>>lengthAt&1023)-1, int16(fields>>whiteAt&4095), int16(fields>>blackAt&4095)
		r.move, r.halfmoveClock = int16(fields>>moveAt&2047)-1, int16(fields>>halfmoveAt)
	}
	be.PutUint32(r.ply[:], uint32(ply))
	result, target := state>>resultAt&3, int8(state>>enPassantAt&31)
	r.section, r.blackToMove, r.castling = uint8(key>>hashBits), ply&1 != 0, int8(state&15)
	r.enPassant = target | target&8<<2 // Pack dropped bit 5, which only the sixth rank has
	r.result, r.chess960 = results[result], state>>chess960At&1 != 0
	r.value, r.count, r.clock = math.Float32frombits(p.usualValue(result, r.blackToMove)), 1, nan
	r.eval, r.evalSource, r.best, r.extraCount, r.source = board.NoScore, -1, -1, 0, dataset.SourceGame
	if state&withWeight != 0 {
		part := next[weightPart](&b)
		r.value, r.count = part.value, part.count
	}
	if state&withLabel != 0 {
		part := next[labelPart](&b)
		r.eval, r.evalSource, r.best, r.extraCount, r.source = part.eval, part.evalSource, part.best, part.extraCount, part.source
	}
	if state&withClock != 0 {
		r.clock = *next[float32](&b)
	}
	be.PutUint64(r.gameID[:], uint64(shuffledGame(p.salt, key<<2|fields&3, shuffleStep(ply, r.source == dataset.SourceMined))))
	return b
}

// Unpack stores a packed row as row i of b, whose columns must have room.
func (p *Packing) Unpack(packed []byte, b *dataset.Batch, i int) {
	var r row
	rest := p.unpack(packed, &r, b.History[i*p.form.History:][:p.form.History])
	r.board.toPlanes(&b.Board[i])
	b.Value[i], b.Result[i], b.Clock[i] = r.value, r.result, r.clock
	b.Eval[i], b.EvalSource[i], b.Move[i], b.Best[i] = r.eval, r.evalSource, r.move, r.best
	b.BlackToMove[i], b.Castling[i], b.Chess960[i], b.EnPassant[i] = r.blackToMove, r.castling, r.chess960, r.enPassant
	b.HalfmoveClock[i], b.Ply[i], b.NumberOfMoves[i] = r.halfmoveClock, int32(be.Uint32(r.ply[:])), int32(r.gameLength)
	b.WhiteElo[i], b.BlackElo[i] = r.whiteRating, r.blackRating
	b.GameID[i], b.Source[i] = int64(be.Uint64(r.gameID[:])), r.source
	if len(b.Count) > 0 {
		b.Count[i] = r.count
	}
	d, rest := cutExtras(rest, r.extraCount)
	if p.extras != nil {
		d.unpack(p.extras, b, i)
	}
	if len(b.FEN) > 0 {
		b.FEN[i] = string(rest)
	}
}

// next views the value at the start of b, and moves b past it.
func next[T any](b *[]byte) *T {
	v := view[T](*b)
	*b = (*b)[unsafe.Sizeof(*v):]
	return v
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
