package encode

var spec12x8x8 = definition{
	name:        "12x8x8",
	about:       "Planes 0 to 5 hold White's pawns, knights, bishops, rooks, queens and king, and 6 to 11 Black's.",
	shape:       []int{12, 8, 8},
	size:        12 * 64,
	moves:       uciMoves,
	isBitboards: true,
	firstBlack:  6 * 64,

	toSigns: func(positive, negative []uint64, boards []Planes) {
		clear(negative)
		for i := range boards {
			copy(positive[12*i:], boards[i][:])
		}
	},
	fromSigns: func(boards []Planes, positive, negative []uint64) bool {
		for i := range boards {
			boards[i] = Planes(positive[12*i:])
		}
		var stray uint64
		for _, word := range negative {
			stray |= word
		}
		return stray == 0
	},
}

var spec768 = spec12x8x8.flat("768")
