package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/dev/testenv"
)

// BenchmarkBuildDataset turns plain Lichess PGN into flipped, shuffled Arrow
// shards on one core and on two, syncs included. The Python peer gets the first
// 3,000 games.
func BenchmarkBuildDataset(b *testing.B) {
	games := fixture.Lichess(b)
	for _, layout := range []dataset.Layout{dataset.Dense, dataset.Packed} {
		b.Run(string(layout), func(b *testing.B) {
			for b.Loop() {
				rates := bestRates(
					func() float64 { return buildRate(b, games, encode.Spec12x8x8, layout, 1) },
					func() float64 { return buildRate(b, games, encode.Spec12x8x8, layout, 2) },
					func() float64 { return buildWithPython(b, games, layout) })
				one, two, peer := rates[0], rates[1], rates[2]
				b.ReportMetric(one, "rows/s")
				b.ReportMetric(peer, "python-rows/s")
				b.ReportMetric(one/peer, "x-python")
				b.ReportMetric(two/one, "x-on-two-cores")
			}
		})
	}
}

// BenchmarkBuildPublished builds each published model's spec on one core, beside packed rows.
func BenchmarkBuildPublished(b *testing.B) {
	games := fixture.Lichess(b)
	for _, spec := range slices.DeleteFunc(encode.Specs(), func(s encode.Spec) bool { return !s.Published() }) {
		b.Run(spec.String(), func(b *testing.B) {
			for b.Loop() {
				rates := bestRates(
					func() float64 { return buildRate(b, games, spec, dataset.Packed, 1) },
					func() float64 { return buildRate(b, games, encode.Spec12x8x8, dataset.Packed, 1) })
				b.ReportMetric(rates[0], "rows/s")
				b.ReportMetric(rates[0]/rates[1], "x-packed")
			}
		})
	}
}

// BenchmarkBuildSizes gives the bytes that a row takes in the shards, and in the
// shuffle's temporary files.
func BenchmarkBuildSizes(b *testing.B) {
	games, program := fixture.Lichess(b), currentProgram(b)
	b.Setenv("GOMAXPROCS", "1")
	for _, flag := range []string{"layout=dense", "layout=packed", "spec=leela", "spec=maia2", "spec=maia3", "spec=tokens"} {
		b.Run(flag, func(b *testing.B) {
			for b.Loop() {
				dir := filepath.Join(b.TempDir(), "shards")
				temporary := watchSize(filepath.Join(dir, ".chessmill-work", "shuffle"))
				runIn(b, filepath.Dir(dir), program, "build-dataset", games, fmt.Sprint("--flip=", flag != "spec=tokens"), "--"+flag, "--out", dir)
				var rows, size float64
				for _, shard := range fixture.Open(b, dir).Shards {
					if shard.Split != dataset.Games {
						rows, size = rows+float64(shard.Rows), size+float64(shard.Bytes)
					}
				}
				b.ReportMetric(size/rows, "B/row")
				b.ReportMetric(temporary()/rows, "temporary-B/row")
			}
		})
	}
}

// watchSize notes the most bytes that a folder holds, until peak is called.
func watchSize(dir string) (peak func() float64) {
	result := make(chan float64)
	go func() {
		var most int64
		for {
			select {
			case result <- float64(most):
				return
			case <-time.After(100 * time.Millisecond):
			}
			var size int64
			files, _ := filepath.Glob(filepath.Join(dir, "*", "*"))
			for _, file := range files {
				if info, err := os.Stat(file); err == nil {
					size += info.Size()
				}
			}
			most = max(most, size)
		}
	}()
	return func() float64 { return <-result }
}

func buildRate(b *testing.B, input string, spec encode.Spec, layout dataset.Layout, cores int) float64 {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	dir, opts := b.TempDir(), build.Defaults()
	defer os.RemoveAll(dir)
	opts.Spec, opts.Flip, opts.Layout, opts.Threads = spec, !spec.Published(), layout, cores
	began := time.Now()
	summary, err := build.Run(b.Context(), dir, []string{input}, opts)
	if err != nil {
		b.Fatal(err)
	}
	return buildRows(summary) / time.Since(began).Seconds()
}

func buildRows(s *build.Summary) float64 {
	return float64(s.Rows[dataset.Train] + s.Rows[dataset.Val] + s.Rows[dataset.Test])
}

func buildWithPython(b *testing.B, input string, layout dataset.Layout) float64 {
	return peerRate(b, testenv.Python(b, "chess", "pyarrow"), "peers/build_dataset.py", input,
		"--out", filepath.Join(b.TempDir(), "shards"), "--layout", string(layout), "--max-games", "3000")
}

// peerRate runs a script of the peers folder and returns the rate that it prints.
func peerRate(b *testing.B, python string, args ...string) float64 {
	cmd := exec.CommandContext(b.Context(), python, args...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	var result struct {
		PerSecond float64 `json:"per_second"`
	}
	if err == nil {
		err = json.Unmarshal(out, &result)
	}
	if err != nil {
		b.Fatalf("%s: %v", strings.Join(args, " "), err)
	}
	return result.PerSecond
}

// BenchmarkReadDataset reads what training needs from each layout, on one core.
func BenchmarkReadDataset(b *testing.B) {
	for _, layout := range []dataset.Layout{dataset.Dense, dataset.Packed, dataset.Sparse} {
		b.Run(string(layout), func(b *testing.B) {
			d, chunks := buildSmall(b, layout)
			var batch dataset.Batch
			for b.Loop() {
				for _, chunk := range chunks {
					if err := d.Read(chunk, dataset.Board|dataset.Value|dataset.Eval, &batch); err != nil {
						b.Fatal(err)
					}
				}
			}
			b.ReportMetric(float64(d.Rows[dataset.Train])*float64(b.N)/b.Elapsed().Seconds(), "rows/s")
		})
	}
}

func buildSmall(b *testing.B, layout dataset.Layout) (d *dataset.Dataset, chunks []dataset.Chunk) {
	dir, opts := b.TempDir(), build.Defaults()
	opts.Flip, opts.Layout, opts.Filters.MaxGames = true, layout, 15_000
	_, err := build.Run(b.Context(), dir, []string{fixture.Lichess(b)}, opts)
	if err == nil {
		d, err = dataset.Open(dir)
	}
	if err == nil {
		chunks, err = d.Chunks(dataset.Train)
	}
	if err != nil {
		b.Fatal(err)
	}
	return d, chunks
}
