package bench

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/dev/testenv"
)

// BenchmarkPythonLoad reads a million Lichess rows with the Python package.
func BenchmarkPythonLoad(b *testing.B) {
	const script = `import chessmill, sys, time
chessmill.load(sys.argv[1], limit=1)  # pyarrow imports some modules on first use
start = time.perf_counter()
rows = len(chessmill.load(sys.argv[1], limit=1_000_000)["board"])
middle = time.perf_counter()
streamed = sum(len(batch["board"]) for batch in chessmill.batches(sys.argv[1]))
print(rows / (middle - start), streamed / (time.perf_counter() - middle))`
	python, chessmill := pythonWithPackage(b, "pyarrow"), currentProgram(b)
	games := fixture.Lichess(b)
	for _, layout := range []string{"dense", "packed"} {
		b.Run(layout, func(b *testing.B) {
			shards, out := filepath.Join(b.TempDir(), "shards"), filepath.Join(b.TempDir(), "out")
			linesRun(b, out, chessmill, "build-dataset", games, "--flip", "--layout", layout, "--max-games", "20000", "--out", shards)
			for b.Loop() {
				linesRun(b, out, python, "-c", script, shards)
			}
			var load, batches float64
			if _, err := fmt.Fscan(bytes.NewReader(pythonRead(b, out)), &load, &batches); err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(load, "load-rows/s")
			b.ReportMetric(batches, "batches-rows/s")
		})
	}
}

// BenchmarkPythonShuffle gives the rows that ShuffledRows delivers in a second on one
// core, which Python and the program share.
func BenchmarkPythonShuffle(b *testing.B) {
	const script = `import chessmill, os, sys, time
from chessmill.torch import ShuffledRows
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
data = chessmill.build(sys.argv[1], sys.argv[2], force=True, flip=True, max_games=20_000, layout=sys.argv[3])
def rate(*extra, packed=False):
    rows = ShuffledRows(data, batch_size=4096, columns=["board", "value", "move", *extra], packed=packed)
    def once():
        start = time.perf_counter()
        return sum(len(batch["move"]) for batch in rows) / (time.perf_counter() - start)
    return max(once(), once())
print(rate(), rate("legal"), rate("fen"), rate(packed=True), rate("legal", packed=True))`
	python, games := pythonWithPackage(b, "pyarrow", "torch"), fixture.Lichess(b)
	b.Setenv("CHESSMILL", currentProgram(b))
	for _, layout := range []string{"dense", "packed"} {
		b.Run(layout, func(b *testing.B) {
			out := filepath.Join(b.TempDir(), "out")
			for b.Loop() {
				linesRun(b, out, python, "-c", script, games, filepath.Join(b.TempDir(), "shards"), layout)
			}
			rates := bytes.NewReader(pythonRead(b, out))
			for _, name := range []string{"plain", "legal", "fen", "packed", "packed-legal"} {
				var rate float64
				if _, err := fmt.Fscan(rates, &rate); err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(rate, name+"-rows/s")
			}
		})
	}
}

// BenchmarkPythonEncode encodes Lichess positions from Python: 200,000 FENs in one
// call, and then python-chess boards one at a time, with a history of 8.
func BenchmarkPythonEncode(b *testing.B) {
	const script = `import chess, chessmill, statistics, sys, time
data = chessmill.build(sys.argv[1], sys.argv[2], force=True, fen=True, max_games=4000)
fens = data.load(columns=["fen"], limit=200_000)["fen"].tolist()
def seconds(positions, **encoding):
    start = time.perf_counter()
    chessmill.encode(positions, flip=True, **encoding)
    return time.perf_counter() - start
seconds(fens[0])  # starts the program
batch, singles = seconds(fens), []
for game in data.games().to_pylist()[:30]:
    board = chess.Board(game["start_fen"])
    for move in game["moves"].split():
        board.push_uci(move)
        singles.append(seconds(board, history=8))
print(len(fens) / batch, 1e6 * statistics.median(singles))`
	python, dir := pythonWithPackage(b, "pyarrow", "chess"), b.TempDir()
	b.Setenv("CHESSMILL", currentProgram(b))
	games, out := fixture.Lichess(b), filepath.Join(dir, "out")
	for b.Loop() {
		linesRun(b, out, python, "-c", script, games, filepath.Join(dir, "shards"))
	}
	var batch, single float64
	if _, err := fmt.Fscan(bytes.NewReader(pythonRead(b, out)), &batch, &single); err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(batch, "FENs/s")
	b.ReportMetric(single, "µs/board")
}

// BenchmarkClusterBuild builds a dataset on one machine, and again through a
// local Ray, whose start is timed too. CHESSMILL_COPIES sets the size of the
// job: so many copies of the Lichess games, each with other players.
func BenchmarkClusterBuild(b *testing.B) {
	copies, err := strconv.Atoi(os.Getenv("CHESSMILL_COPIES"))
	if err != nil {
		copies = 4
	}
	_, text := readWhole(b, fixture.Lichess(b))
	games := b.TempDir()
	for i := range copies {
		renamed := bytes.ReplaceAll(text, []byte(`[White "`), fmt.Appendf(nil, `[White "%d `, i))
		if err := os.WriteFile(filepath.Join(games, fmt.Sprintf("%03d.pgn", i)), renamed, 0o644); err != nil {
			b.Fatal(err)
		}
	}
	clusterRace(b, currentProgram(b), "build-dataset", games, "--flip", "--layout", "packed")
}

// BenchmarkClusterLabel does the same for Stockfish labelling 1,500 games.
// CHESSMILL_NODES sets the size of the job.
func BenchmarkClusterLabel(b *testing.B) {
	nodes := os.Getenv("CHESSMILL_NODES")
	if nodes == "" {
		nodes = "100"
	}
	chessmill, shards := currentProgram(b), filepath.Join(b.TempDir(), "shards")
	games := fixture.Lichess(b)
	linesRun(b, filepath.Join(b.TempDir(), "out"), chessmill, "build-dataset", games, "--max-games", "1500", "--buckets", "18", "--out", shards)
	clusterRace(b, chessmill, "label", shards, "--engine", testenv.Program(b, "stockfish"), "--nodes", nodes)
}

// clusterRace runs a command both ways. Their manifests, which hold the shards' checksums, must be equal.
func clusterRace(b *testing.B, chessmill string, args ...string) {
	python, dir := pythonWithPackage(b, "ray", "tqdm"), b.TempDir()
	b.Setenv("CHESSMILL", chessmill)
	run := func(program ...string) (seconds float64, manifest []byte) {
		shards := filepath.Join(dir, "shards")
		defer os.RemoveAll(shards)
		seconds = linesRun(b, filepath.Join(dir, "out"), slices.Concat(program, args, []string{"--out", shards})...)
		return seconds, pythonRead(b, filepath.Join(shards, "manifest.json"))
	}
	for b.Loop() {
		alone, want := run(chessmill)
		ray, got := run(python, "-m", "chessmill", "cluster")
		if !bytes.Equal(got, want) {
			b.Fatalf("the manifests differ:\n%s\n%s", got, want)
		}
		b.ReportMetric(alone, "alone-s")
		b.ReportMetric(ray, "ray-s")
		b.ReportMetric(100*(ray/alone-1), "overhead-%")
	}
}

// pythonWithPackage returns a Python that imports chessmill from this checkout.
func pythonWithPackage(b *testing.B, modules ...string) string {
	b.Setenv("PYTHONPATH", testenv.Root("python", "src"))
	return testenv.Python(b, modules...)
}

func pythonRead(b *testing.B, path string) []byte {
	data, err := os.ReadFile(path)
	if err != nil {
		b.Fatal(err)
	}
	return data
}
