package leela

import (
	"archive/tar"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/klauspost/compress/gzip"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/packed"
)

var encoding = encode.Encoding{Spec: encode.SpecLeela}.Own()

// blank is a record of version 6 in which no move is legal.
var blank = func() []byte {
	r := make([]byte, sizes[6])
	le.PutUint32(r, 6)
	le.PutUint32(r[inputFormatAt:], classical)
	le.PutUint32(r[visitsAt:], 1)
	for index := range moveCount {
		putFloat(r, policyAt+4*index, -1)
	}
	return r
}()

func putFloat(r []byte, offset int, value float32) { le.PutUint32(r[offset:], math.Float32bits(value)) }

// A writer writes the records end to end or, as Leela's trainer takes them, as a tar of gzip files.
type writer struct {
	out     io.Writer
	archive *tar.Writer // or nil
	members int         // written to the archive so far
}

func newWriter(out io.Writer) formats.Writer { return &writer{out: out} }

func newTarWriter(out io.Writer) formats.Writer { return &writer{archive: tar.NewWriter(out)} }

func (w *writer) NewEncoder() formats.Encoder { return &encoder{writer: w} }

func (w *writer) Close() error {
	if w.archive != nil {
		return w.archive.Close()
	}
	return nil
}

type encoder struct {
	*writer
	records []byte
	files   [][]byte // gzip files that wait for Flush
	zipped  int      // the bytes in files
	zipper  *gzip.Writer

	// The game so far, if the last record had one.
	past     encode.Past
	position board.Position
	legal    []int16
}

// A file of the archive takes whole games until it has at least this many records.
const recordsPerFile = 64

func (e *encoder) Add(r *formats.Record) (reason string) {
	p, move := &r.Position, packed.MoveOf(r)
	switch {
	case move == board.NoMove:
		return formats.NoMove
	case r.Result == board.NoResult:
		return formats.NoResult
	}
	e.follow(r)
	start := len(e.records)
	e.records = append(e.records, blank...)
	out, flipped := e.records[start:], p.Turn() == board.Black

	var planes [112 * 8]byte
	encoding.Spec.Compose(planes[:], new(encoding.Spec.Moment(p, &e.past)))
	for plane := range 104 {
		le.PutUint64(out[planesAt+8*plane:], swapFiles(le.Uint64(planes[8*plane:])))
	}
	for i := range 5 { // the castling rights and the side to move
		out[castlingAt+i] = planes[8*(104+i)] & 1
	}
	out[clockAt] = planes[8*109]

	e.legal = encoding.AppendLegal(e.legal[:0], p)
	for _, index := range e.legal {
		putFloat(out, policyAt+4*int(index), 0)
	}
	played := encoding.Spec.MoveIndex(move, p.Chess960(), flipped)
	putFloat(out, policyAt+4*int(played), 1)
	le.PutUint16(out[playedAt:], uint16(played))
	le.PutUint16(out[bestAt:], uint16(encoding.Spec.MoveIndex(cmp.Or(r.Best, move), p.Chess960(), flipped)))

	if class := packed.StoreResult(r.Result, p.Turn()); class == 1 {
		putFloat(out, resultDAt, 1)
	} else {
		putFloat(out, resultQAt, float32(class-1))
	}
	if r.Eval != board.NoScore {
		for _, offset := range [...]int{rootQAt, bestQAt, playedQAt} {
			putFloat(out, offset, float32(math.Tanh(float64(r.Eval.For(p.Turn()))/qScale)))
		}
	}
	if r.Start == nil {
		e.EndGame()
	}
	return ""
}

// follow brings e.past up to the record's position. Within a game, it goes on from the last record.
func (e *encoder) follow(r *formats.Record) {
	if r.Start == nil {
		e.past.Reset()
		e.past.Add(&r.Position)
		return
	}
	if e.past.Len() == 0 {
		e.position = *r.Start
		e.past.Add(&e.position)
	}
	for _, move := range r.Played[e.past.Len()-1:] {
		e.position.Play(move)
		e.past.Add(&e.position)
	}
}

func (e *encoder) EndGame() {
	if e.past.Reset(); e.archive != nil && len(e.records) >= recordsPerFile*len(blank) {
		e.endFile()
	}
}

func (e *encoder) endFile() {
	if len(e.records) == 0 {
		return
	}
	var file bytes.Buffer
	if e.zipper == nil {
		e.zipper = gzip.NewWriter(nil)
	}
	e.zipper.Reset(&file)
	_, _ = e.zipper.Write(e.records) // to memory
	_ = e.zipper.Close()
	e.files, e.zipped, e.records = append(e.files, file.Bytes()), e.zipped+file.Len(), e.records[:0]
}

func (e *encoder) Buffered() int { return len(e.records) + e.zipped }

func (e *encoder) Flush() error {
	if e.archive == nil {
		_, err := e.out.Write(e.records)
		e.records = e.records[:0]
		return err
	}
	e.endFile()
	for _, file := range e.files {
		e.members++
		header := tar.Header{Name: fmt.Sprintf("training.%d.gz", e.members), Mode: 0o644, Size: int64(len(file))}
		if err := e.archive.WriteHeader(&header); err != nil {
			return err
		}
		if _, err := e.archive.Write(file); err != nil {
			return err
		}
	}
	e.files, e.zipped = slices.Delete(e.files, 0, len(e.files)), 0
	return nil
}
