package feed

import (
	"io"
	"slices"

	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/sys/input"
)

// HasSpans reports whether a source is a local file whose spans a SpanReader can read.
func HasSpans(source input.Source) bool {
	return source.Plain && source.IsFile() && source.Member == "" && formatOf(&source).Spans
}

// A SpanReader reads again what Run found in spans of one source; see formats.Chain.Span
// and Worker.Span. It checks no labels, and serves one goroutine.
type SpanReader struct {
	source input.Source
	decode formats.SpanDecoder
	data   []byte
	sink   spanSink
}

// NewSpanReader takes a source that HasSpans, and the options and the filter that Run had.
func NewSpanReader(source input.Source, opts formats.Options, filter Filter) (*SpanReader, error) {
	reader, err := formatOf(&source).Open(formats.Stream{Source: source}, opts)
	if err != nil {
		return nil, err
	}
	r := &SpanReader{source: source, sink: spanSink{filter: filter}}
	if blocked, ok := reader.(formats.Blocked); ok {
		r.decode = blocked.NewSpanDecoder()
		return r, nil
	}
	decode := reader.NewDecoder()
	r.decode = func(data []byte, s formats.Span, sink formats.Sink) error {
		return decode(&input.Chunk{Data: data, Offset: s.Start}, sink)
	}
	return r, nil
}

// Read hands the spans' chains or records to the worker, as piece 0. It applies the
// filter, but for its limit on the number of games.
func (r *SpanReader) Read(spans []formats.Span, worker Worker) error {
	file, err := r.source.OpenAt()
	if err != nil {
		return err
	}
	defer file.Close()
	for _, s := range spans {
		if err := r.readSpan(file, s, worker); err != nil {
			return err
		}
	}
	return nil
}

func (r *SpanReader) readSpan(file io.ReaderAt, s formats.Span, worker Worker) error {
	r.data = slices.Grow(r.data[:0], int(s.End-s.Start))[:s.End-s.Start]
	if _, err := file.ReadAt(r.data, s.Start); err != nil {
		return err
	}
	r.sink.worker, r.sink.records = worker, r.sink.records[:0]
	if err := r.decode(r.data, s, &r.sink); err != nil {
		return err
	}
	records := r.sink.records
	if s.InGameOrder {
		link(records)
		records = settleRuns(records, true)
	}
	for i := range records {
		if r.sink.filter.Sample(records[i].Position.Hash()) != "" {
			continue
		}
		if err := worker.Record(0, &records[i].Record); err != nil {
			return err
		}
	}
	return nil
}

// A spanSink passes chains on, and holds records. Formats with spans give nothing else.
type spanSink struct {
	formats.Sink
	filter  Filter
	worker  Worker
	records []heldRecord
}

func (s *spanSink) Chain(c *formats.Chain) error {
	if s.filter.Game(&c.Game) != "" || s.filter.Sample(c.Whole) != "" {
		return nil
	}
	return s.worker.Chain(0, c)
}

func (s *spanSink) Record(r *formats.Record) error {
	s.records = append(s.records, heldRecord{Record: *r})
	return nil
}
