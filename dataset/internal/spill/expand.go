package spill

import (
	"fmt"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/dataset/internal/schema"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/pgn"
)

// Tally counts what became of games and positions.
type Tally struct {
	Rows     [Sections]int64
	Skipped  map[string]int64 // games, by reason
	Removed  map[string]int64 // positions, by reason
	Rejoined int64
	Offers   int64
}

// NewTally returns an empty tally.
func NewTally() Tally { return Tally{Skipped: map[string]int64{}, Removed: map[string]int64{}} }

// Add adds other's counts to t's.
func (t *Tally) Add(other *Tally) {
	for section, n := range other.Rows {
		t.Rows[section] += n
	}
	for reason, n := range other.Skipped {
		t.Skipped[reason] += n
	}
	for reason, n := range other.Removed {
		t.Removed[reason] += n
	}
	t.Rejoined += other.Rejoined
	t.Offers += other.Offers
}

// An Expander turns sorted entries into records of rows and of the games table.
// It serves one goroutine.
type Expander struct {
	Form           dataset.Form
	Filter         *filter.Filter
	Emit, EmitGame func(record []byte) error
	// EmitOffer, if set, gets an Offer for each stored game that comes again with scores.
	EmitOffer func(record []byte) error
	// CheckOverlap, if set, is asked whether two inputs may have the same game.
	CheckOverlap func(input, other int) error
	Tally        Tally

	group  group
	stored storedGame
	game   pgn.Game
	keep   []bool
	boards []quad      // of the game so far
	past   encode.Past // likewise, for a published spec
	record []byte
	since  [Test + 1]*filter.Filter // of the splits that go by date
}

// Add takes the next entry.
func (e *Expander) Add(entry []byte) error {
	var h header
	body := take(&h, entry)
	if id := int64(be.Uint64(h.id[:])); id != e.group.id {
		if err := e.Flush(); err != nil {
			return err
		}
		e.group.id = id
	}
	e.group.add(&h, body)
	if e.CheckOverlap == nil || !e.group.isOrdinary(&h, body) {
		return nil
	}
	input, before := int(be.Uint32(h.input[:])), e.group.playedIn
	if e.group.playedIn = input; before == 0 || before == input {
		return nil
	}
	return e.CheckOverlap(before, input)
}

// Flush emits the game whose entries were added last.
func (e *Expander) Flush() error {
	g := &e.group
	defer g.reset(0)
	if g.copies == 0 {
		return nil
	}
	if g.copies > 1 {
		e.Tally.Skipped["duplicate"] += g.copies - 1
	}
	if g.heldRows && e.EmitOffer != nil {
		if err := e.emitOffer(); err != nil {
			return err
		}
	}
	if !g.whole && len(g.picks) == 0 && g.held {
		e.Tally.Skipped["duplicate"]++
		return nil
	}
	stored, err := e.load()
	if err != nil {
		return err
	}
	if err := e.choose(); err != nil {
		return err
	}
	if len(g.picks) == 0 {
		e.Tally.Skipped["no_position_passes"]++
		return nil
	}
	section, err := e.section()
	if err != nil {
		return err
	}
	if err := e.emitRows(section); err != nil {
		return err
	}
	return e.emitGame(section, stored)
}

// load decodes the group's game and completes its picks. It returns the game's
// bytes without its labels.
func (e *Expander) load() (stored []byte, err error) {
	g, game := &e.group, &e.game
	labels := e.stored.cut(g.game)
	game.Start, err = e.stored.startPosition()
	if err != nil {
		return nil, err
	}
	game.Moves, game.Result = copyValues(game.Moves, e.stored.moves), e.stored.result
	sorted := len(g.picks) == 0
	if g.whole {
		evals, rest := cut(labels)
		clocks, _ := cut(rest)
		game.Evals, game.Clocks = copyValues(game.Evals, evals), copyValues(game.Clocks, clocks)
		g.picks = appendPicks(g.picks, game, len(game.Moves)+1)
	}
	g.shareLabels(game.Start.Ply())
	g.addMissing()
	if e.stored.unplayed {
		game.Result = board.NoResult
		for i := range g.picks {
			if g.picks[i].Count == 1 { // otherwise the value is a mean over other games too
				g.picks[i].Value = nan
			}
		}
	}
	if !sorted {
		sortPicks(g.picks)
	}
	return g.game[:len(g.game)-len(labels)], nil
}

// replay calls visit with each pick and its position, and keeps e.boards and e.past.
func (e *Expander) replay(visit func(*Pick, *board.Position) error) error {
	position, picks := e.game.Start, e.group.picks
	first := int32(position.Ply())
	e.boards = append(slices.Grow(e.boards[:0], len(e.game.Moves)+1), quad{})
	e.boards[0].set(&position)
	follow := e.Form.Spec.LooksBack()
	if e.past.Reset(); follow {
		e.past.Add(&position)
	}
	for i := range picks {
		index := int(picks[i].Ply - first)
		if index < 0 || index > len(e.game.Moves) {
			return fmt.Errorf("game %d from %s has no ply %d, which a row names", e.group.id, e.stored.file, picks[i].Ply)
		}
		for n := len(e.boards); n <= index; n++ {
			position.Play(e.game.Moves[n-1])
			e.boards = e.boards[:n+1]
			if e.boards[n].set(&position); follow {
				e.past.Add(&position)
			}
		}
		if err := visit(&picks[i], &position); err != nil {
			return err
		}
	}
	return nil
}

// choose drops the picks that the position filters turn down.
func (e *Expander) choose() error {
	if !e.Filter.ChecksPositions() {
		return nil
	}
	players := [2]string{string(e.stored.players[0]), string(e.stored.players[1])}
	needsMoves := e.Filter.Options().SkipCaptures || e.Filter.Options().HasMove
	e.keep = e.keep[:0]
	err := e.replay(func(m *Pick, p *board.Position) error {
		row := filter.Row{Position: p, Eval: m.Eval, Clock: pgn.NoClock, Mover: players[p.Turn()], MoverElo: int(e.stored.elo[p.Turn()])}
		if m.Clock >= 0 {
			row.Clock = m.Clock
		}
		if needsMoves {
			row.Move, row.Best = legalMove(p, m.Move, m.Flipped), legalMove(p, m.Best, m.Flipped)
		}
		reason := e.Filter.Position(&row)
		e.keep = append(e.keep, reason == "")
		if reason != "" {
			e.Tally.Removed[reason]++
		}
		return nil
	})
	if err != nil {
		return err
	}
	if n := e.Filter.Thin(uint64(e.group.id), e.keep); n > 0 {
		e.Tally.Removed[filter.PerGame] += int64(n)
	}
	kept := e.group.picks[:0]
	for i, m := range e.group.picks {
		if e.keep[i] {
			kept = append(kept, m)
		}
	}
	e.group.picks = kept
	return nil
}

func legalMove(p *board.Position, index int16, flipped bool) board.Move {
	if index < 0 {
		return board.NoMove
	}
	move, _ := encode.DecodeMove(p, index, flipped) // NoMove if it is not legal
	return move
}

func (e *Expander) emitRows(section uint8) error {
	e.record = slices.Grow(e.record[:0], rowSize)[:rowSize]
	shared := row{
		section: section, result: schema.StoreResult(e.game.Result), chess960: e.stored.chess960,
		gameLength: int16(len(e.game.Moves)), whiteRating: e.stored.elo[0], blackRating: e.stored.elo[1],
	}
	if e.stored.source == dataset.SourceList {
		shared.gameLength = -1
	}
	be.PutUint64(shared.gameID[:], uint64(e.group.id))
	*view[row](e.record) = shared
	e.Tally.Rows[section] += int64(len(e.group.picks))
	return e.replay(e.emitRow)
}

// emitRow completes the row in e.record.
func (e *Expander) emitRow(m *Pick, p *board.Position) error {
	e.record = e.record[:rowSize]
	r, flipped, last := view[row](e.record), e.Form.Flips(p.Turn()), len(e.boards)-1
	state := encode.StateOf(p, flipped)
	r.board.show(&e.boards[last], flipped)
	r.blackToMove, r.castling, r.enPassant = state.BlackToMove, state.Castling, state.EnPassant
	r.halfmoveClock = int16(min(p.HalfmoveClock(), math.MaxInt16))
	r.setLabels(m, flipped)
	if e.Form.Dedupe {
		be.PutUint64(r.key[:], sectionKey(0, xxh3.Hash(e.record[keySize:positionEnd])))
	}
	if r.extraCount = m.extraCount; m.extraCount != 0 {
		e.record = e.group.appendExtrasOf(e.record, m, flipped)
	}
	for back := 1; back <= e.Form.History; back++ {
		e.record = append(e.record, make([]byte, quadSize)...)
		view[quad](e.record[len(e.record)-quadSize:]).show(&e.boards[max(last-back, 0)], flipped)
	}
	if spec := e.Form.Spec; spec.Published() {
		if err := spec.Check(p.HalfmoveClock(), p.Ply()); err != nil {
			return fmt.Errorf("%s:%d: %w", e.stored.file, e.stored.line, err)
		}
		if spec.LooksBack() {
			e.record = appendTrail(e.record, &e.past, flipped)
		}
	}
	if e.Form.FEN {
		e.record = p.AppendFEN(e.record)
	}
	return e.Emit(e.record)
}

func (r *row) setLabels(m *Pick, flipped bool) {
	be.PutUint32(r.ply[:], uint32(m.Ply))
	r.source, r.count, r.clock, r.evalSource = m.Source, m.Count, m.Clock, m.EvalSource
	r.value, r.eval, r.move, r.best = m.Value, m.Eval, m.Move, m.Best
	if flipped != m.Flipped {
		r.value, r.eval, r.move, r.best = 1-m.Value, m.Eval.For(board.Black), encode.FlipMove(m.Move), encode.FlipMove(m.Best)
	}
	if math.IsNaN(float64(m.Value)) {
		r.value = nan // arithmetic may change a NaN's bits, and they are stored
	}
	if r.eval == board.NoScore {
		r.evalSource = -1
	}
}

// emitGame enters the game in the games table, unless it is there.
func (e *Expander) emitGame(section uint8, stored []byte) error {
	ordinary := slices.ContainsFunc(e.group.picks, func(m Pick) bool { return m.Source != dataset.SourceMined })
	if e.group.held {
		e.Tally.Skipped["already_stored"]++
		if ordinary {
			e.Tally.Rejoined++
		}
		return nil
	}
	// A later append learns from the source whether the game has ordinary rows.
	if fixed := view[gameHeader](stored); !ordinary {
		fixed.source = dataset.SourceMined
	} else if fixed.source == dataset.SourceMined {
		fixed.source = dataset.SourceGame
	}
	e.Tally.Rows[Games]++
	e.record = appendTableRow(e.record[:0], e.group.id, section, stored)
	return e.EmitGame(e.record)
}
