package train

import (
	"testing"
	"time"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/model/features"
	"github.com/chessmill/chessmill/train/internal/rows"
)

// BenchmarkLoader gives what a row costs on one thread beyond decoding its chunk.
func BenchmarkLoader(b *testing.B) {
	config := DefaultConfig()
	config.Datasets, config.Threads, config.EvalScale = []string{fixture.Dataset(b, fixture.Games(b, 0, 2900))}, 1, 0.004
	config.ChunksInMemory = 1000 // the whole split, which is about a default window
	data, err := openDatasets(b.Context(), &config, "", nil)
	fixture.Check(b, err)
	samples, err := data.indexSamples(b.Context(), &config, model.Heads{model.Value})
	fixture.Check(b, err)
	input := encode.Input{Encoding: data.encoding}
	set, err := features.New("", input)
	fixture.Check(b, err)
	loader := samples.newLoader(input, set)

	var decoding, loading time.Duration
	var batch dataset.Batch
	var done int64
	for b.Loop() {
		began := time.Now()
		for _, c := range samples.streams[0].chunks {
			fixture.Check(b, c.from.Read(c.Chunk, rows.InputColumns(input)|rows.LabelColumns, &batch))
		}
		decoding, began = decoding+time.Since(began), time.Now()
		for _, err := range loader.Batches(b.Context(), done, done+loader.Len(), config.BatchSize) {
			fixture.Check(b, err)
		}
		loading, done = loading+time.Since(began), done+loader.Len()
	}
	b.ReportMetric(float64(decoding)/float64(done), "decoding-ns/row")
	b.ReportMetric(float64(loading-decoding)/float64(done), "further-ns/row")
}
