package audit

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/splithash"
)

// A player's record is the hash of a name, and the split of one of their games.
const playerKey = 8

func (s *scanner) addPlayers(g *dataset.Game) error {
	for _, tag := range [...]string{"White", "Black"} {
		if hash, known := splithash.Player(g.Tag(tag)); known {
			s.record = append(binary.BigEndian.AppendUint64(s.record[:0], hash), byte(slices.Index(splits, g.Split)))
			if err := s.players.Add(s.record); err != nil {
				return err
			}
		}
	}
	return nil
}

type playerCounter struct {
	inTrain, inTest bool // of the current player
	tested, seen    int64
}

func (c *playerCounter) add(record []byte) {
	c.inTrain, c.inTest = c.inTrain || record[playerKey] == trainSplit, c.inTest || record[playerKey] == testSplit
}

func (c *playerCounter) endKey([]byte) {
	if c.inTest {
		c.tested++
	}
	if c.inTest && c.inTrain {
		c.seen++
	}
	c.inTrain, c.inTest = false, false
}

func (a *auditor) countPlayers(ctx context.Context) error {
	counters, err := countByKey(ctx, a, a.playerSort, playerKey, "comparing players (games)", func() *playerCounter { return new(playerCounter) })
	if err != nil {
		return err
	}
	var seen int64
	for _, c := range counters {
		a.TestPlayers, seen = a.TestPlayers+c.tested, seen+c.seen
	}
	a.SeenPlayerShare = share(seen, a.TestPlayers)
	return nil
}

// judgePlayers reports how many test players also occur in train. It never warns,
// since that matters only to a study of players.
func (a *auditor) judgePlayers() {
	if a.TestPlayers > 0 {
		a.find("players", OK, "training saw %.1f%% of the %d players of test games; games are split %s", 100*a.SeenPlayerShare, a.TestPlayers, a.data.SplitRule())
	}
}
