package columns

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/sys/text"
	"github.com/chessmill/chessmill/pgn"
)

// A gameDecoder has package pgn read a row's moves, and adds the other cells to
// the game before the filters see it.
type gameDecoder struct {
	parser pgn.Parser
	text   []byte
	bare   bool // the text has no tags but placeholder
	seen   bool // the parser has found a game in it
	result board.Result
	fault  *pgn.Fault
	sink   formats.Sink
}

// placeholder makes the parser take whatever follows for moves.
const placeholder = "[Result \"*\"]\n"

func (d *Decoder) finishGame(line, offset int64, sink formats.Sink) error {
	g := &d.game
	g.sink, g.seen = sink, false
	if g.parser.Keep == nil {
		g.parser.Keep, g.parser.Warn, g.parser.Scores = d.completeHeader, sink.Warn, d.comments
	}
	if fault := d.findResult(); fault != nil {
		return report(fault, line, sink)
	}
	text := d.text(pgnRole)
	g.bare = !strings.HasPrefix(strings.TrimSpace(text), "[")
	if g.bare {
		g.text = appendMovetext(appendMovetext(append(g.text[:0], placeholder...), text), d.text(movesRole))
	} else {
		g.text = append(g.text[:0], text...)
	}
	g.text = append(g.text, '\n')

	for game, fault := range g.parser.Games(g.text, line, offset, g.bare) {
		if fault == nil {
			fault = g.fault
		}
		if fault == nil {
			fault = d.addLabels(game)
		}
		if fault != nil {
			_ = report(fault, line, sink) // none of these is a contradiction
			continue
		}
		game.Line, game.Offset = line, offset
		if err := sink.Game(game); err != nil {
			return err
		}
	}
	if !g.seen {
		return report(faultf(pgn.Unreadable, "%.30q is not a game", text), line, sink)
	}
	return nil
}

// appendMovetext also takes moves that are parted by bars or commas, or are a
// list as Python prints it.
func appendMovetext(dst []byte, moves string) []byte {
	start := len(dst)
	dst = append(dst, strings.ReplaceAll(moves, string(Separator(1)), " ")...)
	if text := dst[start:]; bytes.ContainsAny(text[:min(len(text), 12)], "['|") && bytes.IndexByte(text, '{') < 0 {
		for i, c := range text {
			if strings.IndexByte(`[]'"|`, c) >= 0 {
				text[i] = ' '
			}
		}
	}
	return dst
}

func (d *Decoder) findResult() *pgn.Fault {
	d.game.result = board.NoResult
	for _, c := range d.cells {
		if c.role == resultRole {
			value, fault := d.parseResult(c, board.White)
			d.game.result = formats.ResultOf(value)
			return fault
		}
	}
	if statuses[d.text(statusRole)].drawn {
		d.game.result = board.Draw
	}
	return nil
}

// completeHeader adds what the game's own text does not say.
func (d *Decoder) completeHeader(game *pgn.Game, moves [][]byte) bool {
	g := &d.game
	if g.bare && !g.seen {
		game.Tags = slices.Delete(game.Tags, 0, 1)
	}
	g.seen, g.fault = true, nil
	switch {
	case game.Result == board.NoResult:
		game.Result = g.result
	case g.result != board.NoResult && g.result != game.Result:
		g.fault = faultf(pgn.ResultConflict, "the row says %s but the moves end in %s", g.result, game.Result)
	}
	add := func(name, value string) {
		if name != "" && value != "" && game.Tag(name) == "" {
			game.Tags = append(game.Tags, pgn.Tag{Name: name, Value: g.decode(value)})
		}
	}
	for _, c := range d.cells {
		switch {
		case c.role == fenRole && g.bare:
			add("FEN", c.text)
		case c.role == gameRole:
			add(formats.SplitTag, c.text)
		case c.role == tagRole && c.tag.convert != nil:
			add(c.tag.name, c.tag.convert(c.text))
		case c.role == tagRole:
			add(c.tag.name, c.text)
		}
	}
	if status := d.text(statusRole); status != "" {
		add("Status", status)
		add("Termination", statuses[status].termination)
	}
	if initial := game.Tag(initialTag); initial != "" {
		add("TimeControl", initial+"+"+game.Tag(incrementTag))
	}
	add("Result", game.Result.String())
	return g.sink.Wants(game, moves)
}

// decode reads a cell as PGN's tags are read.
func (g *gameDecoder) decode(cell string) string {
	if utf8.ValidString(cell) {
		return cell
	}
	if !text.SeemsWestern([]byte(cell)) {
		g.sink.Warn(text.EncodingAdvice)
	}
	return string(text.AppendUTF8(nil, []byte(cell)))
}

// addLabels reads lists that have a score or a clock for each move.
func (d *Decoder) addLabels(game *pgn.Game) (fault *pgn.Fault) {
	if len(game.Evals) == 0 {
		turn := game.Start.Turn()
		game.Evals, fault = perMove(game.Evals, len(game.Moves), d.text(evalsRole), board.NoScore, func(i int, word string) (board.Score, bool) {
			s, ok := parseScore(word)
			return d.forWhite(s, turn^board.Color(1-i&1), false), ok
		})
	}
	if len(game.Clocks) == 0 && fault == nil {
		game.Clocks, fault = perMove(game.Clocks, len(game.Moves), d.text(clocksRole), pgn.NoClock, func(_ int, word string) (float32, bool) {
			n, ok := parseNumber(word)
			return float32(n) / d.clockUnit, ok && n >= 0
		})
	}
	return fault
}

// perMove fills values, which is empty, with one for each move, unless the list
// has none. Lichess's lists may be one short or one over.
func perMove[T comparable](values []T, moves int, list string, none T, parse func(int, string) (T, bool)) ([]T, *pgn.Fault) {
	found := false
	for word := range strings.FieldsFuncSeq(list, func(c rune) bool { return strings.ContainsRune(` ,[]'"`, c) }) {
		value, ok := none, true
		if !isMissing(word) {
			value, ok = parse(len(values), word)
			found = true
		}
		if !ok {
			return nil, faultf(pgn.Unreadable, "%.30q is neither a score nor a clock", word)
		}
		values = append(values, value)
	}
	switch {
	case !found:
		return values[:0], nil
	case len(values) > moves+1:
		return nil, faultf(pgn.Unreadable, "the game has %d half-moves, but a list of %d scores or clocks", moves, len(values))
	}
	for len(values) < moves {
		values = append(values, none)
	}
	return values[:moves], nil
}
