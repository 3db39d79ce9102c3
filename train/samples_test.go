package train

import (
	"testing"
	"time"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/train/internal/rows"
	"github.com/chessmill/chessmill/train/internal/survey"
)

// BenchmarkLoader gives what a row costs on one thread beyond decoding its chunk.
func BenchmarkLoader(b *testing.B) {
	config := DefaultConfig()
	config.Datasets, config.Threads, config.EvalScale = []string{fixture.Dataset(b, fixture.Games(b, 0, 2900))}, 1, 0.004
	config.ChunksInMemory = 1000 // the whole split, which is about a default window
	data, err := openDatasets(b.Context(), &config, "", nil)
	fixture.Check(b, err)
	net, err := config.startingNetwork("", data)
	fixture.Check(b, err)
	data.survey, err = survey.Take(b.Context(), data.datasets, survey.Options{Threads: 1})
	fixture.Check(b, err)
	samples, err := data.indexSamples(b.Context(), &config, net)
	fixture.Check(b, err)
	loader := samples.newLoader()

	var decoding, loading time.Duration
	var batch dataset.Batch
	var done int64
	for b.Loop() {
		began := time.Now()
		for _, c := range samples.streams[0].chunks {
			fixture.Check(b, c.from.Read(c.Chunk, samples.feeder.Columns()|rows.LabelColumns, &batch))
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
