package collections

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/chessmill/chessmill/internal/sys/extsort"
)

// Games are sorted twice. The first sort brings together the games of each
// "EVENT, SITE" by date, and within a date each game's copies, so one walk finds
// every START and drops the copies while it holds a single game in memory. The
// second sort gives the order of the output. Their records are:
//
//	grouped  hash of tournament, date, hash of identity, rank, line, key length
//	final    key, rank, rest of the line, key length
//
// The key is the line up to WHITE. No key is a prefix of another, so inverting its
// bytes reverses the order. The rank is the game's place in the input, and is inverted
// in the same way.
const (
	hashSize     = 16
	rankSize     = 8
	lengthSize   = 4
	identityAt   = hashSize + len(date{})
	rankAt       = identityAt + hashSize
	lineAt       = rankAt + rankSize
	shortestLine = 10 // a main line up to this long does not identify a game
)

func convertSorted(ctx context.Context, texts *texts, opts *Options, out output) (Summary, error) {
	// Both sorts hold their memory at the same time. The rest is for the log, chunks and
	// garbage.
	grouped, final, copies := texts.newSorter(40), texts.newSorter(40), texts.newSorter(5)
	defer grouped.Close()
	defer final.Close()
	defer copies.Close()

	groupers := make([]*grouper, texts.Threads)
	for i := range groupers {
		groupers[i] = &grouper{opts: opts, writer: grouped.NewWriter(ctx)}
	}
	sum, err := convertAll(ctx, texts, opts, out, groupers)
	for _, g := range groupers {
		if err == nil {
			err = g.writer.Flush()
		}
	}
	if err == nil {
		err = walkGroups(ctx, texts, opts, grouped, final, copies)
	}
	if err = cmp.Or(err, grouped.Close()); err != nil {
		return Summary{}, err
	}
	kept := sum.Written
	if sum.Written, err = writeSorted(ctx, texts, final, out, opts.Reverse); err != nil {
		return Summary{}, err
	}
	sum.Duplicates = kept - sum.Written
	return sum, writeCopyLog(ctx, opts.CopyLog, copies)
}

func (in Input) newSorter(percentOfMemory int64) *extsort.Sorter {
	return extsort.New(extsort.Options{Memory: max(in.Memory/100*percentOfMemory, 1), Threads: in.Threads, Dir: in.TempDir})
}

// A grouper feeds one worker's games to the first sort.
type grouper struct {
	opts     *Options
	writer   *extsort.Writer
	record   []byte
	identity []byte
}

func (p *grouper) add(g *game, rank uint64) error {
	record, ends := g.appendLine(append(p.record[:0], make([]byte, lineAt)...), p.opts.Reverse)
	line := record[lineAt:]
	identity := line
	if p.opts.SameMoves {
		p.identity = appendMainLine(append(append(p.identity[:0], line[:ends.prefix]...), '\n'), g.moves)
		if len(p.identity)-ends.prefix-len("\n ") > shortestLine {
			identity = p.identity
		}
	}
	if p.opts.Reverse {
		rank = ^rank
	}
	putHash(record, line[len(g.date):ends.tournament])
	copy(record[hashSize:], g.date[:])
	putHash(record[identityAt:], identity)
	binary.BigEndian.PutUint64(record[rankAt:], rank)
	p.record = binary.BigEndian.AppendUint32(record, uint32(ends.key))
	return p.writer.Add(p.record)
}

func putHash(dst, text []byte) {
	hash := xxh3.Hash128(text).Bytes()
	copy(dst, hash[:])
}

// cutLength splits a record from the length at its end.
func cutLength(record []byte) (rest []byte, length int) {
	end := len(record) - lengthSize
	return record[:end], int(binary.BigEndian.Uint32(record[end:]))
}

func invert(key []byte) {
	for ; len(key) >= 8; key = key[8:] {
		binary.LittleEndian.PutUint64(key, ^binary.LittleEndian.Uint64(key))
	}
	for i := range key {
		key[i] = ^key[i]
	}
}

// walkGroups feeds the second sort from the first, a range of tournaments on
// each core.
func walkGroups(ctx context.Context, texts *texts, opts *Options, grouped, final, copies *extsort.Sorter) error {
	sorted, err := grouped.Finish()
	if err != nil {
		return err
	}
	cuts, err := sorted.Cuts(texts.Threads, hashSize)
	if err != nil {
		return err
	}
	var progressLock sync.Mutex
	var done int64
	total := sorted.Size()
	report := func(size int) {
		progressLock.Lock()
		defer progressLock.Unlock()
		done += int64(size)
		texts.Progress("sorting (bytes)", done, total)
	}
	return sorted.Ranges(ctx, cuts, func(_ int, it *extsort.Iterator) error {
		w := walker{opts: opts, final: final.NewWriter(ctx), copies: copies.NewWriter(ctx)}
		for unreported := 0; it.Next(); {
			if err := w.add(it.Record()); err != nil {
				return err
			}
			unreported += len(it.Record())
			if unreported >= texts.chunkSize {
				report(unreported)
				unreported = 0
			}
		}
		return cmp.Or(w.endGroup(), w.final.Flush(), w.copies.Flush())
	})
}

// writeSorted writes the records of the second sort as lines, and counts them.
func writeSorted(ctx context.Context, texts *texts, final *extsort.Sorter, out output, reverse bool) (int64, error) {
	sorted, err := final.Finish()
	if err != nil {
		return 0, err
	}
	it := sorted.Range(ctx, nil, nil)
	defer it.Close()
	var done int64
	total := sorted.Size()
	return sorted.Len(), pipeline{
		read: func(c *chunk) error {
			for len(c.out) < texts.chunkSize && it.Next() {
				c.out = append(appendFinalLine(c.out, it.Record(), reverse), '\n')
				done += int64(len(it.Record()))
			}
			texts.Progress("writing (bytes)", done, total)
			if len(c.out) == 0 {
				return cmp.Or(it.Err(), io.EOF)
			}
			return nil
		},
		work: func(_ int, c *chunk) error { out.prepare(c); return nil },
		emit: out.write,
	}.run(ctx, texts.Threads)
}

func appendFinalLine(dst, record []byte, reverse bool) []byte {
	record, keyLength := cutLength(record)
	dst = append(dst, record[:keyLength]...)
	if reverse {
		invert(dst[len(dst)-keyLength:])
	}
	return append(dst, record[keyLength+rankSize:]...)
}

// A walker goes through a range of the first sort. A group is a game's copies,
// which come in the order of the output.
type walker struct {
	opts          *Options
	final, copies *extsort.Writer
	season        season
	head          []byte // the group's first record, up to its line
	best          []byte // the final record of its longest line
	bestLength    int
	distinct      map[string]bool // its lines, if they differ and a log is wanted
}

func (w *walker) add(record []byte) error {
	record, keyLength := cutLength(record)
	line := record[lineAt:]
	if len(w.head) > 0 && bytes.Equal(record[:rankAt], w.head[:rankAt]) {
		w.noteCopy(line)
		if len(line) > w.bestLength {
			w.setBest(line, keyLength)
		}
		return nil
	}
	if err := w.endGroup(); err != nil {
		return err
	}
	if !bytes.HasPrefix(w.head, record[:hashSize]) {
		w.season = season{}
	}
	w.season.join(date(record[hashSize:]))
	w.head = append(w.head[:0], record[:lineAt]...)
	w.setBest(line, keyLength)
	return nil
}

func (w *walker) setBest(line []byte, keyLength int) {
	start := w.season.start[:]
	best := append(append(w.best[:0], start...), line[len(start):keyLength]...)
	if w.opts.Reverse {
		invert(best)
	}
	best = append(append(best, w.head[rankAt:]...), line[keyLength:]...)
	w.best, w.bestLength = binary.BigEndian.AppendUint32(best, uint32(keyLength)), len(line)
}

func (w *walker) endGroup() error {
	if len(w.head) == 0 {
		return nil
	}
	if err := w.logCopies(); err != nil {
		return err
	}
	return w.final.Add(w.best)
}
