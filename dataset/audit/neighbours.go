package audit

import (
	"context"
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
)

// A list of positions names no games, and may be shuffled, so only its boards can
// show that one game is in two splits. Pawns and kings move seldom: they stay the
// same for several moves of a game, yet past the opening few games share them.
// Rows with the same pawns, kings and result are called neighbours here.
const (
	neighbourKey = 8

	// With more pieces or fewer pawns, unrelated games meet too often.
	mostPieces  = 26
	fewestPawns = 6

	manyNeighbours = 0.2
	enoughRows     = 20 // for a share to mean something
)

func (s *scanner) addNeighbour(i, split int) error {
	heldOut := split != trainSplit
	if heldOut && s.rows.Source[i] != dataset.SourceList {
		return nil
	}
	planes := s.rows.Board[i]
	if s.view(i) == board.Black {
		planes = planes.Flip()
	}
	var pieces board.Bitboard
	for _, plane := range planes {
		pieces |= board.Bitboard(plane)
	}
	pawns := board.Bitboard(planes[board.PieceOf(board.White, board.Pawn)] | planes[board.PieceOf(board.Black, board.Pawn)])
	if pieces.Count() > mostPieces || pawns.Count() < fewestPawns {
		return nil
	}
	// Some lists turn every board to the mover's view, so both views get one key.
	result, turnedResult := s.rows.Result[i], s.rows.Result[i]
	if result != dataset.NoResult {
		turnedResult = -result
	}
	key := min(hashStructure(planes, result), hashStructure(planes.Flip(), turnedResult))
	s.record = append(binary.BigEndian.AppendUint64(s.record[:0], key*spread), 0)
	if heldOut {
		s.record[neighbourKey] = heldOutBit
	}
	return s.neighbours.Add(s.record)
}

// spread is odd, and evens out the lesser of two hashes for the sort.
const spread = 0x9e3779b97f4a7c15

func hashStructure(planes [12]uint64, result int8) uint64 {
	key := append(make([]byte, 0, 4*8+1), byte(result))
	for _, color := range [...]board.Color{board.White, board.Black} {
		key = binary.LittleEndian.AppendUint64(key, planes[board.PieceOf(color, board.Pawn)])
		key = binary.LittleEndian.AppendUint64(key, planes[board.PieceOf(color, board.King)])
	}
	return xxh3.Hash(key)
}

// A neighbourCounter counts held-out rows, those with a neighbour in train, and
// those whose neighbours are all held out with them.
type neighbourCounter struct {
	current              [2]int64 // by the last byte of a record
	rows, near, together int64
}

func (c *neighbourCounter) add(record []byte) { c.current[record[neighbourKey]]++ }

func (c *neighbourCounter) endKey([]byte) {
	c.rows += c.current[heldOutBit]
	if c.current[0] > 0 {
		c.near += c.current[heldOutBit]
	} else if c.current[heldOutBit] > 1 {
		c.together += c.current[heldOutBit]
	}
	c.current = [2]int64{}
}

func (a *auditor) countNeighbours(ctx context.Context) error {
	counters, err := countByKey(ctx, a, a.neighbourSort, neighbourKey, "finding neighbours (rows)", func() *neighbourCounter { return new(neighbourCounter) })
	if err != nil {
		return err
	}
	var near, together int64
	for _, c := range counters {
		a.NearLeakRows, near, together = a.NearLeakRows+c.rows, near+c.near, together+c.together
	}
	a.NearLeakShare, a.TogetherShare = share(near, a.NearLeakRows), share(together, a.NearLeakRows)
	return nil
}

// judgeNeighbours allows for chance, which grows with the number of games: a
// split by games shows in the many rows that are held out with their neighbours.
func (a *auditor) judgeNeighbours() {
	if a.NearLeakRows >= enoughRows && a.NearLeakShare > max(manyNeighbours, a.TogetherShare) {
		a.find("leaks", Warning, "%.1f%% of the val and test rows from lists, past the opening, have a near neighbour in train (the same pawns, kings and result), "+
			"so games lie across the splits and validation flatters; build again from the games, or from the list in its games' order, or with --columns game=COLUMN", 100*a.NearLeakShare)
	}
}
