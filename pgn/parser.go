package pgn

import (
	"bytes"
	"iter"
	"unicode/utf8"
	"unsafe"

	"github.com/chessmill/chessmill/internal/sys/text"
	"github.com/chessmill/chessmill/pgn/pgntext"
)

// A Parser reads games from text in memory, without allocating. It serves one
// goroutine, and the zero value reads PGN. For files, see [File].
type Parser struct {
	// LineFormat says that each game is one line, as in .lpgn.
	LineFormat bool
	// Screen, if set, sees each game before Keep does, and without its main line. The moves
	// of a game that it turns down are passed over, which is many times faster.
	Screen func(g *Game) bool
	// Keep, if set, sees each game when only its tags, result and place are
	// known, with its main line as it is written. A game that it turns down is
	// neither played nor yielded.
	Keep func(g *Game, moves [][]byte) bool
	// Warn, if set, is called for each game that may be misread, with one of a few fixed
	// messages.
	Warn func(text string)
	// Scores says how to read the scores in comments. If it is nil, the head of the
	// text that Games is given decides.
	Scores *Scores

	comments commentReader
	text     []byte  // what Games was given
	survey   *survey // of that text, once it is needed
	tallying *survey // if set, scores are counted into it, and not read
	scanner  pgntext.Scanner
	game     Game
	decoded  []byte // backs the tags that differ from their text
	unfolded []byte // a game of the line format, as PGN
}

// Games yields each game of a text whose lines end in LF or CRLF, or the fault
// that it is skipped for. line and offset say where the text begins in its file,
// and more says that another game follows it there.
//
// A game and the strings in it are overwritten by the next one, and point into
// the text. Clone it to keep any part of it.
func (p *Parser) Games(text []byte, line, offset int64, more bool) iter.Seq2[*Game, *Fault] {
	return func(yield func(*Game, *Fault) bool) {
		p.text, p.survey, p.scanner.Skim = text, nil, p.Screen != nil
		if p.LineFormat {
			p.readLines(text, line, offset, yield)
		} else {
			p.readPGN(text, line, offset, more, yield)
		}
	}
}

func (p *Parser) readPGN(text []byte, line, offset int64, more bool, yield func(*Game, *Fault) bool) {
	counted := 0
	for p.scanner.Reset(text, more); p.scanner.Next(); {
		start := p.scanner.Start
		line += int64(bytes.Count(text[counted:start], []byte{'\n'}))
		counted = start
		if !p.finish(text, line, offset+int64(start), yield) {
			return
		}
	}
}

func (p *Parser) readLines(lines []byte, line, offset int64, yield func(*Game, *Fault) bool) {
	for text := range bytes.Lines(lines) {
		whole := text[len(text)-1] == '\n'
		p.unfolded = pgntext.AppendUnfolded(p.unfolded[:0], bytes.TrimRight(text, "\r\n"))
		if !whole {
			p.unfolded = bytes.TrimRight(p.unfolded, "\n") // without its line end, a game must have a result to count as whole
		}
		if len(p.unfolded) == 0 && text[0]-'0' < 10 { // a game's line begins with a date
			if !yield(nil, &Fault{Line: line, Reason: CutOff, Detail: "the line ends before the game's tags"}) {
				return
			}
		}
		for p.scanner.Reset(p.unfolded, whole); p.scanner.Next(); {
			if !p.finish(p.unfolded, line, offset+int64(min(p.scanner.Start, len(text)-1)), yield) {
				return
			}
		}
		line, offset = line+1, offset+int64(len(text))
	}
}

// finish turns what the scanner found in text into a game or a fault.
func (p *Parser) finish(text []byte, line, offset int64, yield func(*Game, *Fault) bool) bool {
	g := &p.game
	g.Line, g.Offset, g.Doubt = line, offset, ""
	g.Moves, g.Evals, g.Clocks = g.Moves[:0], g.Evals[:0], g.Clocks[:0]
	p.takeTags()
	conflict := g.settleResult(p.scanner.Result)
	g.readEnding(text, p.scanner.Comments, len(p.scanner.Words))
	if p.Screen != nil && !p.Screen(g) {
		return true
	}
	p.scanner.ScanAll()
	if p.Keep != nil && !p.Keep(g, p.scanner.Words) {
		return true
	}
	if fault := g.replay(&p.scanner, conflict); fault != nil {
		fault.Line = line
		return yield(nil, fault)
	}
	if len(p.scanner.Comments) > 0 {
		p.readComments(text)
	}
	return yield(g, nil)
}

func (p *Parser) takeTags() {
	g, header := &p.game, p.scanner.Header
	g.Tags, p.decoded = g.Tags[:0], p.decoded[:0]
	if utf8.Valid(header) && bytes.IndexByte(header, '\\') < 0 {
		for _, t := range p.scanner.Tags {
			g.Tags = append(g.Tags, Tag{view(t.Name), view(t.Value)})
		}
		return
	}
	for _, t := range p.scanner.Tags {
		if p.Warn != nil && !text.SeemsWestern(t.Value) {
			p.Warn(text.EncodingAdvice)
		}
		g.Tags = append(g.Tags, Tag{p.decode(t.Name), p.decode(t.Value)})
	}
}

// decode undoes \" and \\. Any other backslash is text, as in a Windows path.
func (p *Parser) decode(raw []byte) string {
	start := len(p.decoded)
	for len(raw) > 0 {
		if len(raw) > 1 && raw[0] == '\\' && (raw[1] == '\\' || raw[1] == '"') {
			raw = raw[1:]
		}
		r, size := text.DecodeRune(raw)
		p.decoded, raw = utf8.AppendRune(p.decoded, r), raw[size:]
	}
	return view(p.decoded[start:])
}

// view is the string of text without a copy; see Parser.Games for its lifetime.
func view(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }
