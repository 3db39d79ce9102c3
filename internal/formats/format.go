// Package formats says what a format of games or positions is. Each has a
// package of its own under this one, and a line in the list of package feed.
package formats

import (
	"io"

	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/sys/text"
	"github.com/chessmill/chessmill/pgn"
)

// What an input can hold.
const (
	Games     input.Content = "games"
	Positions input.Content = "positions"
	Dataset   input.Content = "dataset" // a folder that chessmill built
)

// A Format is one way to store games or positions.
type Format struct {
	Name string
	// Recognise says what an input in this format holds, and "" of any other.
	Recognise func(input.Head) input.Content
	Open      func(Stream, Options) (Reader, error)
	// Divisible says that a file can be read from any cut on, as it has no header.
	Divisible bool
}

// A Stream is the bytes of a source, or of a range that begins at a cut.
type Stream struct {
	io.Reader
	Source        input.Source
	Offset, Lines int64 // that lie before the range
	More          bool  // the range ends before the source does
	ChunkSize     int   // 0 for the usual one
}

// CutText returns the cutter for a format that is text.
func (s Stream) CutText(syntax input.Syntax) *input.Cutter {
	c := &input.Cutter{R: s.Reader, Syntax: syntax, Size: s.ChunkSize, Offset: s.Offset, Lines: s.Lines, More: s.More}
	if s.Offset == 0 {
		c.R, c.Offset = text.NewReader(s.Reader), s.Source.BOM
	}
	return c
}

// A Reader cuts one input between records, so that threads can decode the
// chunks side by side.
type Reader interface {
	// Next fills a chunk, reusing its memory, or returns io.EOF. It is the one
	// serial stage of reading, and should look at as few bytes as it can.
	Next(*input.Chunk) error
	// NewDecoder returns a decoder for one thread. The first Next comes before it.
	NewDecoder() Decoder
}

// A Decoder hands all that a chunk holds to a sink, and stops at the sink's first error.
type Decoder func(*input.Chunk, Sink) error

// A Labelled is a Reader that has to work out what its labels mean.
type Labelled interface {
	// Conventions returns the options with nothing left open, and says in words
	// how the labels are read. The first Next comes before it.
	Conventions() (Options, string)
}

// A Sink takes what is decoded, and copies what it keeps.
type Sink interface {
	// Wants must be asked about each game, best before its moves are played.
	// It needs the tags, the result, and the main line in SAN.
	Wants(g *pgn.Game, moves [][]byte) bool
	Game(*pgn.Game) error
	Record(*Record) error
	// Skip reports a game or record that is faulty.
	Skip(*pgn.Fault)
}
