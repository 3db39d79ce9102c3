package kernel

// ViewInputs is the number of inputs of one king bucket.
const ViewInputs = 768

// Views are lists of inputs that all lie in one king bucket, prepared for
// Accumulate and AddByInput. They keep their memory from one Reset to the next.
type Views struct {
	firstInput, tableRows int
	// View i has offsets[starts[i]:starts[i+1]], laid out as in a Sparse.
	offsets, starts []uint32
	// counts has the number of views with each input of the bucket. Its size is
	// a power of two, so that a mask stands in for the bounds check.
	counts [1024]uint32

	// The same by input, as addLists takes them.
	byInput, lists []uint32
	byLength       []uint32 // scratch for Transpose
}

// Reset empties v, for views of a king bucket in a table of this many inputs.
func (v *Views) Reset(bucket, tableRows int) {
	require(bucket >= 0 && (bucket+1)*ViewInputs <= tableRows)
	v.firstInput, v.tableRows = bucket*ViewInputs, tableRows
	v.offsets, v.starts, v.lists = v.offsets[:0], append(v.starts[:0], 0), v.lists[:0]
	clear(v.counts[:])
}

// Len returns the number of views.
func (v *Views) Len() int { return len(v.starts) - 1 }

// Add appends a view, which names no input twice.
func (v *Views) Add(inputs []uint16) {
	start := len(v.offsets)
	v.offsets = append(v.offsets, make([]uint32, padded(len(inputs)))...)
	offsets, first := v.offsets[start:], uint32(v.firstInput)
	for i, input := range inputs {
		require(uint32(input)-first < ViewInputs)
		offsets[i] = uint32(input) * rowBytes
		v.counts[(uint32(input)-first)%uint32(len(v.counts))]++
	}
	for i := len(inputs); i < len(offsets); i++ {
		offsets[i] = uint32(v.tableRows) * rowBytes
	}
	v.starts = append(v.starts, uint32(len(v.offsets)))
}

func padded[N int | uint32](n N) N { return (n + listUnit - 1) &^ (listUnit - 1) }

// Transpose lists the views that have each input, which AddByInput needs. The
// lists go from short to long, so that the CPU foresees where each one ends.
func (v *Views) Transpose() {
	counts := v.counts[:ViewInputs]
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
	var next [len(v.counts)]uint32
	v.byInput, v.lists = resize(v.byInput, len(v.offsets)+ViewInputs*listUnit), v.lists[:0]
	end, zeros := uint32(0), uint32(v.Len())*rowBytes
	for _, input := range sorted[unused:] {
		next[input], end = end, end+padded(counts[input])
		*(*[listUnit]uint32)(v.byInput[end-listUnit:]) = [...]uint32{zeros, zeros, zeros, zeros}
		v.lists = append(v.lists, (uint32(v.firstInput)+uint32(input))*rowBytes, end)
	}
	next[ViewInputs] = end
	for i := range v.Len() {
		placeView(v.byInput, &next, v.offsets[v.starts[i]:v.starts[i+1]], uint32(v.firstInput), uint32(i)*rowBytes)
	}
}

//go:noinline
func placeView(byInput []uint32, next *[1024]uint32, offsets []uint32, first, view uint32) {
	for _, offset := range offsets {
		place := &next[min(offset/rowBytes-first, ViewInputs)]
		byInput[*place] = view
		*place++
	}
}
