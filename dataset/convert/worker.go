package convert

import (
	"iter"
	"math"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/pgn"
)

// A worker is one thread's share of the encoding and of the counts.
type worker struct {
	*job
	encoder formats.Encoder
	record  formats.Record
	keep    []bool

	rows, unscored int64
	removed        map[string]int64
	_              [64]byte // keeps the threads' counters in different cache lines
}

func (w *worker) game(_ int, g *pgn.Game) error {
	if w.To.ResetsClock && g.Start.HalfmoveClock() > 0 {
		setup := g.Start.Setup()
		setup.HalfmoveClock = 0
		g.Start, _ = setup.Position() // which the clock cannot make impossible
	}
	w.keep = w.keep[:0]
	if f := w.filter; f.ChecksPositions() {
		id := g.Start.Hash()
		for _, move := range g.Moves {
			id = id*31 + uint64(move)
		}
		w.keep = f.Select(g, id, w.keep, w.removed)
	}
	w.addGame(formats.RecordsOf(g, &w.record))
	return nil
}

func (w *worker) chain(_ int, c *formats.Chain) error {
	w.keep = w.keep[:0]
	if f := w.filter; f.ChecksPositions() {
		w.keep = f.SelectChain(c, w.keep, w.removed)
	}
	w.addGame(c.Records(&w.record))
	return nil
}

// addGame adds the records that w.keep marks, or all if that is empty.
func (w *worker) addGame(records iter.Seq2[int, *formats.Record]) {
	for i, r := range records {
		if len(w.keep) == 0 || w.keep[i] {
			w.add(r)
		}
	}
	w.encoder.EndGame()
}

func (w *worker) listed(_ int, r *formats.Record) error {
	w.record = *r
	w.addIfWanted(&w.record, r.Seconds())
	return nil
}

func (w *worker) addIfWanted(r *formats.Record, clock float32) {
	if reason := w.filter.Record(r, clock); reason != "" {
		w.removed[reason]++
		return
	}
	w.add(r)
}

func (w *worker) add(r *formats.Record) {
	if w.Fill != (Fill{}) {
		w.Fill.apply(r)
	}
	if reason := w.encoder.Add(r); reason != "" {
		w.removed[reason]++
		return
	}
	w.rows++
	if r.Eval == board.NoScore && w.To.MarksUnscored {
		w.unscored++
	}
}

func (f *Fill) apply(r *formats.Record) {
	if r.Eval == board.NoScore && f.Eval != nil {
		r.Eval = *f.Eval
	}
	// A share between 0 and 1 is a label, though few formats can hold it.
	if math.IsNaN(float64(r.Value)) {
		r.Result, r.Value = f.Result, formats.ValueOf(f.Result)
	}
	if r.Move == board.NoMove && r.Best == board.NoMove && f.Move {
		r.Move = anyMove(&r.Position)
	}
}

// anyMove prefers a quiet one, since trainers skip a position whose move is not.
func anyMove(p *board.Position) board.Move {
	var room [board.MaxMoves]board.Move
	move := board.NoMove
	for _, move = range p.LegalMoves(room[:0]) {
		if !p.IsCapture(move) && !move.IsCastling() && move.Promotion() == board.NoRole {
			break
		}
	}
	return move
}
