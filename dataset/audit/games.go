package audit

import (
	"context"
	"encoding/binary"
	"math/bits"
)

// A game's record is its id, a generation and a split: one for each of its
// rows, and one for its entry in the games table.
const gameKey = 8

func (s *scanner) addGame(id int64, t task) error {
	s.record = binary.BigEndian.AppendUint64(s.record[:0], uint64(id))
	s.record = binary.BigEndian.AppendUint32(s.record, uint32(t.generation))
	s.record = append(s.record, byte(t.split))
	return s.games.Add(s.record)
}

// gameCounts say how the rows fall into games.
type gameCounts struct {
	generations         map[int]*generationCounts
	straddling, missing int64

	// The game being read, and its rows in one generation.
	splits          uint8
	generation      int
	rows, trainRows int64
}

type generationCounts struct {
	games, rows, trainRows int64
	trainPairs             int64 // of training rows from one game
}

func (g *generationCounts) merge(o *generationCounts) {
	*g = generationCounts{g.games + o.games, g.rows + o.rows, g.trainRows + o.trainRows, g.trainPairs + o.trainPairs}
}

func pairs(n int64) int64 { return n * (n - 1) / 2 }

func (c *gameCounts) add(record []byte) {
	generation, split := int(binary.BigEndian.Uint32(record[gameKey:])), record[gameKey+4]
	if generation != c.generation {
		c.endGeneration()
	}
	c.generation, c.splits = generation, c.splits|1<<split
	if split != gamesSplit {
		c.rows++
	}
	if split == trainSplit {
		c.trainRows++
	}
}

func (c *gameCounts) endGeneration() {
	if c.rows > 0 {
		entry(c.generations, c.generation).merge(&generationCounts{1, c.rows, c.trainRows, pairs(c.trainRows)})
	}
	c.rows, c.trainRows = 0, 0
}

func (c *gameCounts) endKey([]byte) {
	c.endGeneration()
	if bits.OnesCount8(c.splits&^(1<<gamesSplit)) > 1 {
		c.straddling++
	}
	if c.splits&(1<<gamesSplit) == 0 {
		c.missing++
	}
	c.splits = 0
}

func newGameCounts() *gameCounts { return &gameCounts{generations: map[int]*generationCounts{}} }

func (a *auditor) countGames(ctx context.Context) (*gameCounts, error) {
	counters, err := countByKey(ctx, a, a.gameSort, gameKey, "grouping games (rows)", newGameCounts)
	if err != nil {
		return nil, err
	}
	all := newGameCounts()
	for _, c := range counters {
		all.straddling, all.missing = all.straddling+c.straddling, all.missing+c.missing
		for generation, counts := range c.generations {
			entry(all.generations, generation).merge(counts)
		}
	}
	a.StraddlingGames = all.straddling
	return all, nil
}

// independentRows estimates from how many games some rows with one side to move
// come. A game's rows share its result, so they are no more evidence than one.
func (c *gameCounts) independentRows(generation int, rows int64) float64 {
	g := entry(c.generations, generation)
	return min(float64(rows), 2*float64(rows)*share(g.games, g.rows))
}
