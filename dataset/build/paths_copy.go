package build

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/internal/spill"
	"github.com/chessmill/chessmill/dataset/internal/table"
	"github.com/chessmill/chessmill/pgn"
)

// An older dataset may hold absolute paths, so every path that is copied from one
// passes through storedPath.

func storedInputs(f *dataset.Form, inputs []dataset.Input) []dataset.Input {
	stored := append([]dataset.Input{}, inputs...)
	for i := range stored {
		stored[i].Path = storedPath(f, stored[i].Path)
	}
	return stored
}

func storedLabellers(f *dataset.Form, labellers []dataset.Labeller) []dataset.Labeller {
	stored := make([]dataset.Labeller, len(labellers))
	for i, l := range labellers {
		stored[i] = storedLabeller(f, l)
	}
	return stored
}

// fault returns a line of skipped.jsonl as it may be stored.
func (s storedPaths) fault(f *dataset.Form, line []byte) []byte {
	var fault pgn.Fault
	if json.Unmarshal(line, &fault) != nil || s.of(f, fault.File) == fault.File {
		return line
	}
	fault.File = s.of(f, fault.File)
	var out bytes.Buffer
	_ = encodeFault(&out, &fault) // writing to a buffer cannot fail
	return out.Bytes()
}

// storeGames writes a shard of the games table into the work folder, if a path in
// it must change, and reports whether it did.
func (r *Rewriter) storeGames(ctx context.Context, shard int) (_ dataset.Shard, written bool, err error) {
	chunks, err := r.source.ShardChunks(shard)
	maker := &gamesCopier{Rewriter: r, chunks: chunks, paths: storedPaths{}, schema: r.form.RowSchema().Games()}
	for i := 0; i < len(chunks) && !written && err == nil; i++ {
		var games []dataset.Game
		games, err = r.source.ReadGames(chunks[i])
		written = slices.ContainsFunc(games, func(g dataset.Game) bool { return maker.paths.of(&r.form, g.File) != g.File })
	}
	old := r.source.Shards[shard]
	if !written {
		return old, false, err
	}
	file := shardFile{
		Shard: dataset.Shard{Path: old.Path, Split: old.Split, Generation: old.Generation},
		work:  r.work, schema: maker.schema, advance: func(int64) {},
	}
	stored, err := file.write(ctx, 1, func() chunkMaker { return maker })
	return stored, true, err
}

// A gamesCopier is a chunkMaker for chunks of the source's games table.
type gamesCopier struct {
	*Rewriter
	chunks []dataset.Chunk
	paths  storedPaths
	schema *table.Schema
	games  spill.GamesChunk
}

func (c *gamesCopier) take() (rows, mined int, err error) {
	c.games.Reset()
	if len(c.chunks) == 0 {
		return 0, 0, nil
	}
	games, err := c.source.ReadGames(c.chunks[0])
	c.chunks = c.chunks[1:]
	for _, g := range games {
		g.File = c.paths.of(&c.form, g.File)
		c.games.AddGame(&g)
	}
	return c.games.Rows, 0, err
}

func (c *gamesCopier) encode(chunk *table.Chunk) error {
	return chunk.Encode(c.schema, c.games.Rows, c.games.Columns[:])
}
