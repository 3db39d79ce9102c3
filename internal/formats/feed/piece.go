package feed

import (
	"context"
	"errors"
	"io"
	"math"

	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/sys/text"
)

// A Piece is a source, or a range of the text of a file of games, that can be read on
// its own. Pieces of files survive a round trip through JSON.
type Piece struct {
	input.Source
	Start int64 `json:"start,omitempty"`
	End   int64 `json:"end,omitempty"`   // 0 for the whole source
	Lines int64 `json:"lines,omitempty"` // before Start
	More  bool  `json:"more,omitempty"`  // the text goes on after End
	// In a Framed source, the range lies in the frames from Frame up to the offset PackedEnd.
	Frame     input.Frame `json:"frame,omitzero"`
	PackedEnd int64       `json:"packed_end,omitempty"`
}

// Whole makes one piece of each source.
func Whole(sources []input.Source) []Piece {
	pieces := make([]Piece, len(sources))
	for i, source := range sources {
		pieces[i].Source = source
	}
	return pieces
}

// CanSplit reports whether a source can be read in ranges.
func CanSplit(source input.Source, opts formats.Options) bool {
	return (source.Plain || source.Framed) && opts.Encoding == "" && formatOf(&source).Divisible
}

// Split reads a file once, without decoding it, for its SHA-256 and for pieces of
// about the given size. Together they give exactly the games and faults of the
// whole, with the same lines and offsets.
func Split(ctx context.Context, source input.Source, size int64) (pieces []Piece, sha256 string, err error) {
	whole, err := source.WithContext(ctx).OpenHashed()
	if err != nil {
		return nil, "", err
	}
	defer whole.Close()
	stream := formats.Stream{Reader: whole, Source: source, ChunkSize: int(max(1, min(size, input.ChunkSize)))}
	reader, err := formatOf(&source).Open(stream, formats.Options{})
	if err != nil {
		return nil, "", err
	}
	pieces = []Piece{{Source: source}}
	var end int64 // of the text so far
	for chunk, canSplit := new(input.Chunk), CanSplit(source, formats.Options{}); ctx.Err() == nil; {
		if err := reader.Next(chunk); errors.Is(err, io.EOF) {
			return closeRanges(pieces, end, whole), whole.SHA256(), nil
		} else if err != nil {
			return nil, "", err
		}
		last := &pieces[len(pieces)-1]
		end = chunk.Offset + int64(len(chunk.Data))
		if full := chunk.TooLong || end-last.Start > size; canSplit && full && chunk.Offset > max(last.Start, source.BOM) {
			last.End, last.More = chunk.Offset, true
			pieces = append(pieces, Piece{Source: source, Start: chunk.Offset, Lines: chunk.Line - 1})
		}
	}
	return nil, "", ctx.Err()
}

// closeRanges ends the last piece, and gives those of a Framed source their frames.
// A file that turns out to have a frame without pzstd's mark stays whole.
func closeRanges(pieces []Piece, end int64, whole *input.Reader) []Piece {
	last := &pieces[len(pieces)-1]
	switch {
	case len(pieces) == 1:
		return pieces
	case !last.Framed:
		last.End = last.Size
		return pieces
	}
	last.End = end
	for i := range pieces {
		p := &pieces[i]
		first, next, ok := whole.Frames(p.Start, max(p.End, p.Start+1))
		if !ok {
			return Whole([]input.Source{p.Source})
		}
		p.Frame, p.PackedEnd = first, next.Packed
	}
	last.End, last.PackedEnd = math.MaxInt64, last.Size // it may end in a record that is too long
	return pieces
}

// Bytes is what reading the piece adds to the progress.
func (p *Piece) Bytes() int64 {
	if p.PackedEnd > 0 {
		return p.PackedEnd - p.Frame.Packed
	}
	if p.End > 0 {
		return p.End - p.Start
	}
	return p.Size
}

// An openPiece is a piece that is being cut into chunks.
type openPiece struct {
	formats.Reader
	bytes *input.Reader
}

func (p Piece) open(ctx context.Context, opts *Options) (*openPiece, error) {
	p.Source = p.WithContext(ctx)
	bytes, err := p.openBytes(opts.Hash)
	if err != nil {
		return nil, err
	}
	stream := formats.Stream{Reader: bytes, Source: p.Source, Offset: p.Start, Lines: p.Lines, More: p.More}
	stream.Encoding, _ = text.Lookup(opts.Scores.Encoding)
	reader, err := formatOf(&p.Source).Open(stream, opts.Scores)
	if err != nil {
		bytes.Close()
		return nil, err
	}
	return &openPiece{reader, bytes}, nil
}

func (o *openPiece) close() {
	if closer, ok := o.Reader.(io.Closer); ok {
		closer.Close()
	}
	o.bytes.Close()
}

func (p *Piece) openBytes(hashed bool) (*input.Reader, error) {
	switch {
	case p.PackedEnd > 0:
		return p.OpenFrames(p.Frame, p.PackedEnd, p.Start, p.End)
	case p.End > 0:
		return p.OpenRange(p.Start, p.End)
	case hashed:
		return p.OpenHashed()
	}
	return p.Open()
}
