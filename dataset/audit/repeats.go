package audit

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/sys/extsort"
)

// A position's record is a hash that spreads the sort, the whole position so
// that no collision can count, and a byte on where the row lies.
const (
	hashSize    = 8
	positionKey = hashSize + 4*8 + 3

	heldOutBit = 1 // in val or test
	lateBit    = 2
	latePly    = 20
)

// Shares above these get a warning.
const (
	manyDuplicates = 0.25
	manyLeaks      = 0.25
	manyLateLeaks  = 0.05
)

func appendPosition(record []byte, rows *dataset.Batch, i, split int) []byte {
	// Four bitboards hold each square's piece as a number from 1 to 12.
	var digits [4]uint64
	for piece, plane := range &rows.Board[i] {
		for digit := range digits {
			digits[digit] |= plane & -uint64((piece+1)>>digit&1)
		}
	}
	record = append(record, make([]byte, hashSize)...)
	for _, digit := range digits {
		record = binary.LittleEndian.AppendUint64(record, digit)
	}
	record = append(record, byte(rows.State(i).Turn()), byte(rows.Castling[i]), byte(rows.EnPassant[i]))
	binary.BigEndian.PutUint64(record, xxh3.Hash(record[hashSize:]))

	var place byte
	if split != trainSplit {
		place |= heldOutBit
	}
	if rows.Ply[i] >= latePly {
		place |= lateBit
	}
	return append(record, place)
}

func positionOf(record []byte) (planes encode.Planes, state encode.State) {
	for piece := range planes {
		planes[piece] = ^uint64(0)
		for digit := range 4 {
			planes[piece] &= binary.LittleEndian.Uint64(record[hashSize+8*digit:]) ^ (uint64((piece+1)>>digit&1) - 1)
		}
	}
	tail := record[positionKey-3:]
	return planes, encode.State{BlackToMove: board.Color(tail[0]) == board.Black, Castling: int8(tail[1]), EnPassant: int8(tail[2])}
}

// A keyCounter is told of each sorted record, and of the end of each run with one key.
type keyCounter interface {
	add(record []byte)
	endKey(key []byte)
}

// countByKey feeds a sorter's records to counters side by side, and returns the counters.
func countByKey[C keyCounter](ctx context.Context, a *auditor, sorter *extsort.Sorter, keySize int, stage string, newCounter func() C) ([]C, error) {
	sorted, err := sorter.Finish()
	if err != nil {
		return nil, err
	}
	cuts, err := sorted.Cuts(4*a.Threads, keySize)
	if err != nil {
		return nil, err
	}
	counters := make([]C, len(cuts)+1)
	var done atomic.Int64
	return counters, sorted.Ranges(ctx, cuts, func(i int, records *extsort.Iterator) error {
		const reportEvery = 1 << 16
		counters[i] = newCounter()
		var key []byte
		for n := 1; records.Next(); n++ {
			record := records.Record()
			if key != nil && !bytes.Equal(key, record[:keySize]) {
				counters[i].endKey(key)
			}
			key = append(key[:0], record[:keySize]...)
			counters[i].add(record)
			if n%reportEvery == 0 {
				a.Progress(stage, done.Add(reportEvery), sorted.Len())
			}
		}
		if key != nil {
			counters[i].endKey(key)
		}
		return nil
	})
}

// A positionCounter counts rows by the last byte of their records.
type positionCounter struct {
	current, rows, seenInTrain [4]int64
	distinct                   int64
	frequent                   []frequentPosition
}

type frequentPosition struct {
	key  []byte
	rows int64
}

func (c *positionCounter) add(record []byte) { c.current[record[positionKey]]++ }

func (c *positionCounter) endKey(key []byte) {
	var rows int64
	for place, n := range c.current {
		rows, c.rows[place] = rows+n, c.rows[place]+n
		if c.current[0]+c.current[lateBit] > 0 {
			c.seenInTrain[place] += n
		}
	}
	c.current, c.distinct = [4]int64{}, c.distinct+1
	if rows > 1 && (len(c.frequent) < exampleCount || rows > c.frequent[exampleCount-1].rows) {
		c.noteFrequent(frequentPosition{bytes.Clone(key), rows})
	}
}

func (c *positionCounter) noteFrequent(positions ...frequentPosition) {
	c.frequent = append(c.frequent, positions...)
	slices.SortStableFunc(c.frequent, func(a, b frequentPosition) int { return cmp.Compare(b.rows, a.rows) })
	c.frequent = c.frequent[:min(len(c.frequent), exampleCount)]
}

// countPositions works out the duplicates and the leaks.
func (a *auditor) countPositions(ctx context.Context) error {
	counters, err := countByKey(ctx, a, a.positionSort, positionKey, "comparing positions (rows)", func() *positionCounter { return new(positionCounter) })
	if err != nil {
		return err
	}
	var all positionCounter
	var rows int64
	for _, c := range counters {
		for place, n := range c.rows {
			rows, all.rows[place], all.seenInTrain[place] = rows+n, all.rows[place]+n, all.seenInTrain[place]+c.seenInTrain[place]
		}
		a.Positions += c.distinct
		all.noteFrequent(c.frequent...)
	}
	const early, late = heldOutBit, heldOutBit | lateBit
	a.DuplicateShare = share(rows-a.Positions, rows)
	a.LeakShare = share(all.seenInTrain[early]+all.seenInTrain[late], all.rows[early]+all.rows[late])
	a.LateLeakShare = share(all.seenInTrain[late], all.rows[late])

	a.Repeated = []Example{}
	for _, position := range all.frequent {
		planes, state := positionOf(position.key)
		if a.data.Flips(state.Turn()) {
			planes = planes.Flip()
		}
		note := fmt.Sprintf("%d rows (%.2f%%); %s to move", position.rows, 100*share(position.rows, rows), state.Turn())
		a.Repeated = append(a.Repeated, Example{Board: planes, Note: note})
	}
	return nil
}

func (a *auditor) judgeRepeats() {
	duplicates := fmt.Sprintf("%.1f%% of the rows repeat a position", 100*a.DuplicateShare)
	if a.DuplicateShare > manyDuplicates {
		a.find("duplicates", Warning, "%s; build with --dedupe, or with --min-ply to thin out the openings", duplicates)
	}
	a.otherwise("duplicates", "%s", duplicates)

	leaks := fmt.Sprintf("%.1f%% of the val and test rows show a position that is in train too; from move 11 on, %.1f%%", 100*a.LeakShare, 100*a.LateLeakShare)
	if a.StraddlingGames > 0 {
		a.find("leaks", Warning, "%d games have rows in more than one split, which flatters validation; build the dataset again", a.StraddlingGames)
	}
	if a.LeakShare > manyLeaks || a.LateLeakShare > manyLateLeaks {
		a.find("leaks", Warning, "%s; with --dedupe each position is in one split only", leaks)
	}
	a.judgeNeighbours()
	if a.NearLeakRows > 0 {
		leaks += fmt.Sprintf("; of those from lists, %.1f%% have a near neighbour there", 100*a.NearLeakShare)
	}
	if a.Rows[dataset.Val]+a.Rows[dataset.Test] == 0 {
		a.otherwise("leaks", "there are no val or test rows")
	}
	a.otherwise("leaks", "%s", leaks)
}
