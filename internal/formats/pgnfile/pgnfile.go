// Package pgnfile makes formats of the two that package pgn parses: PGN, and PGN
// folded to one line a game.
package pgnfile

import (
	"io"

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
		Open: func(s formats.Stream, opts formats.Options) (formats.Reader, error) {
			cutter := s.CutText(pgntext.Syntax(name))
			head, err := readHead(s, cutter)
			return reader{cutter, name == pgntext.Lines, opts.CommentScores(func() []byte { return head })}, err
		},
	}
}

// readHead returns the text at the start of the source, even if the stream is a later
// range of it, so that every range reads its scores alike.
func readHead(s formats.Stream, cutter *input.Cutter) (head []byte, err error) {
	if s.Offset == 0 && !s.More {
		head, cutter.R = input.ReadAhead(cutter.R, pgn.HeadSize)
		return head, nil
	}
	start, err := s.Source.OpenRange(s.Source.BOM, s.Source.BOM+pgn.HeadSize)
	if err != nil {
		return nil, err
	}
	defer start.Close()
	return io.ReadAll(start)
}

type reader struct {
	*input.Cutter
	lineFormat bool
	scores     *pgn.Scores
}

func (r reader) Holds() input.Content { return formats.Games }

func (r reader) NewDecoder() formats.Decoder {
	parser := pgn.Parser{LineFormat: r.lineFormat, Scores: r.scores}
	return func(chunk *input.Chunk, sink formats.Sink) error {
		parser.Screen, parser.Keep, parser.Warn = nil, sink.Wants, sink.Warn
		if screener, ok := sink.(formats.Screener); ok && screener.Screens() {
			parser.Screen = screener.Screen
		}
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
