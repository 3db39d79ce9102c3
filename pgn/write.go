package pgn

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/chessmill/chessmill/board"
)

const lineWidth = 79

// roster lists the tags that come first, in their order.
var roster = []string{"Event", "Site", "Date", "Round", "White", "Black", "Result"}

// String returns the game as PGN.
func (g *Game) String() string { return string(g.AppendPGN(nil, nil)) }

// AppendPGN appends the game and a blank line. Scores and clocks are written as
// %eval and %clk. comment, if not nil, gives further text to put after Moves[i].
//
// The Result, SetUp and FEN tags, and Variant for Chess960, are written from
// Result and Start, whatever Tags says.
func (g *Game) AppendPGN(dst []byte, comment func(i int) string) []byte {
	dst = append(g.appendTags(dst), '\n')
	w := wrapper{text: dst, line: len(dst)}
	position, numbered := g.Start, false
	for i, m := range g.Moves {
		w.begin()
		if position.Turn() == board.White || !numbered {
			w.text = append(appendNumber(w.text, &position), ' ')
		}
		w.text = position.AppendSAN(w.text, m)
		w.end()
		position.Play(m)

		remark := ""
		if comment != nil {
			remark = comment(i)
		}
		numbered = !g.writeComment(&w, i, remark)
	}
	w.begin()
	w.text = append(w.text, g.Result.String()...)
	w.end()
	return append(w.text, "\n\n"...)
}

func appendNumber(dst []byte, position *board.Position) []byte {
	dst = strconv.AppendInt(dst, int64(position.MoveNumber()), 10)
	if position.Turn() == board.Black {
		return append(dst, "..."...)
	}
	return append(dst, '.')
}

func (g *Game) appendTags(dst []byte) []byte {
	for _, name := range roster[:len(roster)-1] {
		if i := g.tagIndex(name); i >= 0 {
			dst = appendTag(dst, name, g.Tags[i].Value)
		}
	}
	dst = appendTag(dst, "Result", g.Result.String())
	chess960 := g.Start.Chess960()
	for i, t := range g.Tags {
		derived := t.is("FEN") || t.is("SetUp") || t.is("Variant") && (chess960 || !isOneOf(t.Value, standardNames))
		if !derived && !slices.ContainsFunc(roster, t.is) && g.tagIndex(t.Name) == i {
			dst = appendTag(dst, t.Name, t.Value)
		}
	}
	if chess960 {
		dst = appendTag(dst, "Variant", "Chess960")
	}
	if g.Start != board.Start() {
		dst = appendTag(appendTag(dst, "SetUp", "1"), "FEN", g.Start.FEN())
	}
	return dst
}

// appendTag keeps whatever the name and value hold from reading as PGN.
func appendTag(dst []byte, name, value string) []byte {
	name = strings.TrimLeft(strings.Map(nameRune, name), "_")
	if name == "" {
		return dst
	}
	dst = append(append(append(dst, '['), name...), ' ', '"')
	for _, c := range []byte(value) {
		if c == '"' || c == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, max(c, ' '))
	}
	return append(dst, "\"]\n"...)
}

func nameRune(r rune) rune {
	if r >= '0' && r <= '9' || r >= 'A' && r <= 'Z' || r >= 'a' && r <= 'z' {
		return r
	}
	return '_'
}

// writeComment reports whether there was anything to say after Moves[i].
func (g *Game) writeComment(w *wrapper, i int, remark string) bool {
	eval, clocked := g.EvalAt(i+1), i < len(g.Clocks) && g.Clocks[i] >= 0
	if eval == board.NoScore && !clocked && remark == "" {
		return false
	}
	w.begin()
	text := append(w.text, '{')
	if eval != board.NoScore {
		text = append(append(append(text, "[%eval "...), eval.String()...), "] "...)
	}
	if clocked {
		text = append(appendClock(append(text, "[%clk "...), g.Clocks[i]), "] "...)
	}
	for _, c := range []byte(remark) {
		if c == '}' {
			c = ')'
		}
		text = append(text, max(c, ' '))
	}
	w.text = append(bytes.TrimRight(text, " "), '}')
	w.end()
	return true
}

func appendClock(dst []byte, seconds float32) []byte {
	ms := int64(math.Round(float64(seconds) * 1000))
	dst = fmt.Appendf(dst, "%d:%02d:%02d", ms/3_600_000, ms/60_000%60, ms/1000%60)
	if ms%1000 == 0 {
		return dst
	}
	return bytes.TrimRight(fmt.Appendf(dst, ".%03d", ms%1000), "0")
}

// A wrapper breaks lines between the items that begin and end enclose.
type wrapper struct {
	text        []byte
	line, space int // where the line begins, and the space before the item
}

func (w *wrapper) begin() {
	w.space = len(w.text)
	if w.space > w.line {
		w.text = append(w.text, ' ')
	}
}

func (w *wrapper) end() {
	if len(w.text)-w.line > lineWidth && w.space > w.line {
		w.text[w.space], w.line = '\n', w.space+1
	}
}
