package kernel

import (
	"math/rand/v2"
	"testing"
	"time"
)

// BenchmarkPeak times the three products of a layer of 5000 inputs and 500
// units on 1000 samples, in turn with a loop that multiplies in registers alone.
// Each counts with its best time.
func BenchmarkPeak(b *testing.B) {
	const samples, block, inputs, units = 1000, 200, 5024, 512
	random := rand.New(rand.NewPCG(1, 1))
	in, delta := randomMatrix(random, samples, inputs), randomMatrix(random, samples, units)
	weights, transposed := randomMatrix(random, inputs, units), randomMatrix(random, units, inputs)
	blocks := func(columns int, mul func(Product)) func() {
		c := NewMatrix[Row](samples, columns)
		return func() {
			for from := 0; from < samples; from += block {
				mul(Product{C: c, From: from, To: from + block, Done: func(int) {}})
			}
		}
	}
	squares := func(mul func(c *[Width]Row, p, q int)) func() {
		c := (*[Width]Row)(Aligned[Row](Width))
		return func() {
			for i := range in.Panels * delta.Panels {
				mul(c, i/delta.Panels, i%delta.Panels)
			}
		}
	}
	const work = samples * inputs * units
	for _, s := range All()[:len(All())-1] {
		peak := func() { s.peak(0, work) }
		compare(b, s.Name+"/forward", work, peak, blocks(units, func(p Product) { s.Mul(p, in, weights) }))
		compare(b, s.Name+"/backward", work, peak, blocks(inputs, func(p Product) { s.Mul(p, delta, transposed) }))
		compare(b, s.Name+"/gradient", work, peak, squares(func(c *[Width]Row, p, q int) { s.MulTransposed(c, in.Panel(p), delta.Panel(q)) }))
	}
	if s := Best().BF16; s != nil {
		peak := func() { s.peak(0, work/2) }
		inPairs, deltaPairs := paired(s, in), paired(s, delta)
		in, delta, weights, transposed := narrowed(s, in), narrowed(s, delta), paired(s, weights), paired(s, transposed)
		compare(b, "bf16/forward", work, peak, blocks(units, func(p Product) { s.Mul(p, in, weights) }))
		compare(b, "bf16/backward", work, peak, blocks(inputs, func(p Product) { s.Mul(p, delta, transposed) }))
		compare(b, "bf16/gradient", work, peak, squares(func(c *[Width]Row, p, q int) { s.MulTransposed(c, inPairs.Panel(p), deltaPairs.Panel(q)) }))
	}
}

func compare(b *testing.B, name string, multiplyAdds float64, peak, product func()) {
	b.Run(name, func(b *testing.B) {
		best := [2]float64{1e9, 1e9}
		for b.Loop() {
			for i, f := range []func(){peak, product} {
				start := time.Now()
				f()
				best[i] = min(best[i], time.Since(start).Seconds())
			}
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(2e-9*multiplyAdds/best[0], "peak-GFLOPS")
		b.ReportMetric(2e-9*multiplyAdds/best[1], "GFLOPS")
		b.ReportMetric(100*best[0]/best[1], "%-of-peak")
	})
}
