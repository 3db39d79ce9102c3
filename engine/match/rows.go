package match

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/pgn"
)

// games calls visit with each game in order.
type games func(visit func(*game) error) error

// withoutForfeits leaves out the games that were lost by a fault or on time, and counts their positions as
// removed.
func (all games) withoutForfeits(removed map[string]int64) games {
	return func(visit func(*game) error) error {
		return all(func(g *game) error {
			if g.forfeited() {
				removed["forfeit"] += int64(len(g.moves) - g.openingPlies)
				return nil
			}
			return visit(g)
		})
	}
}

// Written says what an output got of the positions that were searched.
type Written struct {
	Rows int64 `json:"rows"`
	// Removed counts positions, by a filter's name or what the format lacks.
	Removed map[string]int64 `json:"removed"`
	// Duplicates counts the games that a dataset had already, or got twice.
	Duplicates int64 `json:"duplicate_games"`
}

// write writes the games in Out's format. It counts rows, so it returns nil for PGN.
func (e *event) write(w io.Writer, all games) (*Written, error) {
	if e.To != "" {
		return e.writeRows(w, all)
	}
	var text []byte
	return nil, all(func(g *game) error {
		text = g.record("chessmill "+e.kind).AppendPGN(text[:0], nil)
		_, err := w.Write(text)
		return err
	})
}

func (e *event) writeRows(w io.Writer, all games) (*Written, error) {
	const flushAt = 1 << 20
	f, err := filter.New(e.Rows.Filters, e.Rows.Seed)
	if err != nil {
		return nil, err
	}
	var (
		writer  = feed.OutputOf(e.To).Open(w)
		encoder = writer.NewEncoder()
		written = &Written{Removed: map[string]int64{}}
		keep    []bool
		record  formats.Record
	)
	err = all.withoutForfeits(written.Removed)(func(g *game) error {
		chain := g.chain(e.Lambda)
		keep = f.SelectChain(chain, keep, written.Removed)
		for i, r := range chain.Records(&record) {
			if !keep[i] {
				continue
			}
			if reason := encoder.Add(r); reason != "" {
				written.Removed[reason]++
			} else {
				written.Rows++
			}
		}
		encoder.EndGame()
		if encoder.Buffered() < flushAt {
			return nil
		}
		return encoder.Flush()
	})
	if err == nil {
		err = encoder.Flush()
	}
	if err != nil {
		return nil, err
	}
	return written, writer.Close()
}

// chain returns the positions that were searched.
func (g *game) chain(lambda float64) *formats.Chain {
	return &formats.Chain{
		Game:   pgn.Game{Start: g.opening().Position(), Moves: g.moves[g.openingPlies:], Result: g.result},
		Scores: g.scores(lambda)[g.openingPlies:len(g.moves)], Whole: uint64(g.number),
	}
}

func (o *Options) newWriter(ctx context.Context, by *dataset.Labeller) (*build.Writer, error) {
	options := o.Rows
	options.Append, options.Labeller, options.Progress = !options.Force, by, o.Progress
	return build.NewWriter(ctx, o.Dataset, options)
}

// datasetHas looks for a game among those that were added with the same seed.
// Errors are left for appendRows to report.
func (e *event) datasetHas(ctx context.Context, g *game) bool {
	d, err := dataset.Open(e.Dataset)
	if err != nil {
		return false
	}
	sameSeed := map[int]bool{}
	for n, generation := range d.Generations {
		sameSeed[n] = generation.Seed == e.Rows.Seed
	}
	chunks, _ := d.Chunks(dataset.Games)
	for _, chunk := range chunks {
		if !sameSeed[d.Shards[chunk.Shard].Generation] || ctx.Err() != nil {
			continue
		}
		held, _ := d.ReadGames(chunk)
		if slices.ContainsFunc(held, func(h dataset.Game) bool {
			return h.Start.Hash() == g.start.Hash() && slices.Equal(h.Moves, g.moves) && h.Tag("White") == g.names[0]
		}) {
			return true
		}
	}
	return false
}

// appendRows adds the games to Dataset. Repeating it does no harm.
func (e *event) appendRows(ctx context.Context, all games) (*Written, error) {
	writer, err := e.newWriter(ctx, e.labeller)
	if err != nil {
		return nil, err
	}
	defer writer.Abort()
	var labels []build.Label
	removed := map[string]int64{}
	err = all.withoutForfeits(removed)(func(g *game) error {
		labels = labels[:0]
		scores := g.scores(e.Lambda)
		for i := g.openingPlies; i < len(g.moves); i++ {
			labels = append(labels, build.Label{Index: i, Eval: scores[i], Best: g.moves[i]})
		}
		return writer.AddLabelled(e.kind, g.record("chessmill "+e.kind), labels)
	})
	if err != nil {
		return nil, err
	}
	summary, err := writer.Commit()
	if err != nil {
		return nil, err
	}
	maps.Copy(removed, summary.Removed)
	written := &Written{Removed: removed, Duplicates: summary.Games.Skipped["duplicate"]}
	for _, n := range summary.Rows {
		written.Rows += n
	}
	return written, nil
}

// checkOutputs fails now, not after hours of play, if something cannot be written.
func (o *Options) checkOutputs(ctx context.Context) error {
	if o.To != "" && !slices.Contains(feed.OutputNames(), o.To) {
		return fmt.Errorf("there is no format %q", o.To)
	}
	if o.Dataset != "" {
		writer, err := o.newWriter(ctx, nil)
		if err != nil {
			return err
		}
		writer.Abort()
		if o.Out.Path == "" {
			return nil
		}
	}
	// Whether a file may be replaced is known only once the job is.
	anyFile := o.Out
	anyFile.Force = true
	return anyFile.Check()
}
