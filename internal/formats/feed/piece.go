package feed

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/chessmill/chessmill/internal/formats/pgntext"
	"github.com/chessmill/chessmill/internal/formats/positions"
	"github.com/chessmill/chessmill/internal/sys/input"
)

// A Piece is a source, or a range of a plain file of games, that can be read on
// its own. Pieces of files survive a round trip through JSON.
type Piece struct {
	input.Source
	Start int64 `json:"start,omitempty"`
	End   int64 `json:"end,omitempty"`   // 0 for the whole source
	Lines int64 `json:"lines,omitempty"` // before Start
}

// Whole makes one piece of each source.
func Whole(sources []input.Source) []Piece {
	pieces := make([]Piece, len(sources))
	for i, source := range sources {
		pieces[i].Source = source
	}
	return pieces
}

// Split reads a file once, without parsing it, for its SHA-256 and for pieces of
// about the given size. Together they give exactly the games and faults of the
// whole, with the same lines and offsets. Only plain files of games can be cut;
// anything else is one piece.
func Split(ctx context.Context, source input.Source, size int64) (pieces []Piece, sha256 string, err error) {
	r, err := source.OpenHashed()
	if err != nil {
		return nil, "", err
	}
	defer r.Close()
	cutter := input.Cutter{R: r, Syntax: syntaxOf(source.Kind), Size: int(max(1, min(size, input.ChunkSize)))}
	canCut := source.Plain && source.Kind != input.Positions
	pieces = []Piece{{Source: source}}
	for chunk := new(input.Chunk); ctx.Err() == nil; {
		if err := cutter.Next(chunk); errors.Is(err, io.EOF) {
			return pieces, r.SHA256(), nil
		} else if err != nil {
			return nil, "", err
		}
		if last := &pieces[len(pieces)-1]; canCut && chunk.Offset > last.Start && cutter.Offset-last.Start > size {
			last.End = chunk.Offset
			pieces = append(pieces, Piece{source, chunk.Offset, source.Size, chunk.Line - 1})
		}
	}
	return nil, "", ctx.Err()
}

func syntaxOf(kind input.Kind) input.Syntax {
	if kind == input.Positions {
		return positions.Syntax
	}
	return pgntext.Syntax(kind)
}

// Bytes is what reading the piece adds to the progress.
func (p *Piece) Bytes() int64 {
	if p.End > 0 {
		return p.End - p.Start
	}
	return p.Size
}

// An openPiece is a piece that is being cut.
type openPiece struct {
	input.Cutter
	io.Closer
	whole *input.Reader // nil for a range
}

func (p *Piece) open(hashed bool) (*openPiece, error) {
	cutter := input.Cutter{Kind: p.Kind, Syntax: syntaxOf(p.Kind), Offset: p.Start, Lines: p.Lines}
	if p.End > 0 {
		file, err := os.Open(p.Path)
		if err != nil {
			return nil, err
		}
		cutter.R, cutter.More = io.NewSectionReader(file, p.Start, p.Bytes()), p.End < p.Size
		return &openPiece{cutter, file, nil}, nil
	}
	open := p.Open
	if hashed {
		open = p.OpenHashed
	}
	r, err := open()
	if err != nil {
		return nil, err
	}
	cutter.R = r
	return &openPiece{cutter, r, r}, nil
}

func (o *openPiece) bytesRead(p *Piece) int64 {
	if o.whole != nil {
		return o.whole.RawBytes()
	}
	return o.Offset - p.Start
}
