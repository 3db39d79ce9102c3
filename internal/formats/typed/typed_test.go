package typed_test

import (
	"bytes"
	"context"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/internal/formats/typed"
	"github.com/chessmill/chessmill/pgn"
)

// read returns all that an input holds, as text.
func read(arg string, stdin []byte) (string, error) {
	sources, err := feed.List(context.Background(), []string{arg}, bytes.NewReader(stdin), nil)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	_, err = feed.Run(context.Background(), feed.Whole(sources), feed.Options{Threads: 1, Strict: true}, func() feed.Worker {
		return feed.Worker{
			Game: func(_ int, g *pgn.Game) error {
				fmt.Fprintln(&text, g.Tag("WhiteElo"), g.Tag("BlackElo"), g.Result, g.Moves, g.Evals)
				return nil
			},
			Record: func(_ int, r *formats.Record) error {
				fmt.Fprintln(&text, r.Position.FEN(), r.Eval, r.Result)
				return nil
			},
		}
	})
	return text.String(), err
}

// samples returns the files that testdata/write.py wrote, by their paths.
func samples(tb testing.TB) map[string][]byte {
	paths, _ := filepath.Glob("testdata/*/*.*")
	all := map[string][]byte{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			tb.Fatal(err)
		}
		all[path] = data
	}
	return all
}

func TestEveryFormReadsAsItsJSON(t *testing.T) {
	forms := samples(t)
	forms[filepath.FromSlash("testdata/positions/saved")] = nil
	for path, data := range forms {
		want, err := read(filepath.Dir(path)+".jsonl", nil)
		if err != nil || !strings.Contains(want, "9.50") && !strings.Contains(want, "-0.60") {
			t.Fatalf("the JSON gives %q, %v", want, err)
		}
		if got, err := read(path, nil); got != want || err != nil {
			t.Errorf("%s: got %q, %v, want %q", path, got, err, want)
		}
		if got, err := read("-", data); data != nil && (got != want || err != nil) {
			t.Errorf("%s through a pipe: got %q, %v", path, got, err)
		}
	}
}

func TestDamageTakesLittleMemory(t *testing.T) {
	var before, after runtime.MemStats
	for path, data := range samples(t) {
		for i := 8; i < len(data); i += 29 {
			damaged := bytes.Clone(data)
			damaged[i] ^= 0x7f
			runtime.ReadMemStats(&before)
			_, err := read("-", damaged)
			if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 256<<20 {
				t.Errorf("%s, byte %d: %d MiB, and %v", path, i, (after.TotalAlloc-before.TotalAlloc)>>20, err)
			}
		}
	}
}

func TestACutIsAnErrorUnlessBetweenBatches(t *testing.T) {
	for path, data := range samples(t) {
		for size := 9; size < len(data); size += 40 { // messages end at multiples of 8
			if got, err := read("-", data[:size]); err == nil {
				t.Errorf("%s cut to %d bytes gives %q", path, size, got)
			}
		}
	}
}

func TestDecimalsAreExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := new(big.Int).Lsh(big.NewInt(rapid.Int64().Draw(t, "n")), rapid.UintRange(0, 190).Draw(t, "shift"))
		scale := rapid.Int32Range(-5, 76).Draw(t, "scale")
		want, _ := new(big.Rat).SetString(fmt.Sprintf("%ve%d", n, -scale))
		text := string(typed.AppendDecimal(nil, n, scale))
		if got, ok := new(big.Rat).SetString(text); !ok || got.Cmp(want) != 0 {
			t.Errorf("got %s, want %v", text, want)
		}
	})
}

func FuzzTable(f *testing.F) {
	for _, data := range samples(f) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		first, _ := read("-", data)
		if second, _ := read("-", data); first != second {
			t.Errorf("read as %q and as %q", first, second)
		}
	})
}
