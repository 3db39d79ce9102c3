package columns

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/pgn"
	"github.com/chessmill/chessmill/pgn/pgntext"
)

var faultf = formats.Faultf

func (d *Decoder) readRecord(sink formats.Sink) *pgn.Fault {
	if fault := d.setPosition(d.text(fenRole)); fault != nil {
		return fault
	}
	d.record.Search = d.Searches
	if slices.ContainsFunc(d.cells, func(c cell) bool { return c.searched }) {
		d.takeDeepest()
	}
	for _, c := range d.cells {
		if fault := d.readCell(c); fault != nil {
			return fault
		}
	}
	if d.has(resultRole) && d.text(resultRole) == "" && d.endedInDraw() {
		d.record.Value, d.record.Result = 0.5, board.Draw
	}
	d.tags = d.tags[:0]
	d.eachTag(d.record.Position.Turn(), sink, func(name, value string) { d.tags = append(d.tags, pgn.Tag{Name: name, Value: value}) })
	d.record.Tags = cloneTags(d.tags[:min(len(d.tags), 2*mostTags)])
	if len(d.record.Solution) == 0 && d.has(solutionRole) {
		return faultf(pgn.Unreadable, "a puzzle needs the opponent's move and a solution")
	}
	return nil
}

func (d *Decoder) setPosition(fen string) *pgn.Fault {
	parse := board.ParseFEN
	if d.chess960 {
		parse = board.ParseFEN960
	}
	var err error
	if d.record.Position, err = parse(fen); err != nil {
		return faultf(pgn.BadPosition, "%v", err)
	}
	return nil
}

// cloneTags copies the values into one string, and leaves room for one more tag.
func cloneTags(tags []pgn.Tag) []pgn.Tag {
	if len(tags) == 0 {
		return nil
	}
	var text strings.Builder
	size := 0
	for _, tag := range tags {
		size += len(tag.Value)
	}
	text.Grow(size)
	clones := make([]pgn.Tag, len(tags), len(tags)+1)
	for i, tag := range tags {
		text.WriteString(tag.Value)
		clones[i] = pgn.Tag{Name: tag.Name, Value: text.String()[text.Len()-len(tag.Value):]}
	}
	return clones
}

func (d *Decoder) readCell(c cell) (fault *pgn.Fault) {
	r := &d.record
	switch c.role {
	case evalRole:
		return d.setScore(c)
	case mateRole:
		return d.setMate(c.text)
	case resultRole:
		r.Value, fault = d.parseResult(c, r.Position.Turn())
		r.Result = formats.ResultOf(r.Value)
	case bestRole:
		if strings.HasPrefix(c.text, "#") { // mate problems give their length in place of the key
			return d.setMate(c.text)
		}
		r.Best, fault = firstMove(&r.Position, c.text)
	case moveRole:
		r.Move, fault = firstMove(&r.Position, c.text)
	case gameRole:
		r.Game = strings.Clone(c.text)
	case depthRole:
		depth, _ := parseNumber(c.text)
		r.Depth = int(depth)
	case solutionRole:
		return d.setPuzzle(strings.ReplaceAll(c.text, outer, " "))
	case ratingRole:
		return d.setRating(c.text)
	case themesRole:
		r.Themes = strings.Clone(strings.ReplaceAll(c.text, outer, " "))
	case clockRole:
		r.Clock, r.HasClock = parseClock(c.text)
	case halfMovesRole, numberRole:
		return d.setCounter(c)
	}
	return fault
}

func (d *Decoder) setCounter(c cell) *pgn.Fault {
	n, err := strconv.Atoi(c.text)
	if err != nil {
		return faultf(pgn.Unreadable, "%s %.30q is not a number", c.role, c.text)
	}
	setup := d.record.Position.Setup()
	if c.role == halfMovesRole {
		setup.HalfmoveClock = n
	} else {
		setup.MoveNumber = n
	}
	if d.record.Position, err = setup.Position(); err != nil {
		return faultf(pgn.BadPosition, "%v", err)
	}
	return nil
}

func (d *Decoder) setRating(text string) *pgn.Fault {
	rating, err := strconv.Atoi(plainRating(text))
	if err != nil || rating < 0 || rating > 9999 {
		return faultf(pgn.Unreadable, "%.30q is not a rating", text)
	}
	d.record.Rating = rating
	return nil
}

// firstMove reads the first of one or more moves, in SAN or UCI.
func firstMove(position *board.Position, text string) (board.Move, *pgn.Fault) {
	if end := strings.IndexAny(text, " \t\r\n,"+outer); end >= 0 {
		text = text[:end]
	}
	switch m, err := position.ParseSAN([]byte(text)); {
	case err == nil, isMissing(text), pgntext.IsNullMove([]byte(text)):
		return m, nil
	case errors.Is(err, board.ErrIllegalMove):
		return m, faultf(pgn.IllegalMove, "illegal move %.30s", text)
	case errors.Is(err, board.ErrAmbiguousMove):
		return m, faultf(pgn.AmbiguousMove, "ambiguous move %.30s", text)
	}
	return board.NoMove, faultf(pgn.Unreadable, "%.30q is not a move", text)
}

// setPuzzle takes the moves of a Lichess puzzle, of which the first is the opponent's.
func (d *Decoder) setPuzzle(moves string) *pgn.Fault {
	r := &d.record
	position, first := r.Position, true
	for text := range strings.FieldsSeq(moves) {
		m, fault := firstMove(&position, text)
		if m == board.NoMove {
			return cmp.Or(fault, faultf(pgn.NullMove, "null move %s in a puzzle", text))
		}
		position.Play(m)
		if first {
			r.Position, first = position, false
		} else {
			r.Solution = append(r.Solution, m)
			r.Best = r.Solution[0]
		}
	}
	return nil
}
