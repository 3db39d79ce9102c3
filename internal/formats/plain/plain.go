// Package plain reads and writes the text form of Stockfish's training data. A
// record is the lines fen, move, score, ply and result, each with its value, and
// then a line "e". The score and the result (1, 0 or −1) are the mover's.
package plain

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/packed"
	"github.com/chessmill/chessmill/internal/sys/input"
)

const name = "plain"

// Format is Stockfish's plain format.
var Format = formats.Format{
	Name: name, Recognise: recognise, Open: open,
	Output: &formats.Output{Ending: ".plain", MarksUnscored: true, Open: formats.WriteEach("", appendRecord)},
}

// A list of positions may also have "fen" before each position, or in its header. So
// the second line must begin with one of this format's keys too.
var beginning = regexp.MustCompile(`(?i)\A\s*((fen|move|score|ply|result)[ \t][^\r\n]*[\r\n]\s*){1,5}(e|(move|score|ply|result)[ \t][^\r\n]*)[ \t]*(\r|\n|\z)`)

func recognise(head input.Head, _ formats.Options) input.Kind {
	if !beginning.Match(head.Text) {
		return input.Kind{}
	}
	return input.Kind{Format: name, Holds: formats.Positions}
}

func isEnd(line []byte) bool { return bytes.EqualFold(bytes.TrimSpace(line), []byte("e")) }

var syntax = input.Syntax{
	Cut: func(text []byte, _ bool) int {
		for end := bytes.LastIndexByte(text, '\n'); end >= 0; {
			before := bytes.LastIndexByte(text[:end], '\n')
			if isEnd(text[before+1 : end]) {
				return end + 1
			}
			end = before
		}
		return 0
	},
	Resume: input.ByLine.Resume,
}

type reader struct {
	packed.Labels
	cutter *input.Cutter
	stream formats.Stream
}

func open(s formats.Stream, opts formats.Options) (formats.Reader, error) {
	return &reader{packed.NewLabels("Stockfish's plain format", formats.Mover, opts), s.CutText(syntax), s}, nil
}

func (*reader) Holds() input.Content { return formats.Positions }

func (r *reader) Next(chunk *input.Chunk) error {
	err := r.cutter.Next(chunk)
	if err == nil && chunk.TooLong {
		return r.damaged(chunk.Line, chunk.Offset, errUnended)
	}
	return err
}

var errUnended = errors.New(`the record has no line "e" to end it`)

func (r *reader) damaged(line, offset int64, cause error) error {
	return packed.Damaged(r.stream, offset, fmt.Errorf("line %d: %w", line, cause))
}

func (r *reader) NewDecoder() formats.Decoder { return r.decode }

// fields holds the values of one record. A label that is missing stays empty.
type fields struct{ fen, move, score, ply, result string }

// of returns the field for a key, or nil for an unknown key, which Stockfish also
// ignores.
func (f *fields) of(key string) *string {
	switch strings.ToLower(key) {
	case "fen":
		return &f.fen
	case "move":
		return &f.move
	case "score":
		return &f.score
	case "ply":
		return &f.ply
	case "result":
		return &f.result
	}
	return nil
}

func (r *reader) decode(chunk *input.Chunk, sink formats.Sink) error {
	var f fields
	var record formats.Record
	begun, number, offset := false, chunk.Line, chunk.Offset
	for line := range strings.Lines(string(chunk.Data)) {
		key, value := strings.TrimSpace(line), ""
		if i := strings.IndexAny(key, " \t"); i >= 0 {
			key, value = key[:i], strings.TrimSpace(key[i:])
		}
		if key != "" && !begun {
			begun, f, record = true, fields{}, formats.NewRecord(number, offset)
		}
		number, offset = number+1, offset+int64(len(line))
		switch field := f.of(key); {
		case field != nil && *field != "":
			return r.damaged(record.Line, record.Offset, errUnended)
		case field != nil:
			*field = value
		case strings.EqualFold(key, "e") && value == "":
			begun = false
			if err := r.parse(&f, &record); err != nil {
				return r.damaged(record.Line, record.Offset, err)
			}
			if err := sink.Record(&record); err != nil {
				return err
			}
		}
	}
	if begun {
		return r.damaged(record.Line, record.Offset, errUnended)
	}
	return nil
}

func (r *reader) parse(f *fields, record *formats.Record) (err error) {
	p := &record.Position
	if *p, err = parsePosition(f); err != nil {
		return err
	}
	switch f.move {
	case "", "0000", "a1a1", "(none)":
	default:
		if record.Move, err = p.ParseUCI(f.move); err != nil {
			return fmt.Errorf("move %.20q: %w", f.move, err)
		}
	}
	if f.score != "" {
		score, err := strconv.ParseInt(f.score, 10, 32)
		if err != nil {
			return fmt.Errorf("the score %.20q is no whole number", f.score)
		}
		record.Eval = r.Score(int(score), p.Turn())
	}
	if f.result != "" {
		result, err := strconv.Atoi(f.result)
		if err != nil || result < -1 || result > 1 {
			return fmt.Errorf("the result %.20q is not 1, 0 or -1", f.result)
		}
		record.Result = r.Result(result+1, p.Turn())
		record.Value = formats.ValueOf(record.Result)
	}
	return nil
}

// parsePosition works out the move number from the ply, if the FEN does not give a
// real one.
func parsePosition(f *fields) (board.Position, error) {
	p, err := board.ParseFEN(f.fen)
	if err != nil || f.ply == "" {
		return p, err
	}
	ply, err := strconv.ParseUint(f.ply, 10, 20)
	if err != nil {
		return p, fmt.Errorf("the ply %.20q is no count of half-moves", f.ply)
	}
	if p.MoveNumber() > 1 || ply < 2 {
		return p, nil
	}
	setup := p.Setup()
	setup.MoveNumber = int(ply)/2 + 1
	return setup.Position()
}

func appendRecord(dst []byte, r *formats.Record) (_ []byte, reason string) {
	p, reason := packed.ForStockfish(r)
	if reason != "" {
		return dst, reason
	}
	dst = p.AppendFEN(append(dst, "fen "...))
	dst = packed.MoveOf(r).AppendUCI(append(dst, "\nmove "...), false)
	dst = strconv.AppendInt(append(dst, "\nscore "...), int64(packed.StoreScore(r, p.Turn())), 10)
	dst = strconv.AppendInt(append(dst, "\nply "...), int64(p.Ply()), 10)
	dst = strconv.AppendInt(append(dst, "\nresult "...), int64(packed.StoreResult(r.Result, p.Turn())-1), 10)
	return append(dst, "\ne\n"...), ""
}
