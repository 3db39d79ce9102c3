package build

import (
	"context"
	"io"
	"iter"
	"math"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/internal/schema"
	"github.com/chessmill/chessmill/dataset/internal/table"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/pgn"
)

// streamColumns are those that a position and its labels decide, whatever its game.
const streamColumns = dataset.PositionColumns&^dataset.GameID | dataset.History | dataset.FEN |
	dataset.Value | dataset.Result | dataset.Eval | dataset.Move | dataset.Best

// A Stream writes positions as a dataset's rows, but in the order given and
// with repeats, to an Arrow IPC stream.
type Stream struct {
	opts   Options
	schema *schema.Rows[dataset.Batch]
	out    *table.Stream

	batch   dataset.Batch // has room for a chunk, of which rows are filled
	rows    int
	legal   [][]int16 // a column of its own, if asked for
	past    encode.Past
	chunk   table.Chunk
	scratch schema.Scratch
}

// NewStream prepares a stream on w. The encoding, Layout, FEN and ChunkSize of opts give
// its form, and legal adds a column of that name with the indexes of the legal moves.
// Reading, Stdin, Progress, Note and Warn serve AddInputs.
func NewStream(w io.Writer, opts Options, legal bool) (*Stream, error) {
	if err := opts.Validate(); err != nil {
		return nil, err
	}
	if opts.Encoding = opts.Encoding.Own(); opts.Layout != dataset.Dense {
		opts.Layout = opts.Own().Layout
	}
	form := dataset.Form{Encoding: opts.Encoding, Layout: opts.Layout}
	form.Compression, form.FEN = "none", opts.FEN
	s := &Stream{opts: opts, schema: form.RowSchema().Only(uint32(streamColumns))}
	if legal {
		column := schema.Column[dataset.Batch]{Name: "legal", Codec: schema.Lists(func(*dataset.Batch) *[][]int16 { return &s.legal })}
		s.schema = schema.NewRows(s.schema.Schema, append(s.schema.Columns, column))
	}
	s.schema.Resize(&s.batch, opts.ChunkSize)
	var err error
	s.out, err = table.NewStream(w, &s.schema.Schema)
	return s, err
}

// Add writes a row without labels for p. before holds the positions that led
// to it, in playing order.
func (s *Stream) Add(p board.Position, before ...board.Position) error {
	record := formats.NewRecord(0, 0)
	record.Position = p
	s.past.Reset()
	return s.add(&record, before)
}

// AddInputs writes every position of the files, folders and URLs named. The
// first fault is an error, since a missing row would displace all later ones.
func (s *Stream) AddInputs(ctx context.Context, inputs ...string) error {
	o := &s.opts
	sources, err := o.list(ctx, inputs)
	if err != nil {
		return err
	}
	var record formats.Record
	var before []board.Position
	addGame := func(records iter.Seq2[int, *formats.Record]) error {
		before = before[:0]
		for _, r := range records {
			if err := s.add(r, before); err != nil {
				return err
			}
			before = append(before, r.Position)
		}
		return nil
	}
	reading := feed.Options{Threads: 1, Strict: true, Scores: formats.Options(o.Reading), Progress: o.Progress, Note: o.Note, Warn: o.Warn}
	_, err = feed.Run(ctx, feed.Whole(sources), reading, func() feed.Worker {
		return feed.Worker{
			Game:   func(_ int, g *pgn.Game) error { return addGame(formats.RecordsOf(g, &record)) },
			Chain:  func(_ int, c *formats.Chain) error { return addGame(c.Records(&record)) },
			Record: func(_ int, r *formats.Record) error { return s.add(r, nil) },
		}
	})
	return err
}

func (s *Stream) add(r *formats.Record, before []board.Position) error {
	b, i, p := &s.batch, s.rows, &r.Position
	flipped, chess960 := s.opts.Flips(p.Turn()), p.Chess960()
	if len(before) == 0 {
		s.past.Reset()
	}
	b.Board[i] = encode.PlanesOf(p, flipped)
	for back := range s.opts.History {
		earlier := p
		if len(before) > 0 {
			earlier = &before[max(len(before)-1-back, 0)]
		}
		b.History[i*s.opts.History+back] = encode.PlanesOf(earlier, flipped)
	}
	state := encode.StateOf(p, flipped)
	b.BlackToMove[i], b.Castling[i], b.EnPassant[i], b.Chess960[i] = state.BlackToMove, state.Castling, state.EnPassant, chess960
	b.HalfmoveClock[i], b.Ply[i] = int16(min(p.HalfmoveClock(), math.MaxInt16)), int32(p.Ply())
	b.Value[i], b.Result[i], b.Eval[i] = r.Value, schema.StoreResult(r.Result), r.Eval
	if flipped {
		b.Value[i], b.Eval[i] = 1-r.Value, r.Eval.For(board.Black)
	}
	b.Move[i], b.Best[i] = s.opts.Spec.MoveIndex(r.Move, chess960, flipped), s.opts.Spec.MoveIndex(r.Best, chess960, flipped)
	if s.opts.FEN {
		b.FEN[i] = p.FEN()
	}
	if len(s.legal) > 0 {
		s.legal[i] = s.opts.AppendLegal(s.legal[i][:0], p)
	}
	if spec := s.opts.Spec; spec.Published() {
		if err := spec.Check(p.HalfmoveClock(), p.Ply()); err != nil {
			return err
		}
		for k := s.past.Len(); k < len(before); k++ {
			s.past.Add(&before[k])
		}
		s.past.Add(p)
		spec.Compose(b.Tensors[i*spec.StoredSize():], new(spec.Moment(p, &s.past)))
	}
	if s.rows++; s.rows < s.opts.ChunkSize {
		return nil
	}
	return s.Flush()
}

// Flush writes the rows that wait for their record batch to fill.
func (s *Stream) Flush() error {
	if s.rows == 0 {
		return nil
	}
	s.schema.Resize(&s.batch, s.rows)
	err := s.schema.Encode(&s.chunk, &s.batch, s.rows, &s.scratch)
	s.schema.Resize(&s.batch, s.opts.ChunkSize)
	s.rows = 0
	if err != nil {
		return err
	}
	return s.out.Append(&s.chunk)
}

// Close flushes the stream and marks its end.
func (s *Stream) Close() error {
	if err := s.Flush(); err != nil {
		return err
	}
	return s.out.Close()
}
