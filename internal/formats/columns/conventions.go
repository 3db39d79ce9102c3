package columns

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/pgn"
)

// The signs that a table's first rows can give of its conventions. Those of all the
// tables of an input are pooled, so that a small one is read like its neighbours.
const (
	pointsScale uint16 = 1 << iota
	signedScale
	classesScale
	whiteScores
	moverScores
	lastMoverScores
	whiteResults
	moverResults
	scoresOnly // a column whose name leaves it open holds scores, and none holds results
	dayFirst
	monthFirst
	listsFromStart // a game's list of scores begins with that of its start position
)

// observe takes the conventions that names give, and collects the signs of the others.
func (in inference) observe() {
	o := &in.given
	if c := cmp.Or(in.find(evalRole), in.find(evalsRole)); c != nil {
		o.ScoreView = cmp.Or(o.ScoreView, viewOf(c))
		if pawnsName.MatchString(plainName(c.name)) {
			o.ScoreUnit = cmp.Or(o.ScoreUnit, formats.Pawns)
		}
		in.showIf(c.guessed && !in.has(resultRole), scoresOnly)
	}
	if in.Opcodes {
		o.ScoreView = cmp.Or(o.ScoreView, formats.Mover)
	}
	if c := in.find(resultRole); c != nil {
		in.observeResults(c)
	}
	for _, c := range in.columns {
		if c.role == tagRole && c.tag.date {
			for _, text := range in.values(c) {
				first, second, _, _ := splitDate(text)
				in.showIf(first > 12, dayFirst)
				in.showIf(second > 12, monthFirst)
				in.slashedDates = in.slashedDates || first != second && !strings.Contains(text, ".")
			}
		}
	}
	if in.Holds != games || in.has(evalsRole) {
		in.tryRows()
	}
}

func (m *Mapping) showIf(shown bool, sign uint16) {
	if shown {
		m.signs |= sign
	}
}

// viewOf returns the side that a label's name gives, if any.
func viewOf(c *column) string {
	switch name := plainName(c.name); {
	case moverName.MatchString(name):
		return formats.Mover
	case strings.Contains(name, "white"):
		return formats.White
	}
	return ""
}

func (in inference) observeResults(c *column) {
	o := &in.given
	o.ResultView = cmp.Or(o.ResultView, viewOf(c))
	in.wIsWhite = in.any(c, oneOf("b"))
	if o.ResultView == "" && !in.wIsWhite && in.any(c, isWinOrLoss) {
		in.doubt = fmt.Errorf("%s says win and loss, but not whose; give --result-view white or --result-view mover", c)
	}
	var least, most float64
	var half, soft bool
	for _, text := range in.values(c) {
		if n, ok := parseNumber(text); ok && n >= -1 && n <= 2 {
			least, most, in.numericResults = min(least, n), max(most, n), true
			half, soft = half || n == 0.5, soft || n != 0.5 && n != float64(int(n))
		}
	}
	if o.ResultView == "" && in.side != nil && (in.numericResults || in.doubt != nil) {
		in.doubt = fmt.Errorf("%s may be for the side in %s; give --result-view mover if so, else --result-view white", c, in.side)
	}
	if most == 2 && o.ResultScale == "" && strings.Contains(c.key, "winner") {
		in.doubt = fmt.Errorf("%s may number the players; give --result-scale 012 if 2 is White's win and 1 a draw, or else save it as 1-0, 0-1 and 1/2-1/2", c)
	}
	in.showIf(least < 0, signedScale)
	in.showIf(least == 0 && most == 2, classesScale)
	in.showIf(least == 0 && most < 2 && half && !soft, pointsScale)
}

// A trial is the sink for a first reading of the sample.
type trial struct {
	formats.Sink
	check, negated formats.Check
}

func (t *trial) Wants(*pgn.Game, [][]byte) bool { return true }
func (t *trial) Skip(*pgn.Fault)                {}
func (t *trial) Warn(string)                    {}

func (t *trial) Record(r *formats.Record) error {
	t.check.Add(r)
	if negated := *r; r.Eval != board.NoScore {
		negated.Eval = -r.Eval
		t.negated.Add(&negated)
	}
	return nil
}

func (t *trial) Game(g *pgn.Game) error {
	for _, r := range formats.RecordsOf(g, new(formats.Record)) {
		_ = t.Record(r)
	}
	return nil
}

// tryRows reads the sample, to see whose side its labels take and what unit they have.
func (in inference) tryRows() {
	if !in.has(evalRole) && !in.has(evalsRole) && !in.numericResults {
		return
	}
	in.Settle(input.Signs{})
	t, d := new(trial), in.NewDecoder()
	for _, row := range in.Rows {
		for i, text := range row[:min(len(row), len(in.columns)-len(in.constants))] {
			d.Add(i, text)
		}
		_ = d.Finish(0, 0, t) // faults are reported when the rows are read
	}
	in.showIf(3*d.game.longLists > d.game.lists, listsFromStart)
	if 2*d.game.halfLists > d.game.lists {
		in.doubt = fmt.Errorf("%s has a score for every other half-move, and needs one for each; --columns eval= leaves it", in.find(evalsRole))
	}
	scores, results := t.check.Views()
	negated, _ := t.negated.Views()
	if in.given.ScoreView == "" {
		in.showIf(scores == formats.White, whiteScores)
		in.showIf(scores == formats.Mover, moverScores)
		in.showIf(negated == formats.Mover, lastMoverScores)
	} else if in.given.ScoreView == formats.Mover && in.Holds == games { // "mover" can mean either side of a move
		in.showIf(negated == formats.White, lastMoverScores)
	}
	if in.given.ResultView == "" && in.numericResults && in.Holds != games {
		in.showIf(results == formats.White, whiteResults)
		in.showIf(results == formats.Mover, moverResults)
	}
	if in.given.ScoreUnit == "" {
		in.doubt = cmp.Or(in.doubt, t.check.Unit())
	}
}

// Settle chooses the conventions that no flag or name gives, by the signs of the whole input.
func (m *Mapping) Settle(pooled input.Signs) {
	shown := m.signs | pooled.Input
	m.opts, m.conflict, m.shown = m.given, nil, shown
	if c := m.find(resultRole); c != nil && c.guessed && shown&scoresOnly != 0 && m.numericResults && m.isOpen(evalRole) {
		c.role, m.numericResults = evalRole, false
	}
	// The first of the values has the sign first, and the others have the next ones.
	choose := func(option *string, flag string, applies bool, first uint16, values ...string) {
		signs := shown / first & (1<<len(values) - 1)
		switch {
		case *option != "":
		case signs == 0 || !applies:
			*option = values[0]
		case bits.OnesCount16(signs) > 1:
			m.conflict = fmt.Errorf("the tables of this input disagree about %s; give that flag, or name each kind of table as an input of its own", flag)
			fallthrough
		default:
			*option = values[bits.TrailingZeros16(signs)]
		}
	}
	o := &m.opts
	choose(&o.ScoreView, "--score-view", m.has(evalRole) || m.has(evalsRole) || m.has(mateRole), whiteScores, formats.White, formats.Mover, formats.Mover)
	m.forLastMover = o.ScoreView == formats.Mover && shown&lastMoverScores != 0 && (m.given.ScoreView == "" || m.Holds == games)
	choose(&o.ResultView, "--result-view", m.numericResults && m.Holds != games, whiteResults, formats.White, formats.Mover)
	choose(&o.ResultScale, "--result-scale", m.numericResults, pointsScale, formats.Points, formats.Signed, formats.Classes)
	o.ScoreUnit = cmp.Or(o.ScoreUnit, formats.Centipawns)
	m.unitsInPawn = o.UnitsInPawn()

	const scales = pointsScale | signedScale | classesScale
	if m.numericResults && m.given.ResultScale == "" && shown&scales == 0 && pooled.All&scales&^pointsScale != 0 {
		m.conflict = errors.New("its results do not show their scale, and another input's are not 1, 0.5 and 0; give --result-scale")
	}
}

// takeShard knows the columns of a dataset's shard, whose scores are the mover's if it was
// built with --flip. A data frame may have lost the metadata that says so.
func (in inference) takeShard() {
	var stored struct{ Flip *bool }
	_ = json.Unmarshal([]byte(in.Metadata["chessmill"]), &stored)
	black, result, value := in.lookUp("black_to_move"), in.lookUp("result"), in.lookUp("value")
	if stored.Flip == nil && (black == nil || in.lookUp("eval_source") == nil && in.lookUp("halfmove_clock") == nil) {
		return
	}
	for _, row := range in.Rows {
		if stored.Flip != nil || result == nil || value == nil {
			break
		}
		won, _ := parseNumber(cellOf(row, result))
		points, _ := parseNumber(cellOf(row, value))
		if won != 0 && (points == 0 || points == 1) && strings.EqualFold(cellOf(row, black), "true") {
			stored.Flip = new(won > 0 != (points > 0))
		}
	}
	if stored.Flip != nil {
		in.given.ScoreView = cmp.Or(in.given.ScoreView, map[bool]string{false: formats.White, true: formats.Mover}[*stored.Flip])
	}
	in.given.ScoreUnit = cmp.Or(in.given.ScoreUnit, formats.Centipawns)
	in.shard = true
	switch {
	case in.has(resultRole):
	case result != nil && (value == nil || !in.isEmpty(result) || in.isEmpty(value)):
		in.given.ResultScale, in.given.ResultView = formats.Signed, formats.White
		in.assign(result, resultRole)
	case value != nil:
		in.given.ResultScale, in.given.ResultView = formats.Points, in.given.ScoreView
		in.assign(value, resultRole)
	}
	for _, c := range in.columns {
		if c.role == unread && slices.Contains(shardOnly, c.name) {
			c.role = ignoredRole
		}
	}
	in.addWarning("this is a dataset's shard; to keep its moves and games too, give the dataset's folder")
}

var shardOnly = strings.Fields(`board board_index board_value history history_index history_value value eval_source move best black_to_move
	castling chess960 en_passant halfmove_clock ply number_of_moves source count line_moves line_evals wdl`)
