package kernel

import "math"

func init() {
	portable.fixed = &fixed{
		largest:           portableLargest,
		pack:              portablePack,
		accumulate:        portableAccumulateFixed(false),
		accumulateSquared: portableAccumulateFixed(true),
		propagate:         portablePropagateFixed(false),
		propagateSquared:  portablePropagateFixed(true),
		addLists:          portableAddFixedLists,
	}
}

func portableLargest(largest *Row, rows []Row) {
	for i := range rows {
		for j, x := range &rows[i] {
			largest[j] = max(largest[j], x, -x)
		}
	}
}

func nearest(x float32) int32 { return int32(math.RoundToEven(float64(x))) }

func portablePack(dst []FixedRow, low, high []Row, one float32) {
	for i := range dst {
		for j := range Width {
			dst[i][j] = nearest(low[i][j]*one)&0xffff | nearest(high[i][j]*one)<<16
		}
	}
}

func portableAccumulateFixed(squared bool) func([]FixedRow, []float32, []FixedRow, []uint32, []uint32, *FixedRow, *[2]Row, []FixedRow, int) {
	return func(out []FixedRow, dots []float32, table []FixedRow, offsets, starts []uint32, bias *FixedRow, w *[2]Row, _ []FixedRow, one int) {
		for i := range out {
			var sums [2][Width]int16
			add := func(row *FixedRow) {
				for j, lane := range row {
					sums[0][j] += int16(lane)
					sums[1][j] += int16(lane >> 16)
				}
			}
			add(bias)
			for _, offset := range offsets[starts[i]:starts[i+1]] {
				add(&table[offset/rowBytes])
			}
			out[i] = FixedRow{}
			var dot float32
			for half := range sums {
				for j, sum := range &sums[half] {
					sum = min(max(sum, 0), int16(one))
					out[i][j] |= int32(sum) << (16 * half)
					x := float32(sum)
					if squared {
						x *= x
					}
					dot += x * w[half][j]
				}
			}
			dots[i] += dot
		}
	}
}

func portablePropagateFixed(squared bool) func([]FixedRow, []FixedRow, []float32, *[2]Row, *[2]Row, *[2]Row, float32) {
	return func(delta, out []FixedRow, factors []float32, w, wSum, deltaSum *[2]Row, one float32) {
		clear(delta)
		for i, factor := range factors {
			for half := range 2 {
				for j, lane := range &out[i] {
					x, d := float32(int16(lane>>(16*half))), factor
					if squared {
						d *= x
					}
					wSum[half][j] += d * x
					if 0 < x && x < one {
						deltaSum[half][j] += d * w[half][j]
						delta[i][j] += nearest(d*w[half][j]) << (16 * half)
					}
				}
			}
		}
	}
}

func portableAddFixedLists(low, high []Row, table []FixedRow, offsets, lists []uint32, units *[2]Row) {
	for start := uint32(0); len(lists) > 0; start, lists = lists[1], lists[2:] {
		var lows, highs FixedRow
		for _, offset := range offsets[start:lists[1]] {
			for j, lane := range &table[offset/rowBytes] {
				lows[j] += int32(int16(lane))
				highs[j] += (lane + 1<<15) >> 16
			}
		}
		for j := range Width {
			low[lists[0]/rowBytes][j] += float32(lows[j]) * units[0][j]
			high[lists[0]/rowBytes][j] += float32(highs[j]) * units[1][j]
		}
	}
}
