// Package jsonfile reads tables that are JSON: an object on each line, an array
// of objects, or such an array within an object. Package columns says what the
// keys mean; those of nested objects are joined by dots.
package jsonfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/columns"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/sys/text"
	"github.com/chessmill/chessmill/pgn"
)

const name = "json"

// Format is the format.
var Format = formats.Format{Name: name, Recognise: recognise, Open: open}

// beginning is more than a brace or a bracket, with which PGN may begin too.
var beginning = regexp.MustCompile(`^(\[\s*)?(\{\s*"[^"\n]*"\s*:|\[\s*["\d-])`)

// remarks matches the lines at the top that were added by hand or by pasting.
var remarks = regexp.MustCompile("^\\s*((#|//|```)[^\\r\\n]*\\s*)*")

// textOf returns a head without remarks, and with no lone CR.
func textOf(head input.Head) []byte {
	return bytes.ReplaceAll(head.Text[len(remarks.Find(head.Text)):], []byte{'\r'}, []byte{'\n'})
}

func recognise(head input.Head, opts formats.Options) input.Kind {
	if !beginning.Match(head.Text[len(remarks.Find(head.Text)):]) {
		return input.Kind{}
	}
	mapping, err := infer(head, opts)
	if errors.Is(err, columns.ErrNoChess) {
		return input.Kind{Format: name}
	}
	return mapping.Kind(name)
}

func infer(head input.Head, opts formats.Options) (*columns.Mapping, error) {
	text := textOf(head)
	var syntaxErr error
	if s := shapeOf(text); !s.lines {
		text, syntaxErr = io.ReadAll(newLiner(bytes.NewReader(text), s))
	}
	sample, f := &columns.Sample{Keyed: true}, new(flattener)
	for line := range bytes.Lines(text) {
		if isRecord(line) {
			sample.Rows = append(sample.Rows, nil)
			_ = f.flatten(line, sample.Set) // the fault is reported when the line is read
		}
	}
	if f.positional {
		sample.Names, sample.Keyed = nil, false
	}
	mapping, err := columns.Infer(sample, opts)
	if errors.Is(err, columns.ErrNoChess) && syntaxErr != nil && (head.Whole || len(text) == 0) {
		err = fmt.Errorf("%w, or %w", syntaxErr, err)
	}
	return mapping, err
}

type file struct {
	*input.Cutter
	*columns.Mapping
}

func open(s formats.Stream, opts formats.Options) (formats.Reader, error) {
	cutter, head, err := s.PeekText()
	if err != nil {
		return nil, err
	}
	mapping, err := infer(head, opts)
	if err != nil {
		return nil, s.Explain(err)
	}
	cutter.Syntax = input.ByLine
	if shape := shapeOf(textOf(head)); !shape.lines {
		liner := newLiner(cutter.R, shape)
		liner.explain, cutter.R = s.Explain, liner
	}
	return file{cutter, mapping}, nil
}

func (f file) Holds() input.Content { return f.Mapping.Holds }

func (f file) NewDecoder() formats.Decoder {
	row, flattener := f.Mapping.NewDecoder(), new(flattener)
	return func(chunk *input.Chunk, sink formats.Sink) error {
		number, offset := chunk.Line, chunk.Offset
		for line := range bytes.Lines(chunk.Data) {
			if isRecord(line) {
				if err := flattener.flatten(line, row.Set); err != nil {
					row.Drop(number, formats.Faultf(pgn.Unreadable, "the line is not JSON: %.60s", err), sink)
				} else if err := row.Finish(number, offset, sink); err != nil {
					return err
				}
			}
			number, offset = number+1, offset+int64(len(line))
		}
		return nil
	}
}

func isRecord(line []byte) bool {
	line = trim(line)
	return len(line) > 0 && strings.IndexByte("#/`", line[0]) < 0
}

func trim(line []byte) []byte { return bytes.TrimFunc(line, text.IsBlank) }
