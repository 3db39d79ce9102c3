package pgn

import (
	"bytes"
	"strings"
)

// A meaning is what a word says about the number next to it.
type meaning uint8

const (
	meansNothing meaning = iota
	meansScore
	meansMate
	meansChance
	meansOther // it is no label
)

var meanings = func() map[string]meaning {
	all := map[string]meaning{}
	for m, words := range map[meaning]string{
		meansScore:  "ev eval evaluation score ce cp centipawn centipawns",
		meansMate:   "mate dm",
		meansChance: "wdl win winrate prob probability %",
		meansOther: `clk clock emt egt mct time times t mt tl ts timestamp timeleft movetime elapsed spent left latency
			s ms sec secs second seconds m min mins minute minutes h hour hours day days
			d sd depth seldepth n nodes nps knps kn mn k visits tb tbhits hash hashfull threads multipv ph r50 rd rr mb pv pd
			cal csl mdl tqu c_arrow c_effect c_highlight evp anno
			move moves ply plies game games round board diagram page no book eco elo rating accuracy loss cpl acpl st nd th`,
	} {
		for word := range strings.FieldsSeq(words) {
			all[word] = m
		}
	}
	return all
}()

func meaningOf(word []byte) meaning {
	var lower [16]byte
	if len(word) > len(lower) {
		return meansNothing
	}
	for i, c := range word {
		if lower[i] = c; isLetter(c) {
			lower[i] |= 0x20
		}
	}
	return meanings[string(lower[:len(word)])]
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

// cutWord takes a word that may have digits in it, such as "R50" or "Nf3".
func cutWord(text []byte) (word, rest []byte) {
	i := 0
	for i < len(text) && (isLetter(text[i]) || i > 0 && (isDigit(text[i]) || text[i] == '_')) {
		i++
	}
	return text[:i], text[i:]
}

// readNumbers accounts for the numbers in a comment of no known form. Each is known
// to be no label, or the likeliest of them is added to a series.
func (r *commentReader) readNumbers(text []byte) {
	const prose = 3 // words
	var n, best number
	var word []byte // the one before the number
	bestForm, words, numbers := forms, 0, 0
	for len(text) > 0 {
		switch {
		case hasPrefix(text, "[%"):
			word, text = cutWord(text[len("[%"):])
			words++
			if end := bytes.IndexByte(text, ']'); meaningOf(word) == meansOther {
				word, text, words = nil, text[end+1:], words-1
				if end < 0 {
					text = nil
				}
			}
		case text[0] == ' ':
			text = text[1:]
		case n.readLooseScore(text):
			f := r.formOf(word, &n, words+numbers == 0)
			unnamed := f == unknown && (bestForm == bare || bestForm == unknown)
			if f < bestForm || unnamed && n.looksLikeScore() && !best.looksLikeScore() {
				best, bestForm = n, f
			}
			if f != forms {
				numbers++
			}
			word, text = nil, skipContinuation(n.rest)
		case isLetter(text[0]):
			word, text = cutWord(text)
			words++
		case text[0] == ',' || text[0] == ';':
			word, text = nil, text[1:]
		default:
			text = text[1:]
		}
	}
	switch {
	case bestForm == forms:
		return
	case bestForm >= bare && (bytes.Contains(r.comment, []byte("→")) || bytes.Contains(r.comment, []byte("->"))):
		bestForm = aside
	case bestForm == bare && numbers > 1 && !best.looksLikeScore():
		bestForm = unknown
	}
	mate := r.plainMate(&best)
	if bytes.Contains(r.comment, []byte("ev=")) { // TCEC's older name for wv=
		mate = best.engineMate(false, false)
	}
	t := r.add(bestForm, &best, mate)
	t.plausible = t.plausible || words < prose || best.looksLikeScore() || bytes.ContainsAny(r.comment, "=%") || bestForm == named
	t.certain = t.certain || best.decimals > 0 && (best.signed || words == 0 && best.decimals == 2) || bestForm == named && words < prose && !best.mate
}

func (n *number) looksLikeScore() bool { return n.signed || n.decimals > 0 || n.mate }

// formOf judges a number by the word before it and the text after it. It returns
// forms for one that is no label.
func (r *commentReader) formOf(word []byte, n *number, first bool) form {
	unit, afterUnit := cutWord(trimLeft(n.rest))
	if hasPrefix(n.rest, "%") {
		unit = n.rest[:1]
	}
	glued := len(n.rest) > 0 && isLetter(n.rest[0])
	before, after := meaningOf(word), meaningOf(unit)
	if len(word) == 1 && word[0]|0x20 == 's' {
		before = meansNothing // seconds after a number, but a score or a speed before it
	}
	if next := trimLeft(afterUnit); !glued && len(next) > 0 && (next[0] == '=' || next[0] == ':' || isDigit(next[0])) {
		after = meansNothing // that word names the next number
	}
	switch {
	case r.key != "" && strings.EqualFold(view(word), r.key):
		return named
	case continuesNumber(n.rest):
		return forms
	case before == meansChance || after == meansChance:
		return aside
	case before == meansMate && n.decimals == 0:
		n.mate = true
		return named
	case before == meansScore, after == meansScore && before != meansOther:
		return named
	case before == meansOther && (!n.signed || n.decimals == 0), after == meansOther && (glued || !n.signed), glued:
		return forms
	case !n.looksLikeScore() && (hasPrefix(n.rest, ".") || n.whole >= 1400 && n.whole < 2200 && !first):
		return forms // a move number, a year or a rating
	case !n.signed && hasPrefix(n.rest, "/"):
		return forms // points out of games
	case first:
		return bare
	}
	return unknown
}

// skipContinuation skips the rest of a time, a date, a result or "+0+0+1", and a depth
// after a slash.
func skipContinuation(text []byte) []byte {
	for len(text) > 0 && strings.IndexByte(".:/-+", text[0]) >= 0 {
		var n number
		ok := n.readDigits(text[1:])
		if !ok || text[0] == '/' && n.decimals > 0 {
			break
		}
		text = n.rest
	}
	return text
}

// continuesNumber reports whether a number is the start of a time, a date or a
// result: "1:05", "2021.01.12", "1-0".
func continuesNumber(rest []byte) bool {
	return len(rest) > 1 && (rest[0] == ':' || rest[0] == '.' || rest[0] == '-') && isDigit(rest[1])
}
