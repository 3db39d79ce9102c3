package dataset

import (
	"bytes"

	"github.com/zeebo/xxh3"

	"github.com/chessmill/chessmill/internal/formats"
)

// A View makes rows out of files that are not shards, as package dataset/inplace does.
// Its rows are not shuffled: a chunk has whole games, though the chunks are in a random order.
type View interface {
	// Chunks lists the chunks of Manifest.Shards[shard].
	Chunks(shard int) []Chunk
	Read(c Chunk, columns Columns, b *Batch) error
	// Games returns the wanted games of a split in a chunk of the games table. The zero values are for all.
	Games(c Chunk, split Split, wanted func(id int64) bool) ([]Game, error)
	Game(id int64) (*Game, error)
}

// Viewing returns a dataset that reads through a view. The manifest's shards are no files.
func Viewing(v View, name, hash string, m Manifest) *Dataset {
	return &Dataset{Manifest: m, Dir: name, hash: hash, rows: m.RowSchema(), view: v}
}

// InPlace reports whether the dataset reads through a View.
func (d *Dataset) InPlace() bool { return d.view != nil }

func (d *Dataset) viewOrigins(c Chunk, split Split) ([]Origin, error) {
	games, err := d.view.Games(c, split, nil)
	origins := make([]Origin, len(games))
	var moves []byte
	for i := range games {
		g := &games[i]
		moves = moves[:0]
		for _, move := range g.Moves {
			moves = append(move.AppendUCI(moves, g.Start.Chess960()), ' ')
		}
		line := xxh3.HashSeed(bytes.TrimSpace(moves), xxh3.Hash(g.Start.AppendMarkedFEN(nil)))
		origins[i] = Origin{ID: g.ID, Source: g.Source, File: g.File, Moves: len(g.Moves), Line: line, Group: g.Tag(formats.SplitTag)}
	}
	return origins, err
}

func (d *Dataset) findInView(chunks []Chunk, wanted func(id int64) bool) (map[int64]*Game, error) {
	found := map[int64]*Game{}
	for _, c := range chunks {
		games, err := d.view.Games(c, "", wanted)
		if err != nil {
			return nil, err
		}
		for i := range games {
			found[games[i].ID] = &games[i]
		}
	}
	return found, nil
}
