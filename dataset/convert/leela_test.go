package convert_test

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/convert"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/internal/formats/sample"
	"github.com/chessmill/chessmill/pgn"
)

const leelaRecord = 8356

func TestLeelasOwnRecordsAreRead(t *testing.T) {
	for _, name := range []string{"human-v4.gz", "selfplay-v6.tar", "converted-v6.gz", "repacked-v5.gz", "repacked-v3.gz"} {
		path := testenv.Shared(t, "data", "encodings", name)
		text, err := os.ReadFile(path + ".jsonl")
		fixture.Check(t, err)
		answers := json.NewDecoder(bytes.NewReader(text))
		sources, err := feed.List(t.Context(), []string{path}, nil, nil)
		fixture.Check(t, err)
		game := 0
		check := func(_ int, c *formats.Chain) error {
			var past encode.Past
			for i, r := range c.Records(new(formats.Record)) {
				var want struct {
					Game, Result, Visits int
					FEN, Move, Best      string
					CRC                  uint32   `json:"planes_crc"`
					BestQ                *float64 `json:"best_q"`
				}
				fixture.Check(t, answers.Decode(&want))
				p, planes := &r.Position, make([]byte, encode.SpecLeela.StoredSize())
				past.Add(p)
				encode.SpecLeela.Compose(planes, new(encode.SpecLeela.Moment(p, &past)))
				if i == len(c.Moves) && strings.HasPrefix(name, "repacked") {
					want.Move = "0000" // only a next board could show it
				}
				if want.Visits <= 1 {
					want.Best = "0000"
				}
				result := map[board.Result]int{board.WinFor(p.Turn()): 1, board.WinFor(p.Turn().Other()): -1}[r.Result]
				got := fmt.Sprint(game, strings.Fields(p.FEN())[:5], r.Move.UCI(false), r.Best.UCI(false), result, crc32.ChecksumIEEE(planes[:104*8]))
				if want := fmt.Sprint(want.Game, strings.Fields(want.FEN), want.Move, want.Best, want.Result, want.CRC); got != want {
					t.Errorf("%s: got %s, want %s", name, got, want)
				}
				scored := want.BestQ != nil && *want.BestQ != 0
				if scored && math.Abs(math.Tanh(float64(r.Eval.For(p.Turn()))/500)-*want.BestQ) > 0.002 || want.Visits == 1 && r.Eval != board.NoScore {
					t.Errorf("%s: the score is %v in %s", name, r.Eval, p.FEN())
				}
			}
			game++
			return nil
		}
		_, err = feed.Run(t.Context(), feed.Whole(sources), feed.Options{Threads: 1}, func() feed.Worker {
			return feed.Worker{Chain: check, Game: func(int, *pgn.Game) error { return nil }}
		})
		if err != nil || answers.More() {
			t.Errorf("%s: records are missing; error %v", name, err)
		}
	}
}

func TestLeelaRecordsAreThoseOfTheConverter(t *testing.T) {
	games, err := os.ReadFile(testenv.Shared(t, "data", "encodings", "converted.pgn"))
	fixture.Check(t, err)
	file, err := os.Open(testenv.Shared(t, "data", "encodings", "converted-v6.gz"))
	fixture.Check(t, err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	fixture.Check(t, err)
	if want, err := io.ReadAll(unzipped); err != nil || !bytes.Equal(mustConvert(t, games, "leela"), want) {
		t.Errorf("the bytes differ; error %v", err)
	}
}

// toLeela converts a file or a dataset.
func toLeela(t *testing.T, path string, opts convert.Options) []byte {
	sources, err := feed.List(t.Context(), []string{path}, nil, nil)
	fixture.Check(t, err)
	var out bytes.Buffer
	if opts.Splits = []dataset.Split{dataset.Train, dataset.Val, dataset.Test}; opts.To == nil {
		opts.To = feed.OutputOf("leela")
	}
	_, err = convert.Run(t.Context(), sources, &out, opts)
	fixture.Check(t, err)
	return out.Bytes()
}

func TestLeelaRecordsHaveTheirPastHoweverTheyAreMade(t *testing.T) {
	games, dir := fixture.Games(t, 0, 12), t.TempDir()
	var text []byte
	for _, g := range games {
		text = g.AppendPGN(text, nil)
	}
	save := func(name string, data []byte) string {
		fixture.Check(t, os.WriteFile(filepath.Join(dir, name), data, 0o666))
		return filepath.Join(dir, name)
	}
	path := save("games.pgn", text)
	want := toLeela(t, path, convert.Options{})
	records := map[string]bool{}
	for record := range slices.Chunk(want, leelaRecord) {
		records[string(record)] = true
	}

	var filtered, archived convert.Options
	filtered.Filters.SkipCaptures = true
	archived.To = &formats.Output{Open: feed.OutputOf("leela").OpenTar}
	for name, data := range map[string][]byte{"filtered": toLeela(t, path, filtered), "shuffled": toLeela(t, fixture.Dataset(t, games), convert.Options{})} {
		if len(data) < len(want)/2 {
			t.Errorf("%s: only %d bytes", name, len(data))
		}
		for record := range slices.Chunk(data, leelaRecord) {
			if !records[string(record)] {
				t.Fatalf("%s: a record is none of the game's", name)
			}
		}
	}
	// Reading loses nothing but the scores of 0 and the size of the largest, which are left out here.
	planes := func(data []byte) (all []byte) {
		for record := range slices.Chunk(data, leelaRecord) {
			all = append(append(all, record[:8280]...), record[8308:8316]...)
		}
		return all
	}
	for _, path := range []string{save("records", want), save("records.tar", toLeela(t, path, archived))} {
		got := toLeela(t, path, convert.Options{Reading: feed.Options{Threads: 3}})
		if !bytes.Equal(planes(got), planes(want)) {
			t.Errorf("%s is not read back", path)
		}
	}
}

// In an archive, a file may hold one upset and nothing else.
func TestALeelaArchiveOfRealGamesIsReadBack(t *testing.T) {
	var opts convert.Options
	opts.To, opts.Filters.MaxGames = &formats.Output{Open: feed.OutputOf("leela").OpenTar}, 100
	path := filepath.Join(t.TempDir(), "training.tar")
	fixture.Check(t, os.WriteFile(path, toLeela(t, testenv.Shared(t, "data", "games", "lichess-eval.pgn.zst"), opts), 0o666))
	if got := len(toLeela(t, path, convert.Options{})) / leelaRecord; got < 5000 {
		t.Errorf("%d records were read back", got)
	}
}

func leelaSeed(t testing.TB) []byte {
	var opts convert.Options
	opts.Filters.MaxGames = 1
	data, err := tryConvert(t, sample.PGN, "leela", opts)
	fixture.Check(t, err)
	return data[:3*leelaRecord]
}

func TestLeelaRecordsThatCannotBeReadAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(data []byte) []byte{
		"data: its records have Leela's input format 5, INPUT_112_WITH_CANONICALIZATION_V2;": func(data []byte) []byte {
			binary.LittleEndian.PutUint32(data[4:], 5)
			return data
		},
		"damaged at byte 16712: the file ends": func(data []byte) []byte { return data[:len(data)-1] },
		"damaged at byte 8356: a record has version 9": func(data []byte) []byte {
			data[leelaRecord] = 9
			return data
		},
		"damaged at byte 8356: move number 1857 cannot be played": func(data []byte) []byte {
			binary.LittleEndian.PutUint16(data[leelaRecord+8344:], 1857)
			return data
		},
	} {
		if _, err := tryConvert(t, spoil(leelaSeed(t)), "csv", convert.Options{}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// FuzzLeela changes the bytes that follow each policy, since nearly all others have no effect.
func FuzzLeela(f *testing.F) {
	seed := leelaSeed(f)
	const policyEnd = 7440
	for version := range byte(8) {
		f.Add(version, slices.Concat(seed[policyEnd:leelaRecord], seed[leelaRecord+policyEnd:2*leelaRecord]))
	}
	f.Fuzz(func(t *testing.T, version byte, tails []byte) {
		var data []byte
		for tail := range slices.Chunk(tails, leelaRecord-policyEnd) {
			data = append(append(append(data, version), seed[1:policyEnd]...), tail...)
		}
		opts := readAs("leela")
		opts.Fill.Move = true
		if first, err := tryConvert(t, data, "leela", opts); err == nil && len(first) > 0 {
			if again, err := tryConvert(t, first, "leela", opts); err != nil || len(again) != len(first) {
				t.Fatalf("%d bytes became %d; error %v", len(first), len(again), err)
			}
		}
	})
}
