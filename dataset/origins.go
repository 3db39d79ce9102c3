package dataset

import (
	"bytes"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/chessmill/chessmill/dataset/internal/schema"
	"github.com/chessmill/chessmill/dataset/internal/table"
	"github.com/chessmill/chessmill/internal/formats"
)

// An Origin says where an entry of the games table comes from. It is far
// cheaper to read than a Game.
type Origin struct {
	ID     int64
	Source int8
	File   string
	Moves  int    // half-moves
	Line   uint64 // a hash of its first position and its moves
	// Group is shared by the entries that are parts of one game, and is otherwise empty.
	Group string
}

// ReadOrigins returns the origins of a split's entries in a chunk of the games table.
func (d *Dataset) ReadOrigins(c Chunk, split Split) ([]Origin, error) {
	if d.InPlace() {
		return d.viewOrigins(c, split)
	}
	columns, err := d.readGameColumns(c, schema.GameColumns)
	if err != nil {
		return nil, err
	}
	var origins []Origin
	for row, id := range table.Values[int64](columns[schema.GameID].Data) {
		if string(columns[schema.GameSplit].At(row)) != string(split) {
			continue
		}
		o := Origin{ID: id, Source: int8(columns[schema.GameSource].Data[row]), File: string(columns[schema.GameFile].At(row))}
		moves := columns[schema.GameMoves].At(row)
		o.Line = xxh3.HashSeed(moves, xxh3.Hash(columns[schema.GameStart].At(row)))
		if len(moves) > 0 {
			o.Moves = 1 + bytes.Count(moves, []byte(" "))
		}
		if tags := columns[schema.GameTags].At(row); bytes.Contains(tags, []byte(formats.SplitTag)) {
			var g Game
			if err := g.loadTags(string(tags)); err != nil {
				return nil, d.explain(c.Shard, fmt.Errorf("%w: game %d: %w", ErrDamaged, id, err))
			}
			o.Group = g.Tag(formats.SplitTag)
		}
		origins = append(origins, o)
	}
	return origins, nil
}

// FindGames returns the games whose ids are wanted, in one pass over the games table.
func (d *Dataset) FindGames(wanted func(id int64) bool) (map[int64]*Game, error) {
	chunks, err := d.Chunks(Games)
	if err != nil {
		return nil, err
	}
	if d.InPlace() {
		return d.findInView(chunks, wanted)
	}
	games := map[int64]*Game{}
	for _, c := range chunks {
		columns, err := d.readGameColumns(c, schema.GameColumns)
		if err != nil {
			return nil, err
		}
		for row, id := range table.Values[int64](columns[schema.GameID].Data) {
			if !wanted(id) {
				continue
			}
			games[id] = new(Game)
			if err := games[id].load(columns, row); err != nil {
				return nil, d.explain(c.Shard, err)
			}
		}
	}
	return games, nil
}
