package pgn

import (
	"bytes"
	"iter"
	"unicode/utf8"
	"unsafe"

	"github.com/chessmill/chessmill/internal/collections"
	"github.com/chessmill/chessmill/internal/formats/pgntext"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/unexported"
)

func init() { unexported.NewParser = newParser }

// A parser reads the games of chunks without allocating. It serves one
// goroutine, and the zero value is ready for use.
type parser struct {
	// keep, if set, sees each game when only its tags, result and place are
	// known, with its main line as it is written. A game that it turns down is
	// neither played nor yielded.
	keep func(g *Game, words [][]byte) bool

	scanner  pgntext.Scanner
	game     Game
	decoded  []byte // backs the tags that differ from their text
	unfolded []byte // a game of the line format, as PGN
}

// newParser returns the games method of a new parser.
func newParser(keep func(*Game, [][]byte) bool) func(*input.Chunk) iter.Seq2[*Game, *Fault] {
	return (&parser{keep: keep}).games
}

// games yields each game of a chunk, or the fault that it is skipped for.
//
// A game and the strings in it are overwritten by the next one, and point into
// the chunk. Clone it to keep any part of it.
func (p *parser) games(chunk *input.Chunk) iter.Seq2[*Game, *Fault] {
	return func(yield func(*Game, *Fault) bool) {
		switch {
		case chunk.TooLong:
			fault := faultf(TooLong, "the game has more than %d MiB of text", input.MaxRecord>>20)
			fault.Line = chunk.Line
			yield(nil, fault)
		case chunk.LineFormat:
			p.readLines(chunk, yield)
		default:
			p.readPGN(chunk, yield)
		}
	}
}

func (p *parser) readPGN(chunk *input.Chunk, yield func(*Game, *Fault) bool) {
	line, counted := chunk.Line, 0
	for p.scanner.Reset(chunk.Text, chunk.More); p.scanner.Next(); {
		start := p.scanner.Start
		line += int64(bytes.Count(chunk.Text[counted:start], []byte{'\n'}))
		counted = start
		if !p.finish(chunk.Text, line, chunk.Offset+int64(start), yield) {
			return
		}
	}
}

func (p *parser) readLines(chunk *input.Chunk, yield func(*Game, *Fault) bool) {
	line, offset := chunk.Line, chunk.Offset
	for text := range bytes.Lines(chunk.Text) {
		whole := text[len(text)-1] == '\n'
		p.unfolded = collections.AppendPGN(p.unfolded[:0], bytes.TrimRight(text, "\r\n"))
		if !whole {
			p.unfolded = bytes.TrimRight(p.unfolded, "\n") // it must now show that it is not cut off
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
func (p *parser) finish(text []byte, line, offset int64, yield func(*Game, *Fault) bool) bool {
	g := &p.game
	g.Line, g.Offset = line, offset
	g.Moves, g.Evals, g.Clocks = g.Moves[:0], g.Evals[:0], g.Clocks[:0]
	p.takeTags()
	conflict := g.settleResult(p.scanner.Result)
	if p.keep != nil && !p.keep(g, p.scanner.Words) {
		return true
	}
	if fault := g.replay(&p.scanner, conflict); fault != nil {
		fault.Line = line
		return yield(nil, fault)
	}
	g.readComments(text, p.scanner.Comments)
	return yield(g, nil)
}

func (p *parser) takeTags() {
	g, header := &p.game, p.scanner.Header
	g.Tags, p.decoded = g.Tags[:0], p.decoded[:0]
	if utf8.Valid(header) && bytes.IndexByte(header, '\\') < 0 {
		for _, t := range p.scanner.Tags {
			g.Tags = append(g.Tags, Tag{view(t.Name), view(t.Value)})
		}
		return
	}
	for _, t := range p.scanner.Tags {
		g.Tags = append(g.Tags, Tag{p.decode(t.Name), p.decode(t.Value)})
	}
}

// decode undoes \" and \\. Any other backslash is text, as in a Windows path.
func (p *parser) decode(text []byte) string {
	start := len(p.decoded)
	for len(text) > 0 {
		if len(text) > 1 && text[0] == '\\' && (text[1] == '\\' || text[1] == '"') {
			text = text[1:]
		}
		r, size := input.DecodeRune(text)
		p.decoded, text = utf8.AppendRune(p.decoded, r), text[size:]
	}
	return view(p.decoded[start:])
}

// view is the string of text without a copy; see parser.games for its lifetime.
func view(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }
