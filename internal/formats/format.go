// Package formats says what a format of games or positions is. Each has a
// package of its own under this one, and a line in the list of package feed.
package formats

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding"

	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/sys/text"
	"github.com/chessmill/chessmill/pgn"
)

// What an input can hold.
const (
	Games     input.Content = "games"
	Positions input.Content = "positions"
	Either    input.Content = "games or positions" // only opening it can tell
	Dataset   input.Content = "dataset"            // a folder that chessmill built
)

// A Format is one way to store games or positions.
type Format struct {
	Name string
	// Recognise returns the kind of an input in this format, and zero for any
	// other. Holds is "" if it has the format but seems to hold no chess.
	Recognise func(input.Head, Options) input.Kind
	Open      func(Stream, Options) (Reader, error)
	// Divisible says that the format has no header, so that reading can start at any
	// boundary between records.
	Divisible bool
	// Spans says that a Span of a file in this format can be decoded alone.
	Spans  bool
	Output *Output // nil if the format is only read
}

// A Stream is the bytes of a source, or of a range that begins at a cut.
type Stream struct {
	io.Reader
	Source        input.Source
	Offset, Lines int64             // the bytes and lines that lie before the range
	More          bool              // the range ends before the source does
	ChunkSize     int               // 0 for the usual one
	Encoding      encoding.Encoding // of text without a byte order mark, or nil
}

// Explain puts the source's name in front of an error about its content.
func (s Stream) Explain(err error) error { return fmt.Errorf("%s: %w", s.Source.Name(), err) }

// CutText returns the cutter for a format that is text.
func (s Stream) CutText(syntax input.Syntax) *input.Cutter {
	c := &input.Cutter{R: s.Reader, Syntax: syntax, Size: s.ChunkSize, Offset: s.Offset, Lines: s.Lines, More: s.More}
	if s.Offset == 0 {
		c.R, c.Offset = text.NewReaderFrom(s.Reader, s.Encoding), s.Source.BOM
	}
	return c
}

// PeekText is CutText for a format that must see how its text begins before it
// knows the syntax, which the caller then sets.
func (s Stream) PeekText() (*input.Cutter, input.Head, error) {
	c := s.CutText(input.Syntax{})
	buffered := bufio.NewReaderSize(c.R, input.HeadSize)
	head, err := buffered.Peek(input.HeadSize)
	c.R = buffered
	if errors.Is(err, io.EOF) {
		return c, input.Head{Text: head, Whole: true}, nil
	}
	return c, input.Head{Text: head}, err
}

// A Reader cuts one input between records, so that threads can decode the
// chunks side by side. It may be an io.Closer and Labelled too.
type Reader interface {
	// Next fills a chunk, reusing its memory, or returns io.EOF. It is the one
	// serial stage of reading, and should look at as few bytes as it can.
	Next(*input.Chunk) error
	// Holds is Games or Positions.
	Holds() input.Content
	// NewDecoder returns a decoder for one thread.
	NewDecoder() Decoder
}

// A Decoder hands all that a chunk holds to a sink, and stops at the sink's first
// error. It returns a *pgn.Fault for one that must end the reading.
type Decoder func(*input.Chunk, Sink) error

// A Labelled is a Reader for a format that leaves the view or the unit of its labels
// open. It reports what it has chosen.
type Labelled interface{ Conventions() Conventions }

// A Table is a Labelled whose conventions depend on the other tables of its input. Settle
// is called first.
type Table interface{ Settle(input.Signs) }

// Conventions say how the labels of an input are read.
type Conventions struct {
	Options          // every field that applies is filled in
	Stated   Options // those that are beyond doubt, so that the labels are not checked against them
	Note     string
	Warnings []string
	// Doubt says that a label would be lost or misread, and names the flag that settles it.
	Doubt error
	// Tagged says that the positions have tags which the filters know, such as ratings.
	Tagged bool
}

// A Screener is a Sink that can turn a game down before its moves are read.
type Screener interface {
	// Screens reports whether Screen can turn anything down.
	Screens() bool
	// Screen needs the tags and the result. Wants must still be asked about a game that passes.
	Screen(*pgn.Game) bool
}

// A Sink takes what is decoded, and copies what it keeps.
type Sink interface {
	// Wants must be asked about each game, ideally before its moves are played. It needs
	// the tags, the result, and the main line in SAN.
	Wants(g *pgn.Game, moves [][]byte) bool
	Game(*pgn.Game) error
	// Chain applies the filters itself, so Wants is not called for a chain.
	Chain(*Chain) error
	Record(*Record) error
	// Skip reports a game or record that is faulty.
	Skip(*pgn.Fault)
	// Warn shows a warning to the user. The same text is shown only once.
	Warn(text string)
}
