package extsort

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"math/bits"
	"os"
	"slices"
)

const (
	// A window is small enough to fit the cache, but large enough that each file
	// contributes minSlice bytes to it.
	minWindow      = 512 << 10
	minSlice       = 64 << 10
	minMemorySlice = 1 << 10
)

// A DealtReader yields a range of dealt records in bytewise order. It loads and sorts one
// window of keys at a time, and belongs to one goroutine.
type DealtReader struct {
	ctx   context.Context
	files []DealtFile
	width int // the keys of a window differ only in this many low bits

	next, last uint64 // the keys that are left, unless done
	done       bool
	err        error

	data []byte // the window's framed records
	// A place holds a record's offset in its low 32 bits. Its high 32 bits are the first
	// bits of the key that vary within the window.
	places, spare []uint64
	yielded       int
	touched       byte
}

// ReadDealt returns the records with keys from first to last, both included, in
// about so much memory. A failure shows in the reader's Err.
func ReadDealt(ctx context.Context, files []DealtFile, first, last uint64, memory int64) *DealtReader {
	r := &DealtReader{ctx: ctx, files: files, next: first, last: last}
	var size float64 // the bytes that the whole range of keys would hold at this density
	var window int64
	for i := range files {
		s, err := files[i].stretchOf(first, last, nil)
		if r.err = err; err != nil {
			return r
		}
		size += math.Ldexp(float64(s.to-s.from)/float64(s.piles), files[i].Bits)
		if files[i].data == nil {
			window += minSlice
		} else {
			window += minMemorySlice
		}
	}
	window = min(max(window, minWindow), max(memory/2, minChunk), maxRecord)
	r.width = 64 - bits.Len64(uint64(size/float64(window)))
	r.data = make([]byte, 0, int(math.Ldexp(size, r.width-64)*9/8)) // growing it would touch fresh pages again and again
	return r
}

// Read fills the start of records with the next ones, which are valid until the next
// call, and returns their number. That is 0 only at the end, on an error, or if there is no room.
func (r *DealtReader) Read(records [][]byte) int {
	for r.yielded == len(r.places) {
		if r.done || r.err != nil {
			return 0
		}
		r.places, r.yielded = r.places[:0], 0
		if r.err = r.load(); r.err != nil {
			r.places = nil
		}
	}
	places := r.places[r.yielded:min(r.yielded+len(records), len(r.places))]
	// Reading the last byte of each record now makes their cache misses overlap.
	touched := r.touched
	for i, place := range places {
		record := r.data[uint32(place)+1:]
		if length := r.data[uint32(place)]; length < 0x80 {
			record = record[:length]
		} else {
			record = r.recordAt(place)
		}
		records[i], touched = record, touched+record[len(record)-1]
	}
	r.yielded, r.touched = r.yielded+len(places), touched
	return len(places)
}

func (r *DealtReader) recordAt(place uint64) []byte {
	record, _, _ := cutFrame(r.data[uint32(place):])
	return record
}

// Err returns the error that ended the reading, if any.
func (r *DealtReader) Err() error { return r.err }

// Close releases the reader's memory.
func (r *DealtReader) Close() { *r = DealtReader{done: true, err: r.err} }

// load reads and sorts the next window.
func (r *DealtReader) load() error {
	first, last := r.next, min(r.next|(1<<r.width-1), r.last)
	r.next, r.done, r.data = last+1, last == r.last, r.data[:0]
	for i := range r.files {
		start := len(r.data)
		if _, err := r.files[i].stretchOf(first, last, &r.data); err != nil {
			return err
		}
		r.keep(start, first, last)
	}
	if int64(len(r.data)) > math.MaxUint32 {
		return errors.New("cannot sort: over 4 GiB of records have nearly the same hash")
	}
	r.sort()
	return r.ctx.Err()
}

// keep adds to the places the records from an offset on, and skips those of other
// windows.
func (r *DealtReader) keep(start int, first, last uint64) {
	data, places, shift, end := r.data, r.places, uint(64-r.width)&63, start
	for at := start; at < len(data); {
		key, size := peekFrame(data[at:])
		if key-first <= last-first {
			if end != at {
				copy(data[end:], data[at:at+size])
			}
			places = append(places, key<<shift&^math.MaxUint32|uint64(end))
			end += size
		}
		at += size
	}
	r.data, r.places = data[:end], places
}

// peekFrame returns the key and the framed size of the first record in data that has
// passed its checksum.
func peekFrame(block []byte) (key uint64, size int) {
	length, at := 0, 0
	for ; block[at] >= 0x80; at++ {
		length |= int(block[at]&0x7F) << (7 * at)
	}
	return binary.BigEndian.Uint64(block[at+1:]), at + 1 + (length | int(block[at])<<(7*at&63))
}

// sort orders the places by two digits of their keys, which leaves few ties.
func (r *DealtReader) sort() {
	const digit, high, low = 1<<maxDigitBits - 1, 64 - maxDigitBits, 64 - 2*maxDigitBits
	places := r.places
	spare := slices.Grow(r.spare[:0], len(places))[:len(places)]
	r.spare = spare
	var highs, lows [digit + 1]uint32
	for _, p := range places {
		highs[p>>high]++
		lows[p>>low&digit]++
	}
	toStarts(highs[:])
	toStarts(lows[:])
	for _, p := range places {
		spare[lows[p>>low&digit]] = p
		lows[p>>low&digit]++
	}
	for _, p := range spare {
		places[highs[p>>high]] = p
		highs[p>>high]++
	}
	for start, end := 0, 1; start < len(places); start, end = end, end+1 {
		for end < len(places) && places[end]>>low == places[start]>>low {
			end++
		}
		if end-start > 1 {
			slices.SortFunc(places[start:end], r.compare)
		}
	}
}

func (r *DealtReader) compare(p, q uint64) int {
	if p>>32 != q>>32 {
		return int(int64(p>>32) - int64(q>>32))
	}
	return bytes.Compare(r.recordAt(p), r.recordAt(q))
}

// A stretch is some piles of a file that lie together.
type stretch struct {
	piles    uint64
	from, to uint32 // offsets
}

// stretchOf returns the piles of a range of keys. If dst is set, it appends their bytes.
func (d *DealtFile) stretchOf(first, last uint64, dst *[]byte) (stretch, error) {
	shift := uint(64 - d.Bits)
	piles := [2]uint64{first >> shift, last>>shift + 1}
	if d.data == nil {
		return d.readStretch(piles, dst)
	}
	index := d.data[d.Bytes:]
	s := stretch{piles[1] - piles[0], binary.LittleEndian.Uint32(index[piles[0]*pileEntrySize:]), binary.LittleEndian.Uint32(index[piles[1]*pileEntrySize:])}
	if dst != nil {
		*dst = append(*dst, d.data[s.from:s.to]...)
	}
	return s, nil
}

func (d *DealtFile) readStretch(piles [2]uint64, dst *[]byte) (s stretch, err error) {
	f, err := os.Open(d.Path)
	if err != nil {
		return s, err
	}
	defer f.Close()
	var offsets, sums [2]uint32
	for i, pile := range piles {
		var raw [pileEntrySize]byte
		if err := readAt(f, raw[:], d.Bytes+int64(pile)*pileEntrySize); err != nil {
			return s, err
		}
		offsets[i], sums[i] = binary.LittleEndian.Uint32(raw[:]), binary.LittleEndian.Uint32(raw[4:])^uint32(pile)
	}
	s = stretch{piles[1] - piles[0], offsets[0], offsets[1]}
	if s.from > s.to || int64(s.to) > d.Bytes {
		return s, damaged(d.Path)
	}
	if dst == nil {
		return s, nil
	}
	start, size := len(*dst), int(s.to-s.from)
	*dst = slices.Grow(*dst, size)[:start+size]
	if err = readAt(f, (*dst)[start:], int64(s.from)); err == nil && crc32.Update(sums[0], castagnoli, (*dst)[start:]) != sums[1] {
		err = damaged(d.Path)
	}
	return s, err
}
