// Package jsonfile reads tables that are JSON: an object on each line, an array
// of objects, or such an array within an object. Package columns says what the
// keys mean; those of nested objects are joined by dots.
package jsonfile

import (
	"bytes"
	"encoding/json"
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

// noRecords matches arrays of no records, alone or in objects, as an archive has for a month without games.
var noRecords = regexp.MustCompile(`^\s*((\[\s*\]|\{\s*(` + scalar + `,\s*)*"\w*"\s*:\s*\[\s*\]\s*(,\s*` + scalar + `)*\})\s*)*`)

const scalar = `"\w*"\s*:\s*(\w+|"[^" ]*")\s*`

// chessOrColumn matches the first move of a game, or the first cell of a column as pandas writes it.
var chessOrColumn = regexp.MustCompile(`"(1\. ?)?(e2|d2)?[de]4 |^\s*\{\s*"[^"]*"\s*:\s*\{\s*"0"`)

// remarks matches the lines at the top that were added by hand or by pasting.
var remarks = regexp.MustCompile("^\\s*((#|//|```)[^\\r\\n]*\\s*)*")

// textOf returns a head without remarks and empty archives, and with no lone CR.
func textOf(head input.Head) []byte {
	text := head.Text[len(remarks.Find(head.Text)):]
	return bytes.ReplaceAll(text[len(noRecords.Find(text)):], []byte{'\r'}, []byte{'\n'})
}

func recognise(head input.Head, opts formats.Options) input.Kind {
	text := head.Text[len(remarks.Find(head.Text)):]
	switch {
	case head.Whole && len(text) > 0 && len(noRecords.Find(text)) == len(text):
		return input.Kind{Format: name, Holds: formats.Games}
	case !beginning.Match(text):
		return input.Kind{}
	case !head.Whole && mayBeFrame(head):
		if !columns.Placement.Match(bytes.ReplaceAll(text, []byte(`\/`), []byte("/"))) && !chessOrColumn.Match(text) {
			return input.Kind{Format: name}
		}
		return input.Kind{Format: name, Holds: formats.Either}
	}
	mapping, err := infer(asLines(head), opts)
	if errors.Is(err, columns.ErrNoChess) {
		return input.Kind{Format: name}
	}
	return mapping.Kind(name)
}

// mayBeFrame reports whether the text may be one object with the whole table.
func mayBeFrame(head input.Head) bool {
	text := textOf(head)
	if !frameStart.Match(text) || shapeOf(text).key != "" {
		return false
	}
	return head.Whole || errors.Is(json.NewDecoder(bytes.NewReader(text)).Decode(new(json.RawMessage)), io.ErrUnexpectedEOF)
}

// asLines rewrites a head that is a whole frame.
func asLines(head input.Head) input.Head {
	if head.Whole && mayBeFrame(head) {
		if lines := linesOfFrame(textOf(head)); lines != nil {
			head.Text = lines
		}
	}
	return head
}

func infer(head input.Head, opts formats.Options) (*columns.Mapping, error) {
	text := textOf(head)
	var syntaxErr error
	if s := shapeOf(text); !s.lines {
		text, syntaxErr = io.ReadAll(newLiner(bytes.NewReader(text), s))
	}
	sample, f := &columns.Sample{Keyed: true, Source: head.Source}, new(flattener)
	for line := range bytes.Lines(text) {
		if isRecord(line) {
			sample.Rows = append(sample.Rows, nil)
			_ = f.flatten(line, sample.Set) // the fault is reported when the line is read
		}
	}
	if head.Whole && len(trim(textOf(head))) == 0 {
		return columns.Infer(&columns.Sample{Names: []string{"pgn"}}, formats.Options{Columns: "pgn=pgn"})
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
	if mayBeFrame(head) {
		if head.Text, err = io.ReadAll(io.LimitReader(cutter.R, maxFrame+1)); err != nil {
			return nil, err
		} else if len(head.Text) > maxFrame {
			return nil, s.Explain(fmt.Errorf(`a table that is one JSON object may have %d MiB; save it with orient="records"`, maxFrame>>20))
		}
		text := asLines(input.Head{Text: head.Text, Whole: true}).Text
		cutter.R, head = bytes.NewReader(text), input.Head{Text: text[:min(len(text), input.HeadSize)], Whole: len(text) <= input.HeadSize}
	} else if head.Whole && len(trim(textOf(head))) == 0 {
		cutter.R = bytes.NewReader(nil)
	}
	head.Source = &s.Source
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
