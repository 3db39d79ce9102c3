// Package spill defines the compact records that a build sorts on disk, and the
// steps between them: entries, sorted by game, become rows, which are packed and
// sorted by a hash.
//
// The records are read only by the binary that wrote them. The hashes in this
// file, though, are part of the dataset format.
package spill

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/chessmill/chessmill/dataset/splithash"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/pgn"
)

var le, be = binary.LittleEndian, binary.BigEndian

// The sections of the order of rows, one for each folder of a dataset.
const (
	Train = iota
	Val
	Test
	Games
	Sections // their number
)

// GameID returns a game's id, which is never negative.
func GameID(g *pgn.Game) int64 {
	hash := hashNumbers(splithash.Line(&g.Start, g.Moves), g.Start.HalfmoveClock(), g.Start.MoveNumber(), int(g.Result))
	for _, text := range [...]string{g.Tag("White"), g.Tag("Black"), g.Date()} {
		hash = xxh3.HashStringSeed(strings.TrimSpace(text), hash)
	}
	return int64(hash >> 1)
}

// chainID also hashes the whole game that the chain is part of, since the same short
// chain may occur in many games.
func chainID(c *formats.Chain) int64 { return int64(mix(uint64(GameID(&c.Game))^c.Whole) >> 1) }

func recordID(r *formats.Record) int64 {
	value := -1
	if !math.IsNaN(float64(r.Value)) {
		value = int(math.Float32bits(r.Value))
	}
	p := &r.Position
	return int64(hashNumbers(p.Hash(), p.HalfmoveClock(), p.MoveNumber(), int(r.Eval), value, int(r.Best), int(r.Move)) >> 1)
}

func hashNumbers(hash uint64, numbers ...int) uint64 {
	for _, n := range numbers {
		hash = mix(hash + golden*uint64(n+1))
	}
	return hash
}

const golden = 0x9E3779B97F4A7C15

// mix is the finaliser of SplitMix64.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xBF58476D1CE4E5B9
	x = (x ^ x>>27) * 0x94D049BB133111EB
	return x ^ x>>31
}

// A row's key is its section in the top two bits, and then a hash.
const hashBits = 62

func sectionKey(section uint8, hash uint64) uint64 {
	return uint64(section)<<hashBits | hash>>(64-hashBits)
}

// unmix is the inverse of mix.
func unmix(x uint64) uint64 {
	x = (x ^ x>>31 ^ x>>62) * 0x319642B2D24D8EC3
	x = (x ^ x>>27 ^ x>>54) * 0x96DE1B173F119089
	return x ^ x>>30 ^ x>>60
}

func shuffleSalt(seed uint64) uint64 { return golden * mix(seed+golden) }

func shuffleStep(ply int32, mined bool) uint64 { return golden * (2*uint64(ply) + uint64(bit(mined))) }

// shuffleHash gives a row its place in the shuffle.
func shuffleHash(salt uint64, gameID int64, step uint64) uint64 {
	return mix(mix(uint64(gameID)+salt) + step)
}

// shuffledGame returns the gameID that shuffleHash was given.
func shuffledGame(salt, hash, step uint64) int64 { return int64(unmix(unmix(hash)-step) - salt) }

// A Range is the keys from Low up to High. A High of 0 is the end of all keys.
type Range struct{ Low, High uint64 }

// AllEntries holds the keys of all entries, which are game ids.
var AllEntries = Range{0, 1 << 63}

// AllPositions holds the keys of rows that wait to be merged.
var AllPositions = Section(0)

// Section holds the keys of one folder's rows.
func Section(section int) Range {
	return Range{uint64(section) << hashBits, uint64(section+1) << hashBits}
}

// Part returns the i-th of n equal parts of the range.
func (r Range) Part(i, n int) Range {
	width := (r.High - r.Low) / uint64(n)
	part := Range{r.Low + width*uint64(i), r.High}
	if i < n-1 {
		part.High = part.Low + width
	}
	return part
}

// Bounds returns the range in the form that extsort takes.
func (r Range) Bounds() (low, high []byte) {
	if r.High != 0 {
		high = be.AppendUint64(nil, r.High)
	}
	return be.AppendUint64(nil, r.Low), high
}

// Share returns how much of the range lies before a record in it, from 0 to 1.
func (r Range) Share(record []byte) float64 {
	return float64(be.Uint64(record)-r.Low) / float64(r.High-r.Low)
}
