package diagram

import (
	"image/color"
	"math"

	"github.com/chessmill/chessmill/board"
)

// Pieces are drawn as polygons in a square of this size, y downwards.
const squareSize = 100

const strokeWidth = 3

// paints holds each side's colours.
var paints = [2]struct{ fill, stroke color.Gray }{
	board.White: {color.Gray{Y: 0xff}, color.Gray{Y: 0x22}},
	board.Black: {color.Gray{Y: 0x3a}, color.Gray{Y: 0x00}},
}

type point struct{ x, y float64 }

type polygon []point

// outlines holds each role's polygons, back to front.
var outlines = [board.NoRole][]polygon{
	board.Pawn: {turned(7, 46, 9, 60, 18, 78), turned(12, 44, 15, 51), disc(50, 33, 12), foot(23)},
	board.Knight: {
		{
			{31, 78}, {35, 66}, {47, 54}, {49, 45}, {39, 50}, {31, 58}, {24, 58}, {18, 52}, {20, 45}, {32, 28},
			{39, 23}, {39, 13}, {47, 21}, {58, 23}, {68, 32}, {74, 47}, {75, 62}, {73, 78},
		},
		disc(38, 34, 1.5), foot(27),
	},
	board.Bishop: {
		turned(8, 62, 10, 70, 17, 78), turned(0, 20, 9, 29, 15, 40, 16, 48, 11, 59),
		{{50, 46}, {59, 33}}, turned(14, 58, 16, 65), disc(50, 16, 5), foot(25),
	},
	board.Rook: {
		turned(14, 40, 18, 78), turned(5, 19, 5, 28, 13, 28, 13, 19, 23, 19, 23, 34, 15, 42), foot(27),
	},
	board.Queen: {
		turned(0, 20, 8, 50, 18, 23, 19, 53, 34, 31, 21, 68, 22, 78), turned(22, 67, 22, 72),
		disc(50, 17, 4.5), disc(32, 21, 4.5), disc(68, 21, 4.5), disc(16, 29, 4.5), disc(84, 29, 4.5), foot(27),
	},
	board.King: {
		turned(3.5, 9, 3.5, 16, 11, 16, 11, 23, 3.5, 23, 3.5, 36),
		turned(0, 44, 10, 37, 21, 36, 29, 42, 30, 52, 20, 68, 22, 78),
		turned(0, 31, 7, 36, 8, 45, 0, 66), turned(22, 67, 22, 72), foot(27),
	},
}

// turned makes a shape that is symmetric about its upright axis, from pairs of half-width and height.
func turned(profile ...float64) polygon {
	shape := make(polygon, len(profile))
	for i := 0; i < len(profile); i += 2 {
		shape[i/2] = point{squareSize/2 + profile[i], profile[i+1]}
		shape[len(shape)-1-i/2] = point{squareSize/2 - profile[i], profile[i+1]}
	}
	return shape
}

func foot(halfWidth float64) polygon { return turned(halfWidth-3, 78, halfWidth, 81, halfWidth, 88) }

func disc(x, y, radius float64) polygon {
	shape := make(polygon, 20)
	for i := range shape {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(len(shape)))
		shape[i] = point{x + radius*cos, y + radius*sin}
	}
	return shape
}
