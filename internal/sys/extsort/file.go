package extsort

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"sort"
)

// A run file, format 1, is blocks, an index and a footer. Numbers are
// little-endian, and each part ends in the CRC-32C of its other bytes.
//
//	block   uint32 length, that many bytes of framed records, CRC
//	index   for each block: its first record cut or zero-padded to 52 bytes,
//	        uint64 offset, CRC
//	footer  magic, uint64 records, uint64 offset of the index, CRC
//
// Index entries have one size so that a reader can bisect them on disk: a task
// that wants a thin range of 10,000 files cannot afford to load their indexes.
const (
	magic          = "extsort1"
	fileBlock      = 16 << 10
	lengthSize     = 4
	sumSize        = 4
	indexKeySize   = 52
	indexEntrySize = indexKeySize + 8 + sumSize
	footerSize     = len(magic) + 8 + 8 + sumSize
	writeBuffer    = 128 << 10
)

// ErrDamaged reports a run file that is cut off, altered or of another format.
var ErrDamaged = errors.New("the file of sorted records is damaged or from another version; delete it and repeat the step that wrote it")

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// seal appends the checksum of buf[start:].
func seal(buf []byte, start int) []byte {
	return binary.LittleEndian.AppendUint32(buf, crc32.Checksum(buf[start:], castagnoli))
}

func isSealed(part []byte) bool {
	end := len(part) - sumSize
	return crc32.Checksum(part[:end], castagnoli) == binary.LittleEndian.Uint32(part[end:])
}

// indexKey returns a record's key for the index. If one record's key is below
// another's, so is the record.
func indexKey(record []byte) (key [indexKeySize]byte) {
	copy(key[:], record)
	return key
}

// writeRun writes an iterator's remaining records as a run file, and closes the
// iterator.
func writeRun(w io.Writer, it *Iterator) error {
	defer it.Close()
	buf := make([]byte, 0, writeBuffer+2*fileBlock)
	var index []byte
	var written, records uint64
	for more := it.Next(); more; {
		start, key := len(buf), indexKey(it.Record())
		index = binary.LittleEndian.AppendUint64(append(index, key[:]...), written+uint64(start))
		index = seal(index, len(index)-indexKeySize-8)

		buf = append(buf, make([]byte, lengthSize)...)
		for ; more && len(buf)-start < fileBlock; more = it.Next() {
			buf = appendFrame(buf, it.Record())
			records++
		}
		binary.LittleEndian.PutUint32(buf[start:], uint32(len(buf)-start-lengthSize))
		buf = seal(buf, start)
		if len(buf) >= writeBuffer || !more {
			if _, err := w.Write(buf); err != nil {
				return err
			}
			written, buf = written+uint64(len(buf)), buf[:0]
		}
	}
	if err := it.Err(); err != nil {
		return err
	}
	tail := binary.LittleEndian.AppendUint64(append(index, magic...), records)
	tail = binary.LittleEndian.AppendUint64(tail, written)
	_, err := w.Write(seal(tail, len(index)))
	return err
}

// A fileRun is a run on disk. The file is open only during a read, so a merge
// of any number of runs holds one file open.
type fileRun struct {
	path    string
	records int64
	indexAt int64
	blocks  int
}

func openFileRun(path string) (*fileRun, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	r := &fileRun{path: path}
	footerAt := info.Size() - int64(footerSize)
	if footerAt < 0 {
		return nil, damaged(r.path)
	}
	var footer [footerSize]byte
	if err := readAt(f, footer[:], footerAt); err != nil {
		return nil, err
	}
	r.records = int64(binary.LittleEndian.Uint64(footer[len(magic):]))
	r.indexAt = int64(binary.LittleEndian.Uint64(footer[len(magic)+8:]))
	indexSize := footerAt - r.indexAt
	if !isSealed(footer[:]) || string(footer[:len(magic)]) != magic || r.indexAt < 0 || indexSize < 0 || indexSize%indexEntrySize != 0 {
		return nil, damaged(r.path)
	}
	r.blocks = int(indexSize / indexEntrySize)
	return r, nil
}

func damaged(path string) error { return fmt.Errorf("%s: %w", path, ErrDamaged) }

func (r *fileRun) size() (records, bytes int64) { return r.records, r.indexAt }

func readAt(f *os.File, buf []byte, offset int64) error {
	_, err := f.ReadAt(buf, offset)
	if errors.Is(err, io.EOF) {
		return damaged(f.Name())
	}
	return err
}

// indexEntry returns the key and offset of a block, or the end of the last one.
func (r *fileRun) indexEntry(f *os.File, block int) (key []byte, offset int64, err error) {
	if block == r.blocks {
		return nil, r.indexAt, nil
	}
	buf := make([]byte, indexEntrySize)
	if err := readAt(f, buf, r.indexAt+int64(block)*indexEntrySize); err != nil {
		return nil, 0, err
	}
	offset = int64(binary.LittleEndian.Uint64(buf[indexKeySize:]))
	if !isSealed(buf) || offset < 0 || offset > r.indexAt {
		return nil, 0, damaged(r.path)
	}
	return buf[:indexKeySize], offset, nil
}

func (r *fileRun) open(lo, hi []byte, bufferSize int) (source, error) {
	f, err := os.Open(r.path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	entry := func(block int) (key []byte, offset int64) {
		if err == nil {
			key, offset, err = r.indexEntry(f, block)
		}
		return key, offset
	}
	// firstBlock finds the first block whose key compares to bound's as sign or higher.
	firstBlock := func(bound []byte, sign int) int {
		want := indexKey(bound)
		return sort.Search(r.blocks, func(block int) bool {
			key, _ := entry(block)
			return bytes.Compare(key, want[:]) >= sign
		})
	}
	s := &fileSource{run: r, end: r.indexAt, bufferSize: bufferSize}
	if len(lo) > 0 {
		_, s.next = entry(max(firstBlock(lo, 0)-1, 0))
	}
	if hi != nil {
		_, s.end = entry(firstBlock(hi, 1))
	}
	return s, err
}

func (r *fileRun) sample(n int) ([][]byte, error) {
	f, err := os.Open(r.path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	keys := make([][]byte, min(n, r.blocks))
	for i := range keys {
		keys[i], _, err = r.indexEntry(f, (2*i+1)*r.blocks/(2*len(keys)))
		if err != nil {
			return nil, err
		}
	}
	return keys, nil
}

type fileSource struct {
	run        *fileRun
	next, end  int64 // offsets of the next block and of the end of the last
	bufferSize int
	buf        []byte
	unread     []byte // the part of buf from next on
}

func (s *fileSource) nextBlock() ([]byte, error) {
	if s.next >= s.end {
		return nil, nil
	}
	if err := s.fill(lengthSize); err != nil {
		return nil, err
	}
	size := lengthSize + int64(binary.LittleEndian.Uint32(s.unread)) + sumSize
	if err := s.fill(size); err != nil {
		return nil, err
	}
	block := s.unread[:size]
	if !isSealed(block) {
		return nil, damaged(s.run.path)
	}
	s.unread, s.next = s.unread[size:], s.next+size
	return block[lengthSize : size-sumSize], nil
}

// fill makes at least need bytes unread.
func (s *fileSource) fill(need int64) error {
	if int64(len(s.unread)) >= need {
		return nil
	}
	if need > s.end-s.next {
		return damaged(s.run.path)
	}
	size := min(max(need, int64(s.bufferSize)), s.end-s.next)
	if int64(len(s.buf)) < size || len(s.buf) > s.bufferSize {
		s.buf = make([]byte, size)
	}
	kept := copy(s.buf, s.unread)
	s.unread = s.buf[:size]
	f, err := os.Open(s.run.path)
	if err != nil {
		return err
	}
	defer f.Close()
	return readAt(f, s.unread[kept:], s.next+int64(kept))
}
