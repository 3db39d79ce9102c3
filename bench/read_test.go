package bench

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/corentings/chess/v2"
	"github.com/klauspost/compress/zstd"

	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/dev/pzstd"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/pgn"
	"github.com/chessmill/chessmill/pgn/pgntext"
)

// BenchmarkReadPGN reads Lichess games from a plain file and plays every move,
// on one core. corentings/chess is given only the first 3 MB.
func BenchmarkReadPGN(b *testing.B) {
	extract := testenv.Program(b, "pgn-extract")
	plain, text := readWhole(b, fixture.Lichess(b))
	head := text[:bytes.LastIndex(text[:3<<20], []byte("[Event "))]
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	for b.Loop() {
		plies, _ := readAndPlay(b, plain, 1)
		rates := bestRates(
			func() float64 { _, seconds := readAndPlay(b, plain, 1); return plies / seconds },
			func() float64 { return readWithCorentings(b, head) },
			func() float64 {
				return plies / linesRun(b, filepath.Join(b.TempDir(), "out"), extract, "-r", "-s", "--quiet", plain.Path)
			})
		b.ReportMetric(rates[0], "half-moves/s")
		b.ReportMetric(rates[1], "corentings-half-moves/s")
		b.ReportMetric(rates[0]/rates[1], "x-corentings")
		b.ReportMetric(rates[0]/rates[2], "x-pgn-extract")
	}
}

// BenchmarkReadScaling gives the gain from a second core, and the share of one
// core's time that the serial stage takes: reading, unpacking and cutting. That
// stage runs beside the others, so its share s caps the gain from more cores at 1/s.
func BenchmarkReadScaling(b *testing.B) {
	for name, games := range map[string]func(testing.TB) string{"lichess": fixture.Lichess, "otb": otbGames} {
		b.Run(name, func(b *testing.B) {
			plain, text := readWhole(b, games(b))
			b.Run("plain", func(b *testing.B) { readScaling(b, plain) })
			b.Run("pzstd", func(b *testing.B) { readScaling(b, readSource(b, pzstd.File(b, plain.Path))) })
			b.Run("zstd", func(b *testing.B) { readScaling(b, readSource(b, writeZstd(b, text))) })
		})
	}
}

func readScaling(b *testing.B, source input.Source) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	on := func(cores int) func() float64 {
		return func() float64 {
			runtime.GOMAXPROCS(cores)
			_, seconds := readAndPlay(b, source, cores)
			return 1 / seconds
		}
	}
	for b.Loop() {
		rates := bestRates(on(1), func() float64 { return 1 / readAndCut(b, source) }, on(2))
		b.ReportMetric(100*rates[0]/rates[1], "%-serial")
		b.ReportMetric(rates[2]/rates[0], "x-on-two-cores")
	}
}

func writeZstd(b *testing.B, text []byte) string {
	path := filepath.Join(b.TempDir(), "games.pgn.zst")
	encoder, err := zstd.NewWriter(nil)
	fixture.Check(b, err)
	fixture.Check(b, os.WriteFile(path, encoder.EncodeAll(text, nil), 0o666))
	return path
}

// otbGames returns a plain file of 103 MB of over-the-board games.
func otbGames(t testing.TB) string {
	return fixture.FirstGames(t, testenv.Shared(t, "data", "games", "otb.pgn.zst"), 1<<30)
}

func readSource(b *testing.B, path string) input.Source {
	sources, err := feed.List(b.Context(), []string{path}, nil, nil)
	if err != nil {
		b.Fatal(err)
	}
	return sources[0]
}

func readOpen(b *testing.B, source input.Source) io.Reader {
	r, err := source.Open()
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { r.Close() })
	return r
}

func readWhole(b *testing.B, path string) (input.Source, []byte) {
	text, err := os.ReadFile(path)
	fixture.Check(b, err)
	return readSource(b, path), text
}

func readAndPlay(b *testing.B, source input.Source, threads int) (plies, seconds float64) {
	var count atomic.Int64
	began := time.Now()
	_, err := feed.Run(b.Context(), []feed.Piece{{Source: source}}, feed.Options{Threads: threads}, func() feed.Worker {
		return feed.Worker{Game: func(_ int, g *pgn.Game) error {
			count.Add(int64(len(g.Moves)))
			return nil
		}}
	})
	if err != nil {
		b.Fatal(err)
	}
	return float64(count.Load()), time.Since(began).Seconds()
}

func readAndCut(b *testing.B, source input.Source) (seconds float64) {
	began := time.Now()
	cutter := input.Cutter{R: readOpen(b, source), Syntax: pgntext.Syntax(source.Format)}
	for chunk := new(input.Chunk); ; {
		if err := cutter.Next(chunk); errors.Is(err, io.EOF) {
			return time.Since(began).Seconds()
		} else if err != nil {
			b.Fatal(err)
		}
	}
}

// readWithCorentings returns its half-moves a second. It refuses a few sound
// games, and is credited with their moves all the same.
func readWithCorentings(b *testing.B, text []byte) float64 {
	plies, began := 0, time.Now()
	for scanner := chess.NewScanner(bytes.NewReader(text)); scanner.HasNext(); {
		if game, err := scanner.ParseNext(); err == nil {
			plies += len(game.Moves())
		}
	}
	seconds := time.Since(began).Seconds()
	source, err := feed.NewFinder(formats.Options{}, nil, nil).FromReader("head", bytes.NewReader(text))
	if err != nil {
		b.Fatal(err)
	}
	all, _ := readAndPlay(b, source, 1)
	if float64(plies) < 0.95*all {
		b.Fatalf("corentings/chess played only %d of %v half-moves", plies, all)
	}
	return all / seconds
}
