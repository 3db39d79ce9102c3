package formats

import "io"

// An Output is the half of a Format that writes.
type Output struct {
	Ending string // the usual one, such as ".binpack"
	Binary bool
	// MarksUnscored says that a record without a score is kept, with a mark that
	// makes trainers skip it.
	MarksUnscored bool
	// NeedsPast says that a record's bytes depend on Record.Start and Record.Played.
	NeedsPast bool
	// ResetsClock starts a PGN game with a half-move clock of 0, whatever its FEN says,
	// so that the bytes are those of Leela's own converter.
	ResetsClock bool
	Open        func(io.Writer) Writer
	OpenTar     func(io.Writer) Writer // for a name that ends in .tar; may be nil
}

// A Writer writes to one file what its encoders flush, in the order of the flushes.
type Writer interface {
	// NewEncoder returns an encoder for one thread.
	NewEncoder() Encoder
	// Close writes what is still held back. It does not close the io.Writer.
	Close() error
}

// An Encoder collects records in memory.
type Encoder interface {
	// Add returns "", or the reason why the format cannot hold the record. A format that
	// stores games adds the record to the current game if the previous record's move leads
	// to its position.
	Add(*Record) (reason string)
	// EndGame keeps the next record from being joined to the last.
	EndGame()
	// Buffered is the bytes that wait for Flush.
	Buffered() int
	// Flush ends the game and writes. One encoder at a time may call it.
	Flush() error
}

// The reasons that Encoder.Add gives.
const (
	NoEval   = "no_eval"
	NoResult = "no_result"
	NoMove   = "no_move"
	Chess960 = "chess960_castling"
	TooLate  = "ply_too_high"
)

// An AppendFunc appends one record, or returns dst as it was and the reason why not.
type AppendFunc func(dst []byte, r *Record) (_ []byte, reason string)

// WriteEach makes Output.Open for a format whose records stand alone, after a
// header that may be empty.
func WriteEach(header string, appendRecord AppendFunc) func(io.Writer) Writer {
	return func(w io.Writer) Writer { return &eachWriter{w, header, appendRecord} }
}

type eachWriter struct {
	out          io.Writer
	header       string // until it is written
	appendRecord AppendFunc
}

func (w *eachWriter) NewEncoder() Encoder { return &eachEncoder{file: w} }

func (w *eachWriter) Close() error { return w.writeHeader() }

func (w *eachWriter) writeHeader() error {
	if w.header == "" {
		return nil
	}
	_, err := io.WriteString(w.out, w.header)
	w.header = ""
	return err
}

type eachEncoder struct {
	file *eachWriter
	data []byte
}

func (e *eachEncoder) Add(r *Record) (reason string) {
	e.data, reason = e.file.appendRecord(e.data, r)
	return reason
}

func (e *eachEncoder) EndGame() {}

func (e *eachEncoder) Buffered() int { return len(e.data) }

func (e *eachEncoder) Flush() error {
	if err := e.file.writeHeader(); err != nil {
		return err
	}
	_, err := e.file.out.Write(e.data)
	e.data = e.data[:0]
	return err
}
