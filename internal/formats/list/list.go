// Package list reads tables that are text: lists of FENs, EPD, "FEN | score |
// result", and CSV and its relatives, with a position or a game in each row.
// Package columns says what the cells mean.
package list

import (
	"bytes"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/columns"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/sys/text"
	"github.com/chessmill/chessmill/pgn"
	"github.com/chessmill/chessmill/pgn/pgntext"
)

const name = "list"

// Format is the format.
var Format = formats.Format{Name: name, Recognise: recognise, Open: open}

func recognise(head input.Head, opts formats.Options) input.Kind {
	// PGN may quote a FEN, and a table may quote PGN.
	if l, _ := detectGames(head, opts); l != nil {
		return l.Kind(name)
	}
	// PGN is ruled out first, as the search for a FEN takes longer than reading a small file.
	if opts.InputFormat != name && pgntext.Recognise(head.Text) != "" || !columns.Placement.Match(head.Text) && !isTooWide(head) {
		return input.Kind{}
	}
	if l, _ := detect(head, opts); l.Mapping != nil {
		return l.Kind(name)
	}
	return input.Kind{Format: name, Holds: formats.Positions}
}

type file struct {
	*input.Cutter
	*layout
}

func open(s formats.Stream, opts formats.Options) (formats.Reader, error) {
	cutter, head, err := s.PeekText()
	if err != nil {
		return nil, err
	}
	head.Source = &s.Source
	l, err := detect(head, opts)
	if err != nil {
		return nil, s.Explain(err)
	}
	cutter.Syntax = l.syntax()
	return file{cutter, l}, nil
}

func (f file) Holds() input.Content { return f.Mapping.Holds }

func (f file) NewDecoder() formats.Decoder {
	return (&decoder{layout: f.layout, splitter: f.newSplitter(), row: f.Mapping.NewDecoder()}).decode
}

type decoder struct {
	*layout
	splitter *splitter
	row      *columns.Decoder
}

func (d *decoder) decode(chunk *input.Chunk, sink formats.Sink) error {
	number := chunk.Line
	for at := 0; at < len(chunk.Data); {
		text := d.cutRecord(chunk.Data[at:])
		if line := clean(string(text)); number >= d.firstLine && !d.ignores(line) {
			if fault := d.addCells(line); fault != nil {
				d.row.Drop(number, fault, sink)
			} else if err := d.row.Finish(number, chunk.Offset+int64(at), sink); err != nil {
				return err
			}
		}
		at += len(text)
		number += int64(bytes.Count(text, []byte{'\n'}))
	}
	return nil
}

func (d *decoder) addCells(line string) *pgn.Fault {
	if d.separator == 0 {
		return readEPD(line, d.row.Set)
	}
	cells := d.splitter.split(line)
	switch {
	case d.splitter.unclosed:
		return formats.Faultf(pgn.CutOff, "a quoted cell is never closed")
	case len(cells) < d.fewestCells:
		return formats.Faultf(pgn.Unreadable, "the row has only %d cells", len(cells))
	case d.width > 0 && slices.ContainsFunc(cells[min(d.width, len(cells)):], func(c string) bool { return c != "" }):
		return formats.Faultf(pgn.Unreadable, "the row has %d cells but the header has %d", len(cells), d.width)
	}
	for i, cell := range cells {
		d.row.Add(i, cell)
	}
	return nil
}

// ignores passes over empty rows, remarks, and the header where joined files repeat it.
func (l *layout) ignores(line string) bool {
	return isEmptyRow(line) || isRemark(line) || l.header != "" && strings.EqualFold(line, l.header)
}

func isEmptyRow(line string) bool { return strings.TrimLeft(line, ",;|\t \"-:=") == "" }

func isRemark(line string) bool {
	// A row may begin with a mate score, such as #3.
	return strings.HasPrefix(line, "//") || strings.HasPrefix(line, "%") || strings.HasPrefix(line, "```") ||
		strings.HasPrefix(line, "#") && (len(line) == 1 || strings.IndexByte("+-0123456789", line[1]) < 0)
}

// clean undoes a word processor's dashes and spaces, and trims a line. It leaves
// tabs, which may stand for empty cells.
func clean(line string) string {
	if strings.Contains(line, "\xe2") || strings.Contains(line, "\xa0") {
		line = typography.Replace(line)
	}
	return strings.TrimFunc(line, func(r rune) bool { return r != '\t' && text.IsBlank(r) })
}

var typography = strings.NewReplacer("–", "-", "−", "-", "—", "-", "\u00a0", " ", "\u202f", " ")
