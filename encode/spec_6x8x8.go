package encode

var spec6x8x8 = definition{
	name:       "6x8x8",
	about:      "The six planes hold pawns, knights, bishops, rooks, queens and kings: 1 for White and -1 for Black.",
	shape:      []int{6, 8, 8},
	size:       6 * 64,
	moves:      uciMoves,
	firstBlack: Negative,

	toSigns: func(positive, negative []uint64, boards []Planes) {
		for i := range boards {
			copy(positive[6*i:], boards[i][:6])
			copy(negative[6*i:], boards[i][6:])
		}
	},
	fromSigns: func(boards []Planes, positive, negative []uint64) bool {
		for i := range boards {
			copy(boards[i][:6], positive[6*i:])
			copy(boards[i][6:], negative[6*i:])
		}
		return true
	},
}

var spec384 = spec6x8x8.flat("384")
