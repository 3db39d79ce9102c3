// Package viri reads and writes viriformat, and reads marlinformat. A game in
// viriformat is a record of marlinformat, then four bytes for each move and the
// score before it, and then four zeros.
package viri

import (
	"fmt"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/packed"
	"github.com/chessmill/chessmill/internal/sys/input"
)

const name = "viri"

// Format is viriformat.
var Format = formats.Format{
	Name: name, Recognise: recognise, Open: open, Spans: true,
	Output: &formats.Output{Ending: ".vf", Binary: true, Open: newWriter},
}

const entrySize = 4

// A move holds its two squares in six bits each, a promotion in two, and one of these
// kinds.
const (
	enPassant = 1 << 14
	castling  = 2 << 14
	promotion = 3 << 14
)

func encodeMove(m board.Move) uint16 {
	code := uint16(m.From()) | uint16(m.To())<<6
	switch {
	case m.IsEnPassant():
		return code | enPassant
	case m.IsCastling():
		return code | castling
	case m.Promotion() != board.NoRole:
		return code | promotion | uint16(m.Promotion()-board.Knight)<<12
	}
	return code
}

func decodeMove(p *board.Position, code uint16) (board.Move, error) {
	from, to, role := board.Square(code&63), board.Square(code>>6&63), board.NoRole
	if code >= promotion {
		role = board.Knight + board.Role(code>>12&3)
	}
	move, legal := p.FindMove(from, to, role)
	if !legal || encodeMove(move) != code {
		return board.NoMove, fmt.Errorf("%s%s of kind %d is no legal move in %s", from, to, code>>14, p.FEN())
	}
	return move, nil
}

func recognise(head input.Head, _ formats.Options) input.Kind {
	data := head.Bytes[:min(len(head.Bytes), packed.Evidence)]
	if len(data) < packed.RecordSize+entrySize {
		return input.Kind{}
	}
	d := decoder{reader: newReader(formats.Stream{}, formats.Options{})}
	if d.decode(&input.Chunk{Data: data}, discard{}) != nil {
		return input.Kind{}
	}
	return input.Kind{Format: name, Holds: formats.Games}
}

type discard struct{ formats.Sink }

func (discard) Chain(*formats.Chain) error { return nil }

type reader struct{ packed.Reader }

func open(s formats.Stream, opts formats.Options) (formats.Reader, error) {
	return newReader(s, opts), nil
}

func newReader(s formats.Stream, opts formats.Options) *reader {
	return &reader{packed.Reader{Labels: packed.NewLabels("viriformat", formats.White, opts), Stream: s, Content: formats.Games, Cut: wholeGames}}
}

func wholeGames(data []byte) (end int, err error) {
	for at := packed.RecordSize; at+entrySize <= len(data); at += entrySize {
		if le.Uint32(data[at:]) == 0 {
			end = at + entrySize
			at += packed.RecordSize
		}
	}
	if end == 0 && len(data) > input.MaxRecord {
		return 0, fmt.Errorf("the game has no end within %d MiB", input.MaxRecord>>20)
	}
	return end, nil
}

func (r *reader) NewDecoder() formats.Decoder { return (&decoder{reader: r}).decode }

type decoder struct {
	*reader
	chains packed.Linker
	record formats.Record
}

// decode also accepts data that ends in the middle of a game, because recognise gives
// it only the start of a file.
func (d *decoder) decode(chunk *input.Chunk, sink formats.Sink) error {
	d.chains.Reset()
	data, p := chunk.Data, &d.record.Position
	for at := 0; at+packed.RecordSize <= len(data); at += entrySize {
		offset := chunk.Offset + int64(at)
		if err := decodeBoard(data[at:], &d.Labels, &d.record); err != nil {
			return d.Damaged(offset, err)
		}
		if err := d.chains.Begin(sink, p, d.record.Result, offset); err != nil {
			return err
		}
		for at += packed.RecordSize; at+entrySize <= len(data) && le.Uint32(data[at:]) != 0; at += entrySize {
			move, err := decodeMove(p, le.Uint16(data[at:]))
			if err != nil {
				return d.Damaged(chunk.Offset+int64(at), err)
			}
			d.chains.Add(p, move, d.Score(int(int16(le.Uint16(data[at+2:]))), p.Turn()))
			p.Play(move)
		}
	}
	return d.chains.Flush(sink, chunk.Offset+int64(len(data)))
}
