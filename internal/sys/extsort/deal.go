package extsort

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"math/bits"
	"slices"
)

// A dealt file holds framed records, grouped into piles by the first bits of
// their keys, and then an index. That has an entry for the start of each pile
// and one for the end, of two little-endian numbers:
//
//	uint32 offset
//	uint32 CRC-32C of all bytes before the offset, XOR the entry's number
//
// So any stretch of piles takes one read and one checksum, which also fails if
// either of its entries is damaged. A file that is kept in memory has no checksums.
const pileEntrySize = 8

const (
	// pileSize is the size to aim for in one pile, summed over all files, so that it fits
	// the CPU's cache.
	pileSize = 512 << 10
	// minPile is a pile's least size within one file, which keeps the index small.
	minPile = 2 << 10
	// A file is dealt within the cache if it is small, but many files mean many small reads
	// later. Its size is the geometric mean of all the bytes and one of these.
	diskBalance, memoryBalance = 256 << 10, 8 << 10
	// spareBits makes four times as many piles as needed, in case the keys fill only a
	// quarter of their range.
	spareBits = 2
)

// A DealtFile describes a file that a Dealer wrote.
type DealtFile struct {
	Path  string
	Bits  int   // how many of a key's first bits choose its pile
	Bytes int64 // before the index

	data []byte // in place of a Path, the content of a file that is kept in memory
}

// A Dealer stores records whose keys, their first eight bytes, are hashes. It
// only deals them into ranges of the key, which ReadDealt later sorts one by one,
// so nothing is merged. A Dealer belongs to one goroutine, and its Close must be called.
type Dealer struct {
	scratch *scratch
	keep    func(size int) []byte
	size    int // of a file
	keyBits int

	data  []byte   // framed records, in the order they came
	cards []card   // one for each of those
	piles []uint32 // their sizes
	dealt []byte
	files []DealtFile
}

// A card holds a record's pile and size, so that dealing does not wait on a cache miss
// to read them from the record.
type card struct{ pile, size uint32 }

// NewDealer returns a Dealer that uses at most the given bytes of memory, and writes
// to a new folder within dir. expected is about how many bytes, from all Dealers, will
// be read back together. If keep is set, it is asked for further memory to hold each
// file in, and the file is written only if it returns nil.
func NewDealer(dir string, memory, expected int64, keep func(size int) []byte) *Dealer {
	balance := float64(diskBalance)
	if keep != nil {
		balance = memoryBalance
	}
	size := max(min(int64(math.Sqrt(float64(expected)*balance)), memory*2/5, maxRecord), minChunk)
	keyBits := spareBits + bits.Len64(uint64(min(expected/pileSize, size/minPile)))
	return &Dealer{scratch: &scratch{parent: dir}, keep: keep, size: int(size), keyBits: keyBits, piles: make([]uint32, 1<<keyBits)}
}

// Add copies a record, which must have eight bytes at least.
func (d *Dealer) Add(record []byte) error {
	if len(d.data)+binary.MaxVarintLen32+len(record) > cap(d.data) {
		if len(record) > maxRecord {
			return tooLong(record)
		}
		if err := d.flush(); err != nil {
			return err
		}
		if d.data == nil {
			d.data, d.cards = make([]byte, 0, d.size), make([]card, 0, d.size/32)
		}
	}
	start := len(d.data)
	d.data = appendFrame(d.data, record)
	c := card{uint32(binary.BigEndian.Uint64(record) >> (uint(64-d.keyBits) & 63)), uint32(len(d.data) - start)}
	d.cards = append(d.cards, c)
	d.piles[c.pile] += c.size
	return nil
}

func tooLong(record []byte) error {
	return fmt.Errorf("cannot sort a record of %d bytes; the limit is 1 GiB", len(record))
}

// Save writes what is left and returns all files, which Close then leaves alone.
func (d *Dealer) Save() ([]DealtFile, error) {
	if err := d.flush(); err != nil {
		return nil, err
	}
	d.scratch = &scratch{}
	return d.files, nil
}

// Close removes the files that were not saved.
func (d *Dealer) Close() error { return d.scratch.remove() }

func (d *Dealer) flush() (err error) {
	if len(d.data) == 0 {
		return nil
	}
	file, size := DealtFile{Bits: d.keyBits, Bytes: int64(len(d.data))}, len(d.data)+(len(d.piles)+1)*pileEntrySize
	if d.keep != nil {
		file.data = d.keep(size)
	}
	if file.data != nil {
		d.deal(file.data, false)
	} else {
		d.dealt = slices.Grow(d.dealt[:0], size+cap(d.data)-len(d.data))[:size]
		d.deal(d.dealt, true)
		if file.Path, err = d.write(d.dealt); err != nil {
			return d.scratch.explain(err)
		}
	}
	d.files, d.data, d.cards = append(d.files, file), d.data[:0], d.cards[:0]
	clear(d.piles)
	return nil
}

func (d *Dealer) write(content []byte) (path string, err error) {
	f, err := d.scratch.create()
	if err != nil {
		return "", err
	}
	// Linux backs a larger write with huge pages, which are slow to allocate.
	for part := range slices.Chunk(content, writeBuffer) {
		if _, err = f.Write(part); err != nil {
			break
		}
	}
	return f.Name(), cmp.Or(err, f.Close())
}

// deal fills a file's content: the records in their piles, and the index.
func (d *Dealer) deal(content []byte, checksums bool) {
	rest, next := d.data, d.piles
	toStarts(next)
	for _, c := range d.cards {
		at := next[c.pile]
		next[c.pile] = at + c.size
		if to, from := content[at:][:c.size], rest[:c.size]; c.size-32 <= 16 {
			// Most rows are of this size, and a call of memmove would cost more than the copy.
			*(*[16]byte)(to) = [16]byte(from)
			*(*[16]byte)(to[16:]) = [16]byte(from[16:])
			*(*[16]byte)(to[len(to)-16:]) = [16]byte(from[len(to)-16:])
		} else {
			copy(to, from)
		}
		rest = rest[c.size:]
	}
	index := binary.LittleEndian.AppendUint64(content[:len(d.data)], 0)
	var start, sum uint32
	for i, end := range next {
		if checksums {
			sum, start = crc32.Update(sum, castagnoli, content[start:end]), end
		}
		index = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(index, end), sum^uint32(i+1))
	}
}

// toStarts replaces each count with the sum of those before it.
func toStarts(counts []uint32) {
	var sum uint32
	for i, count := range counts {
		counts[i] = sum
		sum += count
	}
}
