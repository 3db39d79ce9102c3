package bench

import (
	"path/filepath"
	"testing"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/engine/match"
)

// BenchmarkSelfplay plays into a packed dataset with one worker, and with the
// network of BenchmarkSearch. With -cpuprofile, the share of the search is that
// of (*Engine).Search in package search; at 5,000 nodes it should be 90% or more.
func BenchmarkSelfplay(b *testing.B) {
	for _, c := range []struct {
		name   string
		games  int
		limits match.Limits
	}{
		{"depth=1", 2000, match.Limits{Depth: 1}},
		{"depth=2", 1000, match.Limits{Depth: 2}},
		{"soft=5000", 10, match.Limits{SoftNodes: 5000}},
	} {
		b.Run(c.name, func(b *testing.B) {
			var player match.Player
			player.Engine.BuiltIn.Evaluation = searchNetwork(b)
			o := match.Options{Games: c.games, Limits: c.limits, Openings: match.Variety{RandomPlies: []int{8}, Margin: 300}, Rows: build.Defaults()}
			o.Rows.Layout, o.Rows.Threads = dataset.Packed, 1
			positions := 0
			for b.Loop() {
				o.Dataset = filepath.Join(b.TempDir(), "shards")
				summary, err := match.Selfplay(b.Context(), player, o)
				if err != nil {
					b.Fatal(err)
				}
				positions += summary.Positions
			}
			b.ReportMetric(float64(positions)/b.Elapsed().Seconds(), "positions/s")
		})
	}
}
