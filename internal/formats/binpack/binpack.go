// Package binpack reads and writes Stockfish's binpack format.
//
// A file is a series of blocks, each "BINP", a length, and whole chains. A chain is
// one record in full (the stem), a count, and that many further records. Each of those
// takes a few bits: the move, and the change in the score. Labels are from the mover's
// point of view.
package binpack

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/packed"
	"github.com/chessmill/chessmill/internal/sys/input"
)

const name = "binpack"

// Format is binpack.
var Format = formats.Format{
	Name: name, Recognise: recognise, Open: open, Spans: true,
	Output: &formats.Output{Ending: ".binpack", Binary: true, MarksUnscored: true, Open: newWriter},
}

const (
	signature  = "BINP"
	headerSize = 8
	maxBlock   = 100 << 20 // as in Stockfish
	chainSize  = packed.RecordSize + 2
)

// A block's length is little-endian, and the numbers within a block are big-endian.
var le, be = binary.LittleEndian, binary.BigEndian

func recognise(head input.Head, _ formats.Options) input.Kind {
	if !bytes.HasPrefix(head.Bytes, []byte(signature)) {
		return input.Kind{}
	}
	return input.Kind{Format: name, Holds: formats.Games}
}

type reader struct{ packed.Reader }

func open(s formats.Stream, opts formats.Options) (formats.Reader, error) {
	return &reader{packed.Reader{Labels: packed.NewLabels(name, formats.Mover, opts), Stream: s, Content: formats.Games, Cut: wholeBlocks}}, nil
}

func wholeBlocks(data []byte) (end int, err error) {
	for end < input.ChunkSize && len(data)-end >= headerSize {
		size, err := blockSize(data[end:])
		if err != nil && end == 0 {
			return 0, err
		}
		if err != nil || size > len(data)-end {
			break
		}
		end += size
	}
	return end, nil
}

// blockSize returns the size of a block, with its header.
func blockSize(header []byte) (int, error) {
	switch size := le.Uint32(header[len(signature):]); {
	case string(header[:len(signature)]) != signature:
		return 0, errors.New(`a block should begin there, with "BINP"`)
	case size > maxBlock:
		return 0, fmt.Errorf("the block claims %d bytes, and the limit is %d MiB", size, maxBlock>>20)
	default:
		return headerSize + int(size), nil
	}
}

func (r *reader) NewDecoder() formats.Decoder { return (&decoder{reader: r}).decode }

// NewSpanDecoder implements formats.Blocked.
func (r *reader) NewSpanDecoder() formats.SpanDecoder { return (&decoder{reader: r}).decodeSpan }

type decoder struct {
	*reader
	chains packed.Linker
}

func (d *decoder) decode(chunk *input.Chunk, sink formats.Sink) error {
	return d.decodeSpan(chunk.Data, formats.Span{Start: chunk.Offset, BlockEnd: chunk.Offset}, sink)
}

func (d *decoder) decodeSpan(data []byte, s formats.Span, sink formats.Sink) error {
	d.chains.Reset()
	for at, end := 0, int(s.BlockEnd-s.Start); at < len(data); {
		n, err := headerSize, errPastBlock
		if at < end {
			d.chains.BlockEnd = s.Start + int64(end)
			if n, err = d.decodeChain(data[at:min(end, len(data))], s.Start+int64(at), sink); err != nil {
				return err
			}
		} else {
			var size int
			if len(data)-at >= headerSize {
				size, err = blockSize(data[at:])
			}
			if err != nil {
				return d.Damaged(s.Start+int64(at), err)
			}
			end = at + size
		}
		at += n
	}
	return d.chains.Flush(sink, s.Start+int64(len(data)))
}

var errPastBlock = errors.New("a chain runs past the end of its block")

// decodeChain returns the size of the chain with which data begins.
func (d *decoder) decodeChain(data []byte, offset int64, sink formats.Sink) (int, error) {
	if len(data) < chainSize {
		return 0, d.Damaged(offset, errPastBlock)
	}
	s, err := decodeStem(data)
	if err != nil {
		return 0, d.Damaged(offset, err)
	}
	p, move, score, count := &s.position, s.move, s.score, be.Uint16(data[packed.RecordSize:])
	if count > 0 && move == board.NoMove {
		return 0, d.Damaged(offset, errors.New("a chain goes on from a record without a move"))
	}
	if err := d.chains.Begin(sink, p, d.Result(s.result, p.Turn()), offset); err != nil {
		return 0, err
	}
	d.chains.Add(p, move, d.Score(int(score), p.Turn()))

	in := bitReader{data: data, at: 8 * chainSize}
	for range count {
		p.Play(move)
		start := in.load()
		move = in.move(p)
		change, sound := in.score()
		switch {
		case in.at > 8*uint(len(data)):
			return 0, d.Damaged(offset+start, errPastBlock)
		case move == board.NoMove:
			return 0, d.Damaged(offset+start, fmt.Errorf("the move is not legal in %s", p.FEN()))
		case !sound:
			return 0, d.Damaged(offset+start, errors.New("a score has more than 16 bits"))
		}
		score = change - score
		d.chains.Add(p, move, d.Score(int(score), p.Turn()))
	}
	return int(in.at+7) / 8, nil
}
