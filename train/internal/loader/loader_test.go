package loader

import (
	"errors"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/chessmill/chessmill/train/internal/backend"
)

// A sample's inputs are its own stream, chunk and number.
type sample [3]uint16

func readNumbers(p Piece, b *backend.Batch) error {
	for i := p.From; i < p.To; i++ {
		b.Inputs = append(b.Inputs, uint16(p.Stream), uint16(p.Chunk), uint16(i))
		b.EndSample(float32(i))
	}
	return nil
}

func collect(t *testing.T, config Config, from, to int64, size int) []sample {
	config.Read = readNumbers
	var samples []sample
	for batch, err := range New(config).Batches(t.Context(), from, to, size) {
		if want := min(size, int(to-from)-len(samples)); err != nil || batch.Len() != want {
			t.Fatalf("error %v, or a batch that does not have %d samples", err, want)
		}
		for i := range batch.Len() {
			samples = append(samples, sample(batch.Sample(i)))
			if batch.Targets[i] != float32(batch.Sample(i)[2]) {
				t.Fatalf("sample %v has the target %v", batch.Sample(i), batch.Targets[i])
			}
		}
	}
	return samples
}

func drawConfig(r *rapid.T) Config {
	streams := rapid.SliceOfN(rapid.Custom(func(r *rapid.T) Stream {
		return Stream{rapid.SliceOfN(rapid.IntRange(0, 30), 0, 8).Draw(r, "chunks"), float64(rapid.IntRange(0, 3).Draw(r, "repeat"))}
	}), 0, 3).Draw(r, "streams")
	return Config{
		Streams:        append(streams, Stream{[]int{1}, 1}),
		ChunksInMemory: rapid.IntRange(1, 10).Draw(r, "memory"), Seed: rapid.Uint64().Draw(r, "seed"), Threads: 3,
	}
}

func TestAPassHasEachSampleAsOftenAsItsStreamRepeats(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		config := drawConfig(r)
		length, pass := New(config).Len(), rapid.Int64Range(0, 5).Draw(r, "pass")
		seen := map[sample]int{}
		for _, s := range collect(t, config, pass*length, (pass+1)*length, 7) {
			seen[s]++
		}
		for s, stream := range config.Streams {
			for c, samples := range stream.Chunks {
				for i := range samples {
					if got := seen[sample{uint16(s), uint16(c), uint16(i)}]; got != int(stream.Repeat) {
						r.Fatalf("stream %d, chunk %d, sample %d came %d times", s, c, i, got)
					}
				}
			}
		}
	})
}

func TestTheSequenceIsTheSameFromAnyStartWithAnyThreadsAndBatchSize(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		config := drawConfig(r)
		end := 3 * New(config).Len()
		whole := collect(t, config, 0, end, 16)
		from := rapid.Int64Range(0, end-1).Draw(r, "from")
		config.Threads = 1
		if rest := collect(t, config, from, end, rapid.IntRange(1, 300).Draw(r, "size")); !slices.Equal(rest, whole[from:]) {
			r.Fatal("the sequences differ")
		}
	})
}

func TestEachPassAndSeedShufflesAfresh(t *testing.T) {
	const chunks, size, length = 40, 100, 40 * 100
	config := Config{Streams: []Stream{{slices.Repeat([]int{size}, chunks), 1}}, ChunksInMemory: 10, Seed: 1, Threads: 2}
	first, second := collect(t, config, 0, length, 50), collect(t, config, length, 2*length, 50)
	config.Seed = 2
	reseeded := collect(t, config, 0, length, 50)

	windowOf := func(samples []sample) (window [chunks]bool) {
		for _, s := range samples[:length/4] {
			window[s[1]] = true
		}
		return window
	}
	if windowOf(first) == windowOf(second) || windowOf(first) == windowOf(reseeded) {
		t.Error("the first window has the same chunks again")
	}
	// In a shuffle of ten chunks, a tenth of the neighbours share one.
	together := 0
	for i := 1; i < length; i++ {
		if first[i][1] == first[i-1][1] {
			together++
		}
	}
	if share := float64(together) / length; math.Abs(share-0.1) > 0.02 {
		t.Errorf("%.3f of the neighbours share a chunk", share)
	}
}

func TestASmallStreamIsSpreadEvenly(t *testing.T) {
	for _, repeat := range []float64{0.5, 1, 2.5} {
		config := Config{Streams: []Stream{{slices.Repeat([]int{100}, 200), 1}, {[]int{80}, repeat}}, ChunksInMemory: 10, Threads: 1}
		samples := collect(t, config, 0, New(config).Len(), 100)
		var quarters [4]float64
		for i, s := range samples {
			quarters[4*i/len(samples)] += float64(s[0])
		}
		for _, got := range quarters {
			if want := 20 * repeat; math.Abs(got-want) > 0.2*want {
				t.Errorf("repeated %v times, the quarters of the pass have %v of it", repeat, quarters)
			}
		}
	}
}

func TestAWindowStaysWithinItsChunks(t *testing.T) {
	p := newPlan([]Stream{{slices.Repeat([]int{100}, 1000), 1}, {[]int{100, 30}, 50}}, 8, 0, 1)
	for k := range p.windows {
		samples := 0
		for _, piece := range p.pieces(0, k) {
			samples += piece.To - piece.From
		}
		if samples > 8*100+len(p.streams) {
			t.Fatalf("window %d has %d samples", k, samples)
		}
	}
}

func TestAReadErrorEndsTheSequence(t *testing.T) {
	broken := errors.New("broken")
	l := New(Config{Streams: []Stream{{[]int{5, 5}, 1}}, ChunksInMemory: 1, Threads: 1, Read: func(Piece, *backend.Batch) error { return broken }})
	var got []error
	for _, err := range l.Batches(t.Context(), 0, 10, 2) {
		got = append(got, err)
	}
	if len(got) != 1 || !errors.Is(got[0], broken) {
		t.Errorf("got %v", got)
	}
}
