package kernel

import "runtime"

// ViewInputs is the number of inputs of one king bucket.
const ViewInputs = 768

// Views are lists of inputs that all lie in one king bucket, prepared for
// Accumulate and AddByInput. They keep their memory from one Set to the next.
type Views struct {
	firstInput, tableRows int
	// View i has offsets[starts[i]:starts[i+1]], laid out as in a Sparse.
	offsets, starts []uint32
	// counts has the number of views with each input of the bucket.
	counts [ViewInputs]uint32

	// The same by input, as addLists takes them.
	byInput, lists []uint32
	byLength       []uint32 // scratch for Transpose
}

// Set makes v these views of a king bucket, in a table of this many inputs. No
// view may name an input twice.
func (v *Views) Set(views [][]uint16, bucket, tableRows int) {
	require(bucket >= 0 && (bucket+1)*ViewInputs <= tableRows)
	v.firstInput, v.tableRows, v.lists = bucket*ViewInputs, tableRows, v.lists[:0]
	clear(v.counts[:])

	// The views lie all over a batch. This short loop touches them, so that the
	// CPU can overlap the cache misses.
	v.starts = resize(v.starts, len(views)+1)
	var touched uint16
	for i, inputs := range views {
		v.starts[i+1] = v.starts[i] + uint32(padded(len(inputs)))
		if len(inputs) > 0 {
			touched += inputs[0] + inputs[len(inputs)-1]
		}
	}
	runtime.KeepAlive(touched)

	v.offsets = resize(v.offsets, int(v.starts[len(views)]))
	zeros := uint32(tableRows) * rowBytes
	for i, inputs := range views {
		offsets := v.offsets[v.starts[i]:v.starts[i+1]]
		if len(offsets) > 0 {
			fillUnit(offsets[len(offsets)-listUnit:], zeros)
			setView(offsets, &v.counts, inputs, uint32(v.firstInput))
		}
	}
}

func fillUnit(offsets []uint32, offset uint32) {
	offsets[3], offsets[2], offsets[1], offsets[0] = offset, offset, offset, offset
}

// setView and placeView are the loops over every input. Inlined, they run out of registers.
//
//go:noinline
func setView(offsets []uint32, counts *[ViewInputs]uint32, inputs []uint16, first uint32) {
	offsets = offsets[:len(inputs)]
	for i, input := range inputs {
		offsets[i] = uint32(input) * rowBytes
		counts[uint32(input)-first]++ // its bounds check keeps the kernels within the table
	}
}

// Len returns the number of views.
func (v *Views) Len() int { return len(v.starts) - 1 }

func padded[N int | uint32](n N) N { return (n + listUnit - 1) &^ (listUnit - 1) }

// Transpose lists the views that have each input, which AddByInput needs. The
// lists go from short to long, so that the CPU foresees where each one ends.
func (v *Views) Transpose() {
	counts := v.counts[:]
	// A counting sort of the inputs by the length of their lists.
	v.byLength = resize(v.byLength, padded(v.Len())/listUnit+2)
	clear(v.byLength)
	for _, count := range counts {
		v.byLength[padded(count)/listUnit+1]++
	}
	unused := v.byLength[1]
	for i := 1; i < len(v.byLength); i++ {
		v.byLength[i] += v.byLength[i-1]
	}
	var sorted [ViewInputs]uint16
	for input, count := range counts {
		place := &v.byLength[padded(count)/listUnit]
		sorted[*place] = uint16(input)
		*place++
	}

	// The views' padding is placed too, after the lists, as that is quicker than to skip it.
	var next [ViewInputs + 1]uint32
	v.byInput, v.lists = resize(v.byInput, len(v.offsets)+ViewInputs*listUnit), v.lists[:0]
	clear(v.byInput[:len(v.offsets)]) // brings it into the cache in order, ahead of the scattered stores
	end, zeros := uint32(0), uint32(v.Len())*rowBytes
	for _, input := range sorted[unused:] {
		next[input], end = end, end+padded(counts[input])
		fillUnit(v.byInput[end-listUnit:], zeros)
		v.lists = append(v.lists, (uint32(v.firstInput)+uint32(input))*rowBytes, end)
	}
	next[ViewInputs] = end
	for i := range v.Len() {
		placeView(v.byInput, &next, v.offsets[v.starts[i]:v.starts[i+1]], uint32(v.firstInput), uint32(i)*rowBytes)
	}
}

//go:noinline
func placeView(byInput []uint32, next *[ViewInputs + 1]uint32, offsets []uint32, first, view uint32) {
	// Four loads come before their stores, so as not to wait for each other. Only
	// the padding names an input twice, and it may share a place.
	slot := func(offset uint32) *uint32 { return &next[min(offset/rowBytes-first, ViewInputs)] }
	for ; len(offsets) >= listUnit; offsets = offsets[listUnit:] {
		a, b, c, d := slot(offsets[0]), slot(offsets[1]), slot(offsets[2]), slot(offsets[3])
		i, j, k, l := *a, *b, *c, *d
		*a, *b, *c, *d = i+1, j+1, k+1, l+1
		byInput[i], byInput[j], byInput[k], byInput[l] = view, view, view, view
	}
}
