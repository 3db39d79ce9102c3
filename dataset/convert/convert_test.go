package convert_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset/convert"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/internal/sys/input"
)

func tryConvert(t testing.TB, data []byte, to string, opts convert.Options) ([]byte, error) {
	source, err := feed.NewFinder(opts.Reading.Scores, nil, nil).FromReader("data", bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	opts.To = feed.OutputOf(to)
	_, err = convert.Run(t.Context(), []input.Source{source}, &out, opts)
	return out.Bytes(), err
}

func mustConvert(t testing.TB, data []byte, to string) []byte {
	t.Helper()
	out, err := tryConvert(t, data, to, convert.Options{})
	fixture.Check(t, err)
	return out
}

func readAs(format string) convert.Options {
	return convert.Options{Reading: feed.Options{Threads: 1, Scores: formats.Options{InputFormat: format}}}
}

// randomGames returns games of random moves, with scores of every size.
func randomGames(n int) (games [][]formats.Record) {
	random := rand.New(rand.NewPCG(1, 2))
	for range n {
		var game []formats.Record
		p, result := board.Start(), board.Result(1+random.IntN(3))
		for moves := p.LegalMoves(nil); len(moves) > 0 && len(game) < 160; moves = p.LegalMoves(moves[:0]) {
			r := formats.Record{Position: p, Result: result, Value: formats.ValueOf(result), Move: moves[random.IntN(len(moves))]}
			r.Eval = board.Centipawns((random.IntN(60001) - 30000) >> random.IntN(16))
			if random.IntN(20) == 0 {
				r.Eval = board.MateIn(1 + random.IntN(20)).For(board.Color(random.IntN(2)))
			}
			game = append(game, r)
			p.Play(r.Move)
		}
		games = append(games, game)
	}
	return games
}

func write(t testing.TB, format string, games ...[]formats.Record) []byte {
	var out bytes.Buffer
	writer := feed.OutputOf(format).Open(&out)
	encoder := writer.NewEncoder()
	for _, r := range slices.Concat(games...) {
		if reason := encoder.Add(&r); reason != "" {
			t.Fatal(reason)
		}
	}
	fixture.Check(t, errors.Join(encoder.Flush(), writer.Close()))
	return out.Bytes()
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	games := randomGames(60)
	for _, format := range feed.OutputNames() {
		if format == "leela" { // which has no move numbers, and tests of its own
			continue
		}
		judge := "csv"
		if format == "bullet" || format == "text" {
			judge = format // they hold less
		}
		got, want := mustConvert(t, write(t, format, games...), judge), write(t, judge, games...)
		for line := range bytes.Lines(want) {
			if !bytes.HasPrefix(got, line) {
				t.Fatalf("%s: got %.100q, want %.100q", format, got, line)
			}
			got = got[len(line):]
		}
		if len(got) > 0 {
			t.Errorf("%s: %d bytes too many", format, len(got))
		}
	}
}

func TestThreadsChangeNoByte(t *testing.T) {
	games := randomGames(450)
	// Without every other record each is a stem, and the file has several blocks.
	var stems []formats.Record
	for i, r := range slices.Concat(games...) {
		if i%2 == 0 {
			stems = append(stems, r)
		}
	}
	for _, from := range []string{"binpack", "viri", "plain"} {
		data := write(t, from, stems, slices.Concat(games[:50]...))
		// Only viriformat keeps an en passant square whose capture is not legal.
		for _, to := range []string{from, "bullet"} {
			got, err := tryConvert(t, data, to, convert.Options{Reading: feed.Options{Threads: 4}})
			if err != nil || !bytes.Equal(got, write(t, to, stems, slices.Concat(games[:50]...))) {
				t.Errorf("%s to %s differs from one encoder's bytes; error %v", from, to, err)
			}
		}
	}
}

func TestScores(t *testing.T) {
	for _, c := range []struct{ stored, unit, want string }{
		{"208", "", "-208,"}, {"208", "208", "-100,"}, {"-3", "pawns", "300,"}, {"32002", "208", ","},
		{"31999", "208", ",-1"}, {"31997", "", ",-2"}, {"-31996", "", ",2"}, {"31600", "208", "-30000,"}, {"-32768", "", "30000,"},
	} {
		const fen = "4k3/8/8/8/8/8/8/R3K3 b - - 0 9"
		var opts convert.Options
		opts.Reading.Scores.ScoreUnit = c.unit
		got, err := tryConvert(t, []byte("\ufeff\r\nfen "+fen+"\r\nresult -1\r\nscore "+c.stored+"\r\ne"), "csv", opts)
		if err != nil || !strings.HasSuffix(string(got), fen+","+c.want+",1.0,,\n") {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

var offsetPattern = regexp.MustCompile(`^data: cut off or damaged at byte (\d+): `)

func TestDamageIsAnErrorWithItsOffset(t *testing.T) {
	for _, format := range []string{"binpack", "viri", "bullet", "plain"} {
		one := write(t, format, randomGames(1)...)
		sound := bytes.Repeat(one, 3)
		spoiled := slices.Clone(sound)
		copy(spoiled[len(one):], bytes.Repeat([]byte{0xff}, 12))
		for name, data := range map[string][]byte{"cut": sound[:len(one)+13], "spoiled": spoiled} {
			_, err := tryConvert(t, data, "csv", convert.Options{})
			if found := offsetPattern.FindStringSubmatch(fmt.Sprint(err)); found == nil || found[1] != strconv.Itoa(len(one)) {
				t.Errorf("%s, %s at %d: got %v", format, name, len(one), err)
			}
		}
	}
}

func TestAFileIsRecognisedFromAnyRecordOn(t *testing.T) {
	records := slices.Concat(randomGames(4)...)
	for _, format := range []string{"bullet", "viri"} {
		for i := range records {
			part := records[i:min(i+1+i%9, len(records))]
			data := write(t, format, part)
			opts := readAs("") // the view is given, as a few random scores may all seem reversed
			opts.Reading.Scores.ScoreView = map[string]string{"bullet": formats.Mover, "viri": formats.White}[format]
			got, err := tryConvert(t, data, format, opts)
			if err != nil || !bytes.Equal(got, data) {
				t.Fatalf("%s from record %d: %v", format, i, err)
			}
		}
	}
}

func TestUnknownBinaryIsRefused(t *testing.T) {
	noise, smallNumbers := make([]byte, 4096), make([]byte, 4096)
	for i := range noise {
		noise[i], smallNumbers[i] = byte(i*i*31>>3+i), byte(i%61*(1-i%2))
	}
	for _, data := range [][]byte{noise, smallNumbers} {
		if _, err := tryConvert(t, data, "csv", convert.Options{}); !strings.Contains(fmt.Sprint(err), "binary file of an unknown kind") {
			t.Errorf("got %v", err)
		}
	}
}

// fuzzReader wants an error that gives an offset, or records that survive being written.
func fuzzReader(f *testing.F, format string, seed []byte) {
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		opts := readAs(format)
		opts.Fill.Move = true
		first, err := tryConvert(t, data, "viri", opts)
		if err != nil && bytes.HasPrefix(data, seed[:2]) && !errors.Is(err, input.ErrDamaged) {
			t.Fatal(err)
		}
		if err == nil && len(first) > 0 {
			want, _ := tryConvert(t, first, "bullet", readAs("viri"))
			got, err := tryConvert(t, mustConvert(t, first, "viri"), "bullet", readAs("viri"))
			if err != nil || len(got) == 0 || !bytes.Equal(got, want) {
				t.Fatalf("the records changed; error %v", err)
			}
		}
	})
}

func seedFile(f *testing.F, format string) []byte {
	game := randomGames(1)[0]
	return write(f, format, game[:3], game[40:44], game[90:91])
}

func FuzzBinpack(f *testing.F) { fuzzReader(f, "binpack", seedFile(f, "binpack")) }
func FuzzPlain(f *testing.F)   { fuzzReader(f, "plain", seedFile(f, "plain")) }
func FuzzViri(f *testing.F)    { fuzzReader(f, "viri", seedFile(f, "viri")) }
func FuzzMarlin(f *testing.F)  { fuzzReader(f, "marlin", seedFile(f, "viri")[:32]) }
func FuzzBullet(f *testing.F)  { fuzzReader(f, "bullet", seedFile(f, "bullet")) }
