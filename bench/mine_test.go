package bench

import (
	"os"
	"strconv"
	"testing"

	"github.com/chessmill/chessmill/engine/mine"
	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/dev/testenv"
)

// mineJob mines the first Lichess games with Stockfish by the default rules.
func mineJob(b *testing.B, games int, nodes int64) mine.Options {
	o := mine.Options{
		Inputs: []string{fixture.Lichess(b)}, WorkDir: b.TempDir(),
		Rules:   mine.DefaultRules(),
		Engines: mine.Engines{Program: testenv.Program(b, "stockfish"), Limits: uci.Limits{Nodes: nodes}},
	}
	o.Filters.MaxGames = games
	return o
}

func mineAll(b *testing.B, o mine.Options) mine.Summary {
	summary, err := mine.Mine(b.Context(), o)
	if err != nil {
		b.Fatal(err)
	}
	return summary
}

// BenchmarkMineWorkers searches the same positions at 5,000 nodes with one
// engine and with two. "busy" is the share of the time in which an engine has a
// search to do; "on-cpu" is stricter, the share in which it is really running.
func BenchmarkMineWorkers(b *testing.B) {
	o := mineJob(b, 60, 5000)
	for b.Loop() {
		var seconds [3]float64
		for workers := 1; workers <= 2; workers++ {
			o.Engines.Workers, o.Rules.StartMove = workers, 1000
			startUp := mineAll(b, o).Engine.CPUSeconds // no position is that late
			o.Rules = mine.DefaultRules()
			use := mineAll(b, o).Engine
			seconds[workers] = use.Seconds
			b.ReportMetric(float64(use.Searches)/use.Seconds, "positions/s-"+strconv.Itoa(workers))
			b.ReportMetric(100*use.BusyShare, "%busy-"+strconv.Itoa(workers))
			b.ReportMetric(100*(use.CPUSeconds-startUp)/use.Seconds/float64(workers), "%on-cpu-"+strconv.Itoa(workers))
		}
		b.ReportMetric(seconds[1]/seconds[2], "x-one-worker")
	}
}

// BenchmarkMineScreen mines the same games in full and with the screen of
// configs/screen.toml, and compares finds and the engines' processor time. Finds
// are rare, so a firm share needs more games: set CHESSMILL_GAMES.
func BenchmarkMineScreen(b *testing.B) {
	games, err := strconv.Atoi(os.Getenv("CHESSMILL_GAMES"))
	if err != nil {
		games = 30
	}
	for b.Loop() {
		o := mineJob(b, games, 50000)
		full := mineAll(b, o)
		o.Screen = mine.Screen{Nodes: 3000, Margin: 250}
		screened := mineAll(b, o) // finds nothing that the full search does not
		found := float64(screened.Kept) / float64(full.Kept)
		b.ReportMetric(float64(full.Engine.Searches), "positions")
		b.ReportMetric(float64(full.Kept), "finds")
		b.ReportMetric(100*found, "%found")
		b.ReportMetric(full.Engine.CPUSeconds, "cpu-s-full")
		b.ReportMetric(screened.Engine.CPUSeconds, "cpu-s-screened")
		b.ReportMetric(found*full.Engine.CPUSeconds/screened.Engine.CPUSeconds, "x-finds/cpu-s")
	}
}
