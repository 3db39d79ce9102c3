package mine

import (
	"cmp"
	"context"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	outputs "github.com/chessmill/chessmill/internal/sys/output"
)

// checkNames refuses an EPD or PGN output that is also an input or has another format's ending. Within
// the dataset's folder it must have its usual ending. newReader checks the outputs against the files
// of games.
func (o *Options) checkNames() error {
	inputs := []string{o.Model, o.ModelEngine, o.Engines.Weights, o.Engines.Program}
	formats := [3]string{".epd", ".pgn", ".epd"}
	for i, path := range o.Files.list() {
		target := outputs.Target{Path: path, Format: formats[i], Inputs: inputs, Appended: true}
		if outputs.Format(path) != target.Format {
			target.Inputs = append(target.Inputs, o.Dataset)
		}
		if err := target.Check(); path != "" && err != nil {
			return err
		}
	}
	return nil
}

// checkOutputs fails now, not after hours of search, if something cannot be written.
func (o *Options) checkOutputs(ctx context.Context) error {
	if err := cmp.Or(o.checkNames(), o.Files.check()); err != nil || o.Dataset == "" {
		return err
	}
	writer, err := o.newWriter(ctx, nil)
	if err == nil {
		writer.Abort()
	}
	return err
}

func (o *Options) newWriter(ctx context.Context, engine *dataset.Labeller) (*build.Writer, error) {
	options := build.Defaults()
	options.Append, options.Labeller, options.Progress = true, engine, o.Progress
	return build.NewWriter(ctx, o.Dataset, options)
}

// appendRows adds the findings of all entries to the dataset, and returns how
// many rows were new to it. Repeating it does no harm.
func (o *Options) appendRows(ctx context.Context, engine *dataset.Labeller, entries func(visit func(*entry) error) error) (int64, error) {
	if o.Dataset == "" {
		return 0, nil
	}
	writer, err := o.newWriter(ctx, engine)
	if err != nil {
		return 0, err
	}
	defer writer.Abort()
	rows := rowCollector{writer: writer, keepAll: o.KeepAll}
	if err := entries(rows.add); err != nil {
		return 0, err
	}
	if err := rows.flush(); err != nil || rows.game == nil {
		return 0, err
	}
	summary, err := writer.Commit()
	if err != nil {
		return 0, err
	}
	var added int64
	for _, n := range summary.Rows {
		added += n
	}
	return added, nil
}

// rowCollector gathers a game's rows from all its entries, so that the writer gets each game once.
type rowCollector struct {
	writer  *build.Writer
	keepAll bool
	game    *game // the latest that gave a row
	labels  []build.Label
}

func (c *rowCollector) add(e *entry) error {
	for _, f := range e.Findings {
		if f.Verdict == dull && !c.keepAll {
			continue
		}
		if c.game == nil || c.game.Number != e.Game.Number {
			if err := c.flush(); err != nil {
				return err
			}
			c.game = e.Game
		}
		position := &c.game.positions()[f.Played]
		c.labels = append(c.labels, build.Label{Index: f.Played, Eval: f.Best.For(position.Turn()), Best: f.PV[0]})
	}
	return nil
}

func (c *rowCollector) flush() error {
	if len(c.labels) == 0 {
		return nil
	}
	defer func() { c.labels = c.labels[:0] }()
	return c.writer.AddMined(c.game.File, &c.game.Game, c.labels)
}
