package native

import (
	"slices"

	"github.com/chessmill/chessmill/internal/kernel"
	"github.com/chessmill/chessmill/model/features"
	"github.com/chessmill/chessmill/train/internal/backend"
)

// partViews bounds a part. A larger one has longer lists for each input, but its
// deltas outgrow the first-level cache.
const partViews = 512

// mostPieces is the longest view that the order tells from a longer one.
const mostPieces = 35

// A viewOrder sorts a batch's views by king bucket, then side, then number of
// pieces. So views with the same output weights lie together, and the CPU
// foresees their lengths. View 2i is sample i's mover's, and 2i+1 the other side's.
type viewOrder struct {
	views   []int32 // in sorted order
	places  []int32 // of each view in that order
	outputs []uint8 // each sample's output bucket
	longest int     // the most inputs of a view
	parts   []part
	ends    []int32 // of the views with each key
}

// A part is a range of the sorted views, in one king bucket.
type part struct {
	from, to, kingBucket int
	runs                 []run
	views                kernel.Views
}

// A run is a range of the sorted views that share a row of the output's weights.
type run struct{ from, to, outRow int }

const keysInSide = mostPieces + 1

func (o *viewOrder) sort(b *backend.Batch, set *features.Perspective) {
	var outputs [keysInSide]uint8
	for pieces := range outputs {
		outputs[pieces] = uint8(set.BucketOf(pieces))
	}
	kings := set.Kings.Count()
	o.views, o.places, o.outputs = resized(o.views, 2*b.Len()), resized(o.places, 2*b.Len()), resized(o.outputs, b.Len())
	o.ends = resized(o.ends, kings*2*keysInSide)

	// A counting sort, in which places holds the keys at first.
	clear(o.ends)
	o.longest = 0
	for i := range b.Len() {
		for side := range 2 {
			inputs, king := b.View(i, side), 0
			if kings > 1 && len(inputs) > 0 {
				king = int(inputs[0] / features.PieceSquares)
			}
			pieces := min(len(inputs), mostPieces)
			key := (2*king+side)*keysInSide + pieces
			o.places[2*i+side], o.outputs[i] = int32(key), outputs[pieces]
			o.ends[key]++
			o.longest = max(o.longest, len(inputs))
		}
	}
	var start int32
	for key, count := range o.ends {
		o.ends[key], start = start, start+count
	}
	for view, key := range o.places {
		o.places[view], o.views[o.ends[key]] = o.ends[key], int32(view)
		o.ends[key]++
	}

	o.parts = o.parts[:0]
	from := 0
	for king := range kings {
		ends := o.ends[king*2*keysInSide:][:2*keysInSide]
		o.addParts(king, from, ends, &outputs)
		from = int(ends[len(ends)-1])
	}
}

// addParts cuts a king bucket's views into equal parts, and those into runs.
func (o *viewOrder) addParts(king, first int, ends []int32, outputs *[keysInSide]uint8) {
	views, key := int(ends[len(ends)-1])-first, 0
	parts := ceilDiv(views, partViews)
	for i := range parts {
		o.parts = resized(o.parts, len(o.parts)+1) // an earlier batch's part has memory to reuse
		p := &o.parts[len(o.parts)-1]
		from, to := share(views, i, parts)
		p.from, p.to, p.kingBucket, p.runs = first+from, first+to, king, p.runs[:0]
		for next := p.from; next < p.to; {
			for int(ends[key]) <= next {
				key++
			}
			r := run{next, min(int(ends[key]), p.to), 2*int(outputs[key%keysInSide]) + key/keysInSide}
			if last := len(p.runs) - 1; last >= 0 && p.runs[last].outRow == r.outRow {
				p.runs[last].to = r.to
			} else {
				p.runs = append(p.runs, r)
			}
			next = r.to
		}
	}
}

// resized returns s with n elements, and keeps what its memory holds.
func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
