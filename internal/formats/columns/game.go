package columns

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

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
	chain  formats.Chain

	lists, longLists, halfLists int // of scores; those with one more than the game has half-moves, and with half as many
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
		g.text = appendMovetext(append(g.text[:0], placeholder...), text)
	} else {
		g.text = append(g.text[:0], text...)
	}
	if moves := d.text(movesRole); moves != "" && (g.bare || onlyTags.MatchString(text)) {
		g.text = appendMovetext(append(g.text, '\n'), moves)
	}
	g.text = append(g.text, '\n')

	for game, fault := range g.parser.Games(g.text, line, offset, true) {
		first := board.NoScore
		if fault = cmp.Or(fault, g.fault); fault == nil {
			first, fault = d.addLists(game)
		}
		var err error
		if fault != nil {
			err = report(fault, line, sink)
		} else if game.Line, game.Offset = line, offset; first == board.NoScore {
			err = sink.Game(game)
		} else { // only a chain has a score for its start
			scores := append(append(g.chain.Scores[:0], first), game.Evals...)
			g.chain = formats.Chain{Game: *game, Scores: scores, Whole: xxh3.Hash(g.text), Wanted: true}
			err = sink.Chain(&g.chain)
		}
		if err != nil {
			return err
		}
	}
	if !g.seen {
		return report(faultf(pgn.Unreadable, "%.30q is not a game", text), line, sink)
	}
	return nil
}

// appendMovetext also takes moves that are parted by bars, commas or semicolons, or are a
// list as Python prints it. A semicolon before the first move is a language model's start token.
func appendMovetext(dst []byte, moves string) []byte {
	start := len(dst)
	dst = append(dst, strings.ReplaceAll(strings.TrimLeft(moves, "; "), outer, " ")...)
	if text := dst[start:]; bytes.ContainsAny(text[:min(len(text), 12)], "['|") && bytes.IndexByte(text, '{') < 0 ||
		bytes.IndexByte(text, ';') > 0 && !bytes.ContainsAny(text, "{\n") && bytes.Count(text, []byte{';'}) >= bytes.Count(text, []byte{' '}) {
		for i, c := range text {
			if strings.IndexByte(`[]'"|;`, c) >= 0 {
				text[i] = ' '
			}
		}
	}
	return dst
}

func (d *Decoder) findResult() *pgn.Fault {
	d.game.result = board.NoResult
	side := board.White
	if slices.ContainsFunc(d.cells, func(c cell) bool { return c.column == d.side && isBlack(c.text) }) {
		side = board.Black
	}
	for _, c := range d.cells {
		if c.role == resultRole {
			value, fault := d.parseResult(c, side)
			d.game.result = formats.ResultOf(value)
			for _, player := range d.cells { // the winner may be given by name
				if side := player.tag.name; fault != nil && player.text == c.text && (side == "White" || side == "Black") {
					d.game.result, fault = plainResult(side), nil
				}
			}
			return fault
		}
	}
	if d.endedInDraw() {
		d.game.result = board.Draw
	}
	return nil
}

var drawnEnding = regexp.MustCompile(`(?i)draw|stale|repetition|threefold|fivefold|insufficient|agree|fifty|seventy|[57][05].?move|\btie\b`)

// endedInDraw is for a row that names no winner.
func (d *Decoder) endedInDraw() bool {
	return statuses[d.text(statusRole)].drawn || slices.ContainsFunc(d.cells, func(c cell) bool {
		flagged := strings.HasSuffix(c.key, "draw") && (c.text == "1" || strings.EqualFold(c.text, "true"))
		return flagged || endingName.MatchString(c.key) && drawnEnding.MatchString(c.text)
	})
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
			game.Tags = append(game.Tags, pgn.Tag{Name: name, Value: decode(value, g.sink)})
		}
	}
	for _, c := range d.cells {
		switch {
		case c.role == fenRole && g.bare:
			add("FEN", c.text)
		case c.role == gameRole:
			add(formats.SplitTag, c.text)
		case c.text == "abandoned" && resultWord.MatchString(c.key):
			add("Termination", "Abandoned")
		}
	}
	d.eachTag(board.White, g.sink, add)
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
func decode(cell string, sink formats.Sink) string {
	if utf8.ValidString(cell) {
		return cell
	}
	if !text.SeemsWestern([]byte(cell)) {
		sink.Warn(text.EncodingAdvice)
	}
	return string(text.AppendUTF8(nil, []byte(cell)))
}
