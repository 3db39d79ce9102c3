package dataset

import (
	"bytes"
	"context"
	"fmt"

	"github.com/chessmill/chessmill/dataset/internal/schema"
	"github.com/chessmill/chessmill/dataset/internal/table"
)

// EachGame visits the entries of the games table that were not mined, with the input file
// of each, and whether the clock decided it. A dataset that is read in place has no such table.
func (d *Dataset) EachGame(ctx context.Context, visit func(id int64, file []byte, onTime bool)) error {
	if d.InPlace() {
		return nil
	}
	chunks, err := d.Chunks(Games)
	if err != nil {
		return err
	}
	d.Prefetch(chunks[:min(len(chunks), 64)]...)
	for _, c := range chunks {
		columns, err := d.readGameColumns(c, schema.GameColumns)
		if err != nil {
			return err
		}
		for row, id := range table.Values[int64](columns[schema.GameID].Data) {
			if columns[schema.GameSource].Data[row] == SourceMined {
				continue
			}
			var g Game
			if tag := terminations(columns[schema.GameTags].At(row)); tag != nil {
				if err := g.loadTags(string(tag)); err != nil {
					return d.explain(c.Shard, fmt.Errorf("%w: game %d: %w", ErrDamaged, id, err))
				}
			}
			visit(id, columns[schema.GameFile].At(row), g.DecidedByClock())
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// terminations returns the tags if they may tell of the clock, and otherwise nil. Decoding all would be slow.
func terminations(tags []byte) []byte {
	_, rest, _ := bytes.Cut(tags, []byte(`"Termination`))
	if rest = bytes.ReplaceAll(rest, []byte(`"TimeControl"`), nil); bytes.Contains(bytes.ToLower(rest), []byte("time")) {
		return tags
	}
	return nil
}
