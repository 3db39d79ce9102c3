package spill

import (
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
//	numbers    8 bytes of bit fields, or only the hash's and the ply's last if one does not fit
//	state      2 bytes of bit fields, the last of which name the parts that follow
//	parts      only those that differ from their defaults
//	the rest   the extras, the trail and the FEN, as in a row record

// The bit fields of the numbers start here, after two bits of the hash.
const plyAt, lengthAt, whiteAt, blackAt, moveAt, halfmoveAt = 2, 12, 22, 34, 46, 57

// Those of the state start here, after the castling rights.
const enPassantAt, resultAt, chess960At = 4, 9, 11

// The optional parts, in their order.
const (
	withClock = 1 << (12 + iota)
	withNumbers
	withWeight
	withLabel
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

// A Packing turns row records into packed rows, and those into a batch. It serves one goroutine.
type Packing struct {
	form   dataset.Form
	salt   uint64
	extras []extraColumn // or nil if the dataset has none
	packed []byte
	heads  [UnpackRows]head
	moment encode.Moment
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
	return int64(44 + trailSize*bit(p.form.Spec.LooksBack()) + 21*p.form.History + 4*p.form.MultiPV + 60*bit(p.form.FEN))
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
	if clock := math.Float32bits(r.clock); clock != math.Float32bits(nan) {
		state, dst = state|withClock, le.AppendUint32(dst, clock)
	}
	fields := hash&3 | uint64(ply&1)<<plyAt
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
	le.PutUint64(dst[start:], fields)
	le.PutUint16(dst[start+8:], uint16(state))
	return dst
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
