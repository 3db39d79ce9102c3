package bench

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/pgn"
)

// A buildCost is what one build on one core took.
type buildCost struct{ rowsPerSecond, megabytes float64 }

func costOfBuild(b *testing.B, program string, args ...string) buildCost {
	dir := b.TempDir()
	defer os.RemoveAll(dir)
	cmd := exec.CommandContext(b.Context(), program, append([]string{"build-dataset", "--layout", "packed", "--threads", "1", "--memory", "64MiB"}, args...)...)
	cmd.Dir = dir
	peak, err := peakMemory(cmd)
	fixture.Check(b, err)
	state := cmd.ProcessState
	rows := fixture.Open(b, filepath.Join(dir, "shards")).Rows
	return buildCost{
		float64(rows[dataset.Train]+rows[dataset.Val]+rows[dataset.Test]) / cpuSeconds(state),
		peak / 1e6,
	}
}

// reportScaling compares a build with one of a tenth of its input.
func reportScaling(b *testing.B, whole, tenth buildCost) {
	b.ReportMetric(tenth.rowsPerSecond/whole.rowsPerSecond, "x-time/row-of-a-tenth")
	b.ReportMetric(whole.megabytes, "MB")
	b.ReportMetric(tenth.megabytes, "MB-of-a-tenth")
}

// asHuggingFaceTable has a column for each tag, and one for the movetext.
const asHuggingFaceTable = `import re, sys, pyarrow as pa, pyarrow.parquet as pq
parts = open(sys.argv[1], encoding="utf-8").read().strip().split("\n\n")
rows = [dict(re.findall(r'\[(\w+) "(.*)"\]', tags), movetext=moves) for tags, moves in zip(parts[::2], parts[1::2])]
table = pa.table({name: [row.get(name) for row in rows] for name in dict.fromkeys(name for row in rows for name in row)})
pq.write_table(table, sys.argv[2])
pq.write_table(table.slice(0, len(rows) // 10), sys.argv[3])`

// BenchmarkParquetGames builds the same games from Parquet and from PGN, by CPU time.
func BenchmarkParquetGames(b *testing.B) {
	games, program, dir := fixture.Lichess(b), currentProgram(b), b.TempDir()
	table, tenth := filepath.Join(dir, "games.parquet"), filepath.Join(dir, "tenth.parquet")
	runIn(b, dir, testenv.Python(b, "pyarrow"), "-c", asHuggingFaceTable, games, table, tenth)
	for b.Loop() {
		var whole buildCost
		rates := bestRates(
			func() float64 { whole = costOfBuild(b, program, table); return whole.rowsPerSecond },
			func() float64 { return costOfBuild(b, program, games).rowsPerSecond })
		b.ReportMetric(rates[0], "rows/cpu-s")
		b.ReportMetric(rates[0]/rates[1], "x-pgn")
		reportScaling(b, whole, costOfBuild(b, program, tenth))
	}
}

// BenchmarkLichessEvaluations builds shards of a file in the form of
// lichess_db_eval.jsonl, beside a Python loop that only reads it.
func BenchmarkLichessEvaluations(b *testing.B) {
	const positions = 1_000_000
	games, program := fixture.Lichess(b), currentProgram(b)
	file, tenth := writeEvaluations(b, games, positions), writeEvaluations(b, games, positions/10)
	for b.Loop() {
		var whole buildCost
		rates := bestRates(
			func() float64 { whole = costOfBuild(b, program, file); return whole.rowsPerSecond },
			func() float64 {
				return peerRate(b, testenv.Python(b, "chess"), "peers/lichess_evals.py", file, "20000")
			})
		b.ReportMetric(rates[0], "rows/cpu-s")
		b.ReportMetric(rates[0]/rates[1], "x-python")
		reportScaling(b, whole, costOfBuild(b, program, tenth))
	}
}

// writeEvaluations gives real positions three searches of one, two and three
// lines, each the game's next ten moves. The scores are made up.
func writeEvaluations(b *testing.B, games string, positions int) string {
	path := filepath.Join(b.TempDir(), "evals.jsonl")
	file, err := os.Create(path)
	fixture.Check(b, err)
	defer file.Close()
	out := bufio.NewWriter(file)
	for g, err := range pgn.File(games) {
		if err != nil || positions <= 0 {
			continue
		}
		for i, position := range g.Positions() {
			if i < 10 || i+10 > len(g.Moves) {
				continue
			}
			var line []string
			for _, move := range g.Moves[i : i+10] {
				line = append(line, move.UCI(false))
			}
			pv := fmt.Sprintf(`{"cp":%d,"line":"%s"}`, i%90, strings.Join(line, " "))
			fmt.Fprintf(out, `{"fen":"%s","evals":[{"pvs":[%[2]s],"knodes":900,"depth":30},{"pvs":[%[2]s,%[2]s],"knodes":800,"depth":34},`+
				`{"pvs":[%[2]s,%[2]s,%[2]s],"knodes":700,"depth":22}]}`+"\n", position.AppendEPD(nil), pv)
			positions--
		}
	}
	fixture.Check(b, out.Flush())
	return path
}
