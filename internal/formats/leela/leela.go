package leela

import (
	"errors"
	"fmt"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/packed"
	"github.com/chessmill/chessmill/internal/sys/input"
)

const name = "leela"

// Format is Leela's training records.
var Format = formats.Format{
	Name: name, Recognise: recognise, Open: open,
	Output: &formats.Output{Ending: ".gz", Binary: true, NeedsPast: true, ResetsClock: true, Open: newWriter, OpenTar: newTarWriter},
}

// recognise also takes the input formats that are not read, so that they are refused by name.
func recognise(head input.Head, _ formats.Options) input.Kind {
	r, err := first(head.Bytes)
	if _, other := errors.AsType[otherInput](err); other && len(head.Bytes) >= sizes[5] {
		return input.Kind{Format: name, Holds: formats.Games}
	}
	if r != nil {
		if _, err := r.position(); err == nil {
			return input.Kind{Format: name, Holds: formats.Games}
		}
	}
	return input.Kind{}
}

type reader struct{ packed.Reader }

func open(s formats.Stream, opts formats.Options) (formats.Reader, error) {
	r := &reader{packed.Reader{Labels: packed.NewLabels("", formats.Mover, opts), Stream: s, Content: formats.Games}}
	r.Cut = r.wholeGames
	return r, nil
}

// Conventions implements formats.Labelled.
func (r *reader) Conventions() formats.Conventions {
	c := r.Labels.Conventions()
	// The format fixes both views, and an archive's files are too many and too small to be checked one by one.
	c.Stated.ScoreView, c.Stated.ResultView = c.ScoreView, c.ResultView
	c.Note = "Leela's training records; best_q as the score, with the move played and the best one; the rest of the policy is not kept"
	return c
}

// Next reports records of another input format as such, and not as damage.
func (r *reader) Next(chunk *input.Chunk) error {
	err := r.Reader.Next(chunk)
	if other, ok := errors.AsType[otherInput](err); ok {
		return r.Stream.Explain(other)
	}
	return err
}

// wholeGames returns how many bytes of data are whole games. Until the file ends, the
// last game is left out, as more of its records may follow.
func (r *reader) wholeGames(data []byte) (end int, err error) {
	var last record
	for at := 0; ; at += len(last) {
		next, err := first(data[at:])
		if next == nil {
			if r.Ended() || err != nil || at > 4*input.MaxRecord {
				end = at
			}
			if end == 0 {
				return 0, err
			}
			return end, nil
		}
		if last == nil || !next.follows(last) {
			end = at
		}
		last = next
	}
}

func (r *reader) NewDecoder() formats.Decoder { return (&decoder{reader: r}).decode }

type decoder struct {
	*reader
	chains   packed.Linker
	position board.Position
	result   board.Result
}

func (d *decoder) decode(chunk *input.Chunk, sink formats.Sink) error {
	d.chains.Reset()
	now, _ := first(chunk.Data)
	for at, goesOn := 0, false; now != nil; {
		offset := chunk.Offset + int64(at)
		at += len(now)
		next, _ := first(chunk.Data[at:])
		if now.version() >= 6 && now.at(flagsAt)[0]&markedForDeletion != 0 {
			now, goesOn = next, false
			continue
		}
		class, err := now.result()
		if result := d.Result(class, now.turn()); err == nil && (!goesOn || result != d.result) {
			if d.position, err = now.position(); err == nil {
				if err := d.chains.Begin(sink, &d.position, result, offset); err != nil {
					return err
				}
			}
			d.result = result
		}
		if err == nil {
			goesOn, err = d.add(now, next)
		}
		if err != nil {
			return d.Damaged(offset, err)
		}
		now = next
	}
	return d.chains.Flush(sink, chunk.Offset+int64(len(chunk.Data)))
}

// add adds the record now, which is of d.position. If its move leads to the record next,
// add plays the move and reports that the game goes on.
func (d *decoder) add(now, next record) (goesOn bool, err error) {
	p := &d.position
	flipped := p.Turn() == board.Black
	leadsOn := func(move board.Move) bool {
		after := *p
		after.Play(move)
		return next != nil && next.follows(now) && next.pieces(0) == encode.PlanesOf(&after, !flipped)
	}
	decode := func(index int16) (board.Move, error) {
		move, err := encode.SpecLeela.DecodeMove(p, index, flipped)
		if err != nil {
			return move, fmt.Errorf("move number %d cannot be played in %s", index, p.FEN())
		}
		return move, nil
	}

	score, move, best := board.NoScore, board.NoMove, board.NoMove
	if centipawns, ok := now.centipawns(); ok {
		score = d.Score(centipawns, p.Turn())
	}
	if now.version() >= 6 {
		// Records converted from PGN have one visit, and their best move is just the one played.
		if move, err = decode(int16(le.Uint16(now.at(playedAt)))); err == nil && le.Uint32(now.at(visitsAt)) > 1 {
			best, err = decode(int16(le.Uint16(now.at(bestAt))))
		}
	} else if next != nil && next.follows(now) { // only the next board shows the move
		var room [board.MaxMoves]board.Move
		for _, legal := range p.LegalMoves(room[:0]) {
			if leadsOn(legal) {
				move = legal
			}
		}
	} else if index := now.onlyMove(); index >= 0 {
		move, err = decode(index)
	}
	if err != nil {
		return false, err
	}
	d.chains.Add(p, move, score)
	d.chains.SetBest(best)
	if goesOn = move != board.NoMove && leadsOn(move); goesOn {
		p.Play(move)
	}
	return goesOn, nil
}
