package book

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"

	"github.com/chessmill/chessmill/board"
)

// A CTG book is a hash table in three files, all big-endian.
const (
	// .ctb: the lowest and highest slot to search, four bytes each.
	boundsAt = 4
	// .cto: four bytes for each slot, the number of its page.
	slotsAt = 16
	noPage  = 0xffffffff
	// .ctg: a header of a page's size, then pages. Each starts with its number
	// of entries and its used length, two bytes each.
	pageSize       = 4096
	pageHeaderSize = 4
	// An entry is a key, a length that counts itself, pairs of move code and
	// annotation, and statistics.
	statisticsSize   = 33
	moverWinsAt      = 3
	moverLossesAt    = 6
	drawsAt          = 9
	recommendationAt = 30 // for the move that leads to the entry

	greenBit = 0x80
	redBit   = 0x40
)

type ctgFiles struct {
	pages, slots io.ReaderAt
	low, high    int64
}

type ctgEntry struct{ pairs, statistics []byte }

func (b *Book) openCTG(base string) error {
	var files [3]*io.SectionReader
	for i, extension := range []string{".ctg", ".cto", ".ctb"} {
		var err error
		files[i], err = b.openFile(base + extension)
		if err != nil {
			return err
		}
	}
	var bounds [8]byte
	if !readAt(files[2], bounds[:], boundsAt) {
		return &fs.PathError{Op: "read", Path: base + ".ctb", Err: errors.New("the file is cut off")}
	}
	b.lookup = ctgFiles{
		pages: files[0], slots: files[1],
		low: int64(binary.BigEndian.Uint32(bounds[:])), high: int64(binary.BigEndian.Uint32(bounds[4:])),
	}.lookup
	return nil
}

func (f ctgFiles) lookup(p *board.Position) (moves []Move, found bool) {
	view := viewOf(p)
	entry, found := f.find(view.key())
	legal := p.LegalMoves(nil)
	var annotations []annotation
	for pairs := entry.pairs; len(pairs) >= 2; pairs = pairs[2:] {
		if move, ok := view.move(pairs[0], legal); ok {
			moves = append(moves, f.describe(*p, move, annotation(pairs[1])))
			annotations = append(annotations, annotation(pairs[1]))
		}
	}
	weigh(moves, annotations)
	return moves, found
}

// describe reads what the book knows of a move from the position after it.
func (f ctgFiles) describe(p board.Position, move board.Move, note annotation) Move {
	m := Move{Move: move}
	recommendation := byte(greenBit | redBit)
	p.Play(move)
	if entry, ok := f.find(viewOf(&p).key()); ok {
		count := func(at int) int { return int(binary.BigEndian.Uint32(entry.statistics[at:]) >> 8) }
		m.WhiteWins, m.Draws, m.BlackWins = count(moverWinsAt), count(drawsAt), count(moverLossesAt)
		if p.Turn() == board.Black {
			m.WhiteWins, m.BlackWins = m.BlackWins, m.WhiteWins
		}
		recommendation = entry.statistics[recommendationAt]
	}
	m.Green, m.Red = recommendation&greenBit != 0 && !note.doubtful(), recommendation&redBit != 0
	return m
}

// find tries the key's slot in tables of doubling size, laid end to end.
func (f ctgFiles) find(key []byte) (ctgEntry, bool) {
	hash := int64(ctgHash(key))
	for bits := range 31 {
		mask := int64(1)<<bits - 1
		slot := hash&mask + mask
		if slot < f.low {
			continue
		}
		if entry, ok := findInPage(f.page(slot), key); ok || slot >= f.high {
			return entry, ok
		}
	}
	return ctgEntry{}, false
}

// page returns the page that a slot names, or nil.
func (f ctgFiles) page(slot int64) []byte {
	var number [4]byte
	if !readAt(f.slots, number[:], slotsAt+4*slot) || binary.BigEndian.Uint32(number[:]) == noPage {
		return nil
	}
	page := make([]byte, pageSize)
	if !readAt(f.pages, page, pageSize*(1+int64(binary.BigEndian.Uint32(number[:])))) {
		return nil
	}
	return page
}

func findInPage(page, key []byte) (ctgEntry, bool) {
	if page == nil {
		return ctgEntry{}, false
	}
	count, used := int(binary.BigEndian.Uint16(page)), int(binary.BigEndian.Uint16(page[2:]))
	rest := page[pageHeaderSize:min(max(used, pageHeaderSize), pageSize)]
	for ; count > 0 && len(rest) > 0; count-- {
		keyEnd := int(rest[0] & keyLengthMask)
		if keyEnd >= len(rest) {
			break
		}
		pairsEnd := keyEnd + int(rest[keyEnd])
		end := pairsEnd + statisticsSize
		if pairsEnd == keyEnd || end > len(rest) {
			break
		}
		if bytes.Equal(rest[:keyEnd], key) {
			return ctgEntry{rest[keyEnd+1 : pairsEnd], rest[pairsEnd:end]}, true
		}
		rest = rest[end:]
	}
	return ctgEntry{}, false
}
