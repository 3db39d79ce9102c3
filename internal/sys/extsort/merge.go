package extsort

import (
	"bytes"
	"context"
	"math"
	"math/bits"
)

// An Iterator yields a range of records in order. It belongs to one goroutine.
type Iterator struct {
	ctx     context.Context
	hi      []byte
	cursors []cursor
	// tree is a tournament over the cursors: node n holds the loser of the
	// match between the winners below it, and node 0 the overall winner.
	tree    []player
	started bool
	err     error
	scratch *scratch // holds the earlier passes of a wide merge
}

type cursor struct {
	record []byte // nil at the end
	block  []byte // the records after it
	source source
}

type player struct {
	prefix uint64 // of the cursor's record; the highest value at its end
	cursor int
}

// merge reads runs in a single pass. A failure shows in the result's Err.
func merge(ctx context.Context, runs []run, lo, hi []byte, bufferSize int) *Iterator {
	it := &Iterator{ctx: ctx, hi: hi, cursors: make([]cursor, len(runs)), tree: make([]player, len(runs)), err: ctx.Err()}
	for i := 0; i < len(runs) && it.err == nil; i++ {
		c := &it.cursors[i]
		c.source, it.err = runs[i].open(lo, hi, bufferSize)
		if it.err != nil {
			break
		}
		for it.advance(c); c.record != nil && bytes.Compare(c.record, lo) < 0; {
			it.advance(c)
		}
	}
	if len(runs) > 0 && it.err == nil {
		it.tree[0] = it.play(1)
	}
	return it
}

// play fills the tree from node n down and returns the winner there.
func (it *Iterator) play(n int) player {
	if i := n - len(it.cursors); i >= 0 {
		return player{it.cursors[i].prefix(), i}
	}
	winner, loser := it.play(2*n), it.play(2*n+1)
	if it.before(loser.cursor, winner.cursor) {
		winner, loser = loser, winner
	}
	it.tree[n] = loser
	return winner
}

func (c *cursor) prefix() uint64 {
	if c.record == nil {
		return math.MaxUint64
	}
	return prefixOf(c.record)
}

func (it *Iterator) before(i, j int) bool {
	a, b := it.cursors[i].record, it.cursors[j].record
	return a != nil && (b == nil || bytes.Compare(a, b) < 0)
}

// advance moves a cursor to its next record.
func (it *Iterator) advance(c *cursor) {
	if len(c.block) == 0 {
		it.err = it.ctx.Err()
		if it.err == nil {
			c.block, it.err = c.source.nextBlock()
		}
		if len(c.block) == 0 {
			c.record = nil
			return
		}
	}
	var ok bool
	c.record, c.block, ok = cutFrame(c.block)
	if !ok {
		it.err = ErrDamaged
	}
}

// Next moves to the next record. It returns false at the end or on an error.
func (it *Iterator) Next() bool {
	if it.err != nil || len(it.tree) == 0 {
		return false
	}
	if it.started {
		it.replaceWinner()
	}
	it.started = true
	record := it.Record()
	if record == nil || it.hi != nil && bytes.Compare(record, it.hi) >= 0 {
		it.tree = nil
		return false
	}
	return it.err == nil
}

// replaceWinner advances the winning cursor and replays its matches.
func (it *Iterator) replaceWinner() {
	tree := it.tree
	winner := tree[0].cursor
	c := &it.cursors[winner]
	it.advance(c)
	prefix := c.prefix()
	for n := uint(winner+len(tree)) / 2; n > 0; n /= 2 {
		other := &tree[n]
		// Shuffled keys would mispredict a branch every other time, so the
		// players are swapped through a mask.
		_, less := bits.Sub64(other.prefix, prefix, 0)
		if other.prefix == prefix && it.before(other.cursor, winner) {
			less = 1
		}
		prefixSwap, cursorSwap := (other.prefix^prefix)&-less, (other.cursor^winner)&-int(less)
		other.prefix, other.cursor = other.prefix^prefixSwap, other.cursor^cursorSwap
		prefix, winner = prefix^prefixSwap, winner^cursorSwap
	}
	tree[0] = player{prefix, winner}
}

// Record returns the current record. It must not be changed, and is valid only
// until the next call of Next.
func (it *Iterator) Record() []byte { return it.cursors[it.tree[0].cursor].record }

// Err returns the error that ended the iteration, if any.
func (it *Iterator) Err() error { return it.err }

// Close releases the iterator's buffers and temporary files.
func (it *Iterator) Close() error {
	it.cursors, it.tree = nil, nil
	if it.scratch == nil {
		return nil
	}
	return it.scratch.remove()
}
