package label

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/engine/searcher"
	"github.com/chessmill/chessmill/engine/searchjob"
	"github.com/chessmill/chessmill/engine/uci"
)

// A verdict is what became of a row. [searchjob.SearchTwice] gives further reasons for a skip.
type verdict string

const (
	undecided  verdict = ""
	labelled   verdict = "labelled"
	settled    verdict = "settled"
	hasEval    verdict = "has_eval"
	impossible verdict = "impossible_position"
	noScore    verdict = "no_score"
	noLines    verdict = "too_few_lines"
	noWDL      verdict = "no_wdl"
)

// keptHashRows is the length of a block with [Options.KeepHash] or short searches. Blocks
// begin at multiples of it, so a label never depends on who searched it or when.
const keptHashRows = 64

// labels are the outcome for some rows of one chunk, in the form that they are stored in.
type labels struct {
	Chunk   dataset.Chunk
	First   int                 // row of the chunk
	Eval    column[board.Score] // NoScore leaves the row alone
	Best    column[int16]
	Details []detail `json:",omitempty"` // if the job asks for any
	Counts  map[verdict]int64
}

// block is rows that one engine searches one after the other.
type block struct {
	chunk dataset.Chunk
	batch *dataset.Batch
	first int
	rows  []rowLabel
}

type rowLabel struct {
	verdict verdict
	eval    board.Score
	best    int16
	detail
}

// labeller searches the rows of a dataset. Its methods may run on many goroutines.
type labeller struct {
	*Options
	data *dataset.Dataset
	log  *slog.Logger
}

func newLabeller(o *Options) (*labeller, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	data, err := dataset.Open(o.Dataset)
	return &labeller{Options: o, data: data, log: searchjob.OrSilent(o.Log)}, err
}

// chunks lists the chunks of some shards, in order.
func (l *labeller) chunks(shards []int) (chunks []dataset.Chunk, err error) {
	for _, shard := range shards {
		more, err := l.data.ShardChunks(shard)
		if err != nil {
			return nil, err
		}
		chunks = append(chunks, more...)
	}
	return chunks, nil
}

// searchRows labels the chunks' rows from one row number up to another, and
// hands the labels to emit in order. They end with their chunk, or when due
// says so; what is done when an error comes is emitted too.
func (l *labeller) searchRows(ctx context.Context, pool searcher.Pool, chunks []dataset.Chunk, from, to int64,
	due func() bool, emit func(*labels) error,
) error {
	next := searchjob.Draft[labels]{Emit: emit}
	produce := func(_ context.Context, send func(*block) error) error { return l.sendBlocks(chunks, from, to, send) }
	err := searchjob.InOrder(ctx, pool, searchjob.LookAhead, produce, l.searchBlock, func(b *block) error {
		if next.Entry == nil {
			next.Entry = &labels{Chunk: b.chunk, First: b.first, Counts: map[verdict]int64{}}
		}
		open := next.Entry
		for _, row := range b.rows {
			open.Eval, open.Best = append(open.Eval, row.eval), append(open.Best, row.best)
			if l.wantsDetails() {
				open.Details = append(open.Details, row.detail)
			}
			open.Counts[row.verdict]++
		}
		if b.first+len(b.rows) == b.chunk.Rows || due() {
			return next.Finish()
		}
		return nil
	})
	return cmp.Or(err, next.Finish())
}

// sendBlocks sends the blocks that begin in the range.
func (l *labeller) sendBlocks(chunks []dataset.Chunk, from, to int64, send func(*block) error) error {
	length := 1
	if short := l.engines().NodesEach() <= 1000; l.KeepHash || short && l.engines().Repeatable() {
		length = keptHashRows
	}
	var passed int64
	for _, chunk := range chunks {
		var batch *dataset.Batch
		for first := 0; first < chunk.Rows && passed < to && passed+int64(chunk.Rows) > from; first += length {
			if row := passed + int64(first); row < from || row >= to {
				continue
			}
			if batch == nil {
				batch = new(dataset.Batch)
				if err := l.data.Read(chunk, dataset.PositionColumns|dataset.Eval, batch); err != nil {
					return err
				}
			}
			if err := send(&block{chunk, batch, first, make([]rowLabel, min(length, chunk.Rows-first))}); err != nil {
				return err
			}
		}
		passed += int64(chunk.Rows)
	}
	return nil
}

func (l *labeller) searchBlock(ctx context.Context, engine searcher.Searcher, b *block) error {
	requests, rows, err := l.requestsOf(b)
	if err != nil {
		return err
	}
	if queuer, ok := engine.(searcher.Queuer); ok && len(requests) > 1 && l.lines() == 1 {
		// If the engine cannot queue, or fails, the rows are searched one by one.
		if results, err := queuer.SearchAll(ctx, requests); err == nil {
			for i := range results {
				l.setLabel(rows[i], labelled, &requests[i].Start, resultLines(&results[i]))
			}
			return nil
		}
	}
	for i := range requests {
		var lines []uci.Line
		request := &requests[i]
		skipped, err := searchjob.SearchTwice(ctx, l.log, engine, request.Limits, &request.Start, func() (err error) {
			lines, err = searchLines(ctx, engine, *request, l.lines())
			return err
		})
		if err != nil {
			return err
		}
		if skipped == "" {
			l.setLabel(rows[i], labelled, &request.Start, lines)
			continue
		}
		rows[i].verdict = verdict(skipped)
		if i+1 < len(requests) && request.NewGame {
			requests[i+1].NewGame = true
		}
	}
	return ctx.Err()
}

// requestsOf decides the rows of a block that need no search, and returns a request for each of the
// others.
func (l *labeller) requestsOf(b *block) (requests []uci.Request, rows []*rowLabel, err error) {
	requests, rows = make([]uci.Request, 0, len(b.rows)), make([]*rowLabel, 0, len(b.rows))
	for i := range b.rows {
		row := &b.rows[i]
		*row = rowLabel{verdict: hasEval, eval: board.NoScore, best: -1}
		if !l.All && b.batch.Eval[b.first+i] != board.NoScore {
			continue
		}
		p, err := l.data.Position(b.batch, b.first+i)
		switch {
		case errors.Is(err, board.ErrImpossible):
			row.verdict = impossible
		case err != nil:
			return nil, nil, err
		case p.HasLegalMove():
			clears := l.engines().Repeatable() && (!l.KeepHash || len(requests) == 0)
			requests, rows = append(requests, uci.Request{Start: p, Limits: l.Engines.Limits, NewGame: clears}), append(rows, row)
		case p.InCheck():
			l.setLabel(row, settled, &p, []uci.Line{{Score: board.MateIn(0), WDL: [3]int16{0, 0, 1000}}})
		default:
			l.setLabel(row, settled, &p, []uci.Line{{WDL: [3]int16{0, 1000, 0}}})
		}
	}
	return requests, rows, nil
}

// setLabel stores the score and first move of each line. It converts them from the mover's view to the
// row's.
func (l *labeller) setLabel(row *rowLabel, v verdict, p *board.Position, lines []uci.Line) {
	if reason := l.skipReason(lines); reason != undecided {
		row.verdict = reason
		return
	}
	flipped := l.data.Flips(p.Turn())
	sign := p.Turn() // White if the view is the mover's
	if flipped {
		sign = board.White
	}
	row.verdict, row.eval = v, lines[0].Score.For(sign)
	for i, line := range lines {
		if len(line.PV) == 0 {
			break
		}
		move := l.data.Spec.MoveIndex(line.PV[0], p.Chess960(), flipped)
		if i == 0 {
			row.best = move
		}
		if l.MultiPV > 0 {
			row.Moves, row.Evals = append(row.Moves, move), append(row.Evals, line.Score.For(sign))
		}
	}
	if l.WDL {
		if row.WDL = lines[0].WDL; sign == board.Black {
			slices.Reverse(row.WDL[:])
		}
	}
}
