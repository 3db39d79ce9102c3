// Package diagram draws chess boards.
package diagram

import (
	"fmt"
	"image/color"
	"math"
	"strings"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
)

// Board is what a diagram shows.
type Board struct {
	Bottom board.Color // the side from which it is seen
	Pieces encode.Planes
	Arrows []Arrow
}

// Arrow marks a move. A faint one is for a move of lesser note.
type Arrow struct {
	From, To board.Square
	Faint    bool
}

// Of returns the diagram of a position, with an arrow for each move that is not
// NoMove. All but the first are faint.
func Of(p *board.Position, moves ...board.Move) Board {
	b := Board{Pieces: encode.PlanesOf(p, false)}
	for i, m := range moves {
		if m != board.NoMove {
			b.Arrows = append(b.Arrows, Arrow{m.From(), m.UCITarget(p.Chess960()), i > 0})
		}
	}
	return b
}

// SharedSVG returns the shapes that InlineSVG refers to. A page needs them once.
func SharedSVG() string {
	var svg strings.Builder
	svg.WriteString(`<defs><g id="squares"><path d="M0 0h800v800H0z" fill="#ecdab9"/><path fill="#b08d6a" d="`)
	for s := range board.NoSquare {
		if at := (Board{}).corner(s); (s.File()+s.Rank())%2 == 0 {
			fmt.Fprintf(&svg, "M%g %gh100v100h-100z", at.x, at.y)
		}
	}
	svg.WriteString(`"/></g>`)
	writeCoordinates(&svg, board.White)
	writeCoordinates(&svg, board.Black)
	for piece := range board.NoPiece {
		writePiece(&svg, piece, fmt.Sprintf(`id="piece%d"`, piece))
	}
	return svg.String() + `</defs>`
}

// writeCoordinates labels the files and ranks, in the corners of the squares at the edge.
func writeCoordinates(svg *strings.Builder, bottom board.Color) {
	fmt.Fprintf(svg, `<g id="coordinates%s" font-family="sans-serif" font-size="24" font-weight="600" fill="#4a3520">`, bottom)
	for i := range 8 {
		s := board.SquareAt(i, i)
		at, name := Board{Bottom: bottom}.corner(s), s.String()
		fmt.Fprintf(svg, `<text x="%g" y="794">%c</text><text x="3" y="%g">%c</text>`, at.x+82, name[0], at.y+23, name[1])
	}
	svg.WriteString(`</g>`)
}

// writePiece writes a piece's shapes as a group with the given attributes.
func writePiece(svg *strings.Builder, piece board.Piece, attributes string) {
	paint := paints[piece.Color()]
	fmt.Fprintf(svg, `<g %s fill="%s" stroke="%s" stroke-width="%d" stroke-linejoin="round">`, attributes, hex(paint.fill), hex(paint.stroke), strokeWidth)
	for _, shape := range outlines[piece.Role()] {
		svg.WriteString(`<polygon points="`)
		for _, at := range shape {
			fmt.Fprintf(svg, "%.4g,%.4g ", at.x, at.y)
		}
		svg.WriteString(`"/>`)
	}
	svg.WriteString(`</g>`)
}

func hex(c color.Gray) string { return fmt.Sprintf("#%02x%02[1]x%02[1]x", c.Y) }

// InlineSVG returns an svg element for a page that holds SharedSVG.
func (b Board) InlineSVG() string {
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg viewBox="0 0 800 800" role="img" aria-label="chess board"><use href="#squares"/><use href="#coordinates%s"/>`, b.Bottom)
	for piece, plane := range b.Pieces {
		for squares := board.Bitboard(plane); squares != 0; squares &= squares - 1 {
			at := b.corner(squares.First())
			fmt.Fprintf(&svg, `<use href="#piece%d" x="%g" y="%g"/>`, piece, at.x, at.y)
		}
	}
	for _, arrow := range b.Arrows {
		from, to := b.corner(arrow.From), b.corner(arrow.To)
		length, fill := math.Hypot(to.x-from.x, to.y-from.y), "#15781bc0"
		if arrow.Faint {
			fill = "#2f5fb380"
		}
		fmt.Fprintf(&svg, `<path fill="%s" transform="translate(%g %g) rotate(%.1f)" d="M0-9H%.0fv-19l48 28l-48 28v-19H0z"/>`,
			fill, from.x+squareSize/2, from.y+squareSize/2, math.Atan2(to.y-from.y, to.x-from.x)*180/math.Pi, length-48)
	}
	return svg.String() + `</svg>`
}

func (b Board) corner(s board.Square) point {
	if b.Bottom == board.Black {
		s = board.NoSquare - 1 - s
	}
	return point{float64(squareSize * s.File()), float64(squareSize * (7 - s.Rank()))}
}
