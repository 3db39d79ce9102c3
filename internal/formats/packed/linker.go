package packed

import (
	"encoding/binary"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/pgn"
)

const (
	// maxChain is the most records in a chain, and the most that a dataset's games may
	// have.
	maxChain = 10_000
	// maxLinked is the most chains that are taken for one game. In sorted endgames, every
	// chain may seem to follow from the one before.
	maxLinked = 500
)

// A Linker gathers records into chains, and finds the chains that come from one game:
// a generator that leaves a position out must begin a new chain. It holds chains back
// for as long as each seems to continue the one before, and gives them all the same
// formats.SplitTag.
type Linker struct {
	// BlockEnd is that of the block in which the next chain begins, if the format has blocks.
	BlockEnd int64

	span  formats.Span    // of those held
	held  []formats.Chain // the last is open
	last  board.Position  // of the latest record
	bytes []byte
}

// Begin opens a chain, whose first record is of the position p.
func (l *Linker) Begin(sink formats.Sink, p *board.Position, result board.Result, offset int64) error {
	if n := len(l.held); n > 0 && (n == maxLinked || l.held[n-1].Result != result || !formats.Follows(&l.last, p)) {
		if err := l.Flush(sink, offset); err != nil {
			return err
		}
	}
	if len(l.held) == 0 {
		l.span = formats.Span{Start: offset, BlockEnd: l.BlockEnd}
	}
	l.open(p, result, offset)
	return nil
}

func (l *Linker) open(p *board.Position, result board.Result, offset int64) {
	if len(l.held) == cap(l.held) {
		l.held = append(l.held, formats.Chain{})
	} else {
		l.held = l.held[:len(l.held)+1]
	}
	c := &l.held[len(l.held)-1]
	c.Game = pgn.Game{Start: *p, Result: result, Offset: offset, Moves: c.Moves[:0], Evals: c.Evals[:0], Tags: c.Tags[:0]}
	c.Scores, c.Best, l.last = c.Scores[:0], c.Best[:0], *p
}

// Add appends a record to the open chain. Only its last may have no move.
func (l *Linker) Add(p *board.Position, move board.Move, score board.Score) {
	c := &l.held[len(l.held)-1]
	if len(c.Scores) == maxChain {
		l.open(p, c.Result, c.Offset)
		c = &l.held[len(l.held)-1]
	}
	c.Scores, l.last = append(c.Scores, score), *p
	if move != board.NoMove {
		c.Moves = append(c.Moves, move)
	}
}

// SetBest gives the engine's choice in the record that was added last. It is for every record or none.
func (l *Linker) SetBest(move board.Move) {
	c := &l.held[len(l.held)-1]
	c.Best = append(c.Best, move)
}

// Reset drops what an error has left behind.
func (l *Linker) Reset() { l.held = l.held[:0] }

// Flush hands on the chains that are held, which end at the given offset.
func (l *Linker) Flush(sink formats.Sink, end int64) error {
	defer l.Reset()
	l.span.End = end
	whole := l.hash()
	var name string
	if len(l.held) > 1 {
		name = strconv.FormatUint(whole, 16)
	}
	for i := range l.held {
		c := &l.held[i]
		c.Whole, c.Span = whole, l.span
		if name != "" {
			c.Tags = append(c.Tags, pgn.Tag{Name: formats.SplitTag, Value: name})
		}
		if len(c.Moves) > 0 {
			c.Evals = append(append(c.Evals, c.Scores[1:]...), board.NoScore)[:len(c.Moves)]
		}
		if err := sink.Chain(c); err != nil {
			return err
		}
	}
	return nil
}

// hash goes into the ids of games, and so is part of the dataset format.
func (l *Linker) hash() uint64 {
	le, bytes := binary.LittleEndian, l.bytes[:0]
	for i := range l.held {
		c := &l.held[i]
		bytes = le.AppendUint64(bytes, c.Start.Hash())
		for _, move := range c.Moves {
			bytes = le.AppendUint16(bytes, uint16(move))
		}
		for _, score := range c.Scores {
			bytes = le.AppendUint16(bytes, uint16(score))
		}
	}
	l.bytes = bytes
	return xxh3.Hash(bytes)
}
