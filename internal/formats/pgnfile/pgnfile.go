// Package pgnfile makes formats of the two that package pgn parses: PGN, and PGN
// folded to one line a game.
package pgnfile

import (
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/pgn"
	"github.com/chessmill/chessmill/pgn/pgntext"
)

// The formats.
var (
	PGN   = newFormat(pgntext.PGN)
	Lines = newFormat(pgntext.Lines)
)

func newFormat(name string) formats.Format {
	return formats.Format{
		Name: name, Divisible: true,
		Recognise: func(head input.Head, _ formats.Options) input.Kind {
			if pgntext.Recognise(head.Text) == name {
				return input.Kind{Format: name, Holds: formats.Games}
			}
			return input.Kind{}
		},
		Open: func(s formats.Stream, _ formats.Options) (formats.Reader, error) {
			return reader{s.CutText(pgntext.Syntax(name)), name == pgntext.Lines}, nil
		},
	}
}

type reader struct {
	*input.Cutter
	lineFormat bool
}

func (r reader) Holds() input.Content { return formats.Games }

func (r reader) NewDecoder() formats.Decoder {
	parser := pgn.Parser{LineFormat: r.lineFormat}
	return func(chunk *input.Chunk, sink formats.Sink) error {
		parser.Keep, parser.Warn = sink.Wants, sink.Warn
		for game, fault := range parser.Games(chunk.Data, chunk.Line, chunk.Offset, chunk.More) {
			if fault != nil {
				sink.Skip(fault)
			} else if err := sink.Game(game); err != nil {
				return err
			}
		}
		return nil
	}
}
