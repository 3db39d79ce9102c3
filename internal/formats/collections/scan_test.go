package collections

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/pgn/pgntext"
)

// In these tables | is a line end, and a game is shown without its prefix and
// its empty Event and Site.
func TestGamesAreFound(t *testing.T) {
	for text, want := range map[string]string{
		`[A "1"]|e4||e5 *||junk|[A "2"]|*`:             `@H[A "1"]@Me4@Me5 *|@H[A "2"]@M*|`,
		`[A "1"]|e4 {1-0||} ; 1-0||e5`:                 `@H[A "1"]@Me4 {1-0@M} ; 1-0@Me5|`,
		`[A "1"]|e4 ; {|1-0 {a||b}||junk`:              `@H[A "1"]@Me4 ; {@M1-0 {a@Mb}|`,
		`[A "1"]|e4 (d4 *) e5||f4 (f3 0-1||junk`:       `@H[A "1"]@Me4 (d4 *) e5@Mf4 (f3 0-1|`,
		`[A "1"]|e4 {open|[%clk 1]|[A "2"]|*`:          `@H[A "1"]@Me4 {open@M[%clk 1]|@H[A "2"]@M*|`,
		`[A "1"]|1/2-1/2||[A 2]|*`:                     `@H[A "1"]@M1/2-1/2|@H[A 2]@M*|`,
		`[A "1"]||[B "1"]||[C "1"]|*`:                  `@H[A "1"]@H[B "1"]@H[C "1"]@M*|`,
		`[A "1"]||[B "1"]||[C "2"]|[A "2"]|[C "3"]|*`:  `@H[C "2"]@H[A "2"]@H[C "3"]@M*|`,
		`[A "1"]|*|[A "2"]`:                            `@H[A "1"]@M*|`,
		`[White " a "]|[Black  "b"]|[Event x]|[]|*`:    `@H[White "a"]@H[Black  "b"]@H[Event x]@H[]@M*|`,
		`[Site "x"]|[EventDate "y"]|[Site " " ]|e4|e5`: `@H[EventDate "y"]@Me4@Me5|`,
	} {
		for _, end := range []string{"\n", "\r\n", "\r", " \n" + bom + "\t"} {
			var got strings.Builder
			for line := range strings.Lines(convert(t, whole(strings.ReplaceAll(text, "|", end)), Options{Unsorted: true})) {
				_, game, _ := strings.Cut(line, `@H[Event ""]@H[Site ""]`)
				got.WriteString(strings.Replace(game, "\n", "|", 1))
			}
			check(t, fmt.Sprintf("%s with %q", text, end), got.String(), want)
		}
	}
}

func TestDates(t *testing.T) {
	for value, want := range map[string]string{
		"2011.19.45": "2011-19-45", "2011.1?.?5 noon": "2011-01-01", "2011.2?.3?": "2011-02-03", "?999": "0000-01-01",
		"2011.1.1": "0000-00-00", "20111": "0000-00-00", "2011?01?01": "0000-00-00", " 2011": "0000-00-00", "": "0000-00-00",
	} {
		got := parseDate([]byte(value))
		check(t, value, string(got[:]), want)
	}
}

func TestRounds(t *testing.T) {
	for round, want := range map[string]string{
		"3.2": "003.002 997.998", "": "000 1000", "7b. 12.": "007.012.000 993.988.1000",
		"1005": "1005 -05", "1234": "1234 -234", "-1": "-01 1001",
		"99999999999999999999": "99999999999999999 -99999999999998999",
	} {
		check(t, round, fmt.Sprintf("%s %s", appendRound(nil, []byte(round), false), appendRound(nil, []byte(round), true)), want)
	}
}

func TestMainLine(t *testing.T) {
	var moves [][]byte
	for line := range strings.SplitSeq("1.e4!? $1 (1. d4 (1. c4) {)} d5) e5 {a|b} 2.Qh5+ ; Nc6 {|2...O-O a8=Q#+ 1-0", "|") {
		moves = append(moves, []byte(line))
	}
	check(t, "main line", string(appendMainLine(nil, moves)), " e4 e5 qh5+ o-o a8=q#")
}

// soup makes text of lines that change the scanner's state, in any order.
func soup(r *rand.Rand) string {
	parts := []string{`[Event "a@b"]`, `[White "x"]`, `[Date "2020.01.01"]`, `[Round 1]`, `[%clk 0:01]`, "e4 {", "} e5", "1-0", "", "", bom}
	var text strings.Builder
	for range 60 {
		text.WriteString(parts[r.IntN(len(parts))] + []string{"\n", "\n", "\r\n", "\r"}[r.IntN(4)])
	}
	return text.String()
}

func TestPiecesGiveTheSameLines(t *testing.T) {
	for seed := range 40 {
		text := soup(rand.New(rand.NewPCG(uint64(seed), 1)))
		for _, opts := range []Options{{Unsorted: true}, {SameMoves: true}} {
			check(t, text, convert(t, inPieces(t, text, 1+seed), opts), convert(t, whole(text), opts))
		}
	}
}

// FuzzConvert checks that a cut never changes what is read, and that lines
// taken to PGN and back are the same lines.
func FuzzConvert(f *testing.F) {
	for seed := range uint64(200) {
		f.Add(soup(rand.New(rand.NewPCG(seed, 0))), uint16(3*seed))
	}
	toLines := func(text []byte) []byte {
		c := &chunk{text: text}
		_ = (&converter{opts: new(Options)}).convert(c) // only a sort can fail
		return c.out
	}
	f.Fuzz(func(t *testing.T, raw string, seen uint16) {
		text, _, _ := readMore(strings.NewReader(raw), nil, len(raw)+1)
		want := toLines(text)
		cut := cutBetweenGames(text[:bytes.LastIndexByte(text[:min(int(seen), len(text))], '\n')+1])
		check(t, "in two pieces", string(toLines(text[:cut]))+string(toLines(text[cut:])), string(want))

		var pgn []byte
		for line := range eachLine(want) {
			pgn = pgntext.AppendUnfolded(pgn, line)
		}
		if !bytes.Contains(want, []byte(bom)) { // after a space it is text, until it starts a line
			check(t, "back again", string(toLines(pgn)), string(want))
		}
	})
}
