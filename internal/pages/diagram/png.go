package diagram

import (
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io"
	"math"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
	"golang.org/x/image/vector"

	"github.com/chessmill/chessmill/board"
)

// WritePNG writes the picture as an RGBA image of 503 × 503 pixels.
func (p *Picture) WritePNG(w io.Writer) error {
	canvas := image.NewRGBA(image.Rect(0, 0, pictureSize, pictureSize))
	for s := range board.NoSquare {
		bounds := squareBounds(s)
		draw.Draw(canvas, bounds, image.NewUniform(squareGray(s)), image.Point{}, draw.Src)
		switch piece := p.Position.PieceAt(s); {
		case piece == board.NoPiece:
		case p.Images[piece] == nil:
			drawPiece(canvas, bounds, piece)
		default:
			draw.Draw(canvas, bounds, p.Images[piece], image.Point{}, draw.Over)
		}
	}
	if err := drawLabels(canvas); err != nil {
		return err
	}
	return png.Encode(w, canvas)
}

func drawPiece(canvas *image.RGBA, bounds image.Rectangle, piece board.Piece) {
	paint := paints[piece.Color()]
	for _, shape := range outlines[piece.Role()] {
		fill(canvas, bounds, paint.fill, shape)
		fill(canvas, bounds, paint.stroke, stroke(shape)...)
	}
}

// stroke returns a band along each edge and a disc at each corner. All run
// clockwise, so that they add up where they overlap instead of cancelling.
func stroke(shape polygon) (parts []polygon) {
	const radius = strokeWidth / 2.0
	for i, from := range shape {
		parts = append(parts, disc(from.x, from.y, radius))
		to := shape[(i+1)%len(shape)]
		if length := math.Hypot(to.x-from.x, to.y-from.y); length > 0 {
			dx, dy := (to.y-from.y)/length*radius, (from.x-to.x)/length*radius
			parts = append(parts, polygon{{from.x + dx, from.y + dy}, {to.x + dx, to.y + dy}, {to.x - dx, to.y - dy}, {from.x - dx, from.y - dy}})
		}
	}
	return parts
}

func fill(canvas *image.RGBA, bounds image.Rectangle, paint color.Color, shapes ...polygon) {
	const scale = float64(pictureSquare) / squareSize
	mask := vector.NewRasterizer(pictureSquare, pictureSquare)
	for _, shape := range shapes {
		pen := mask.MoveTo
		for _, at := range shape {
			pen(float32(at.x*scale), float32(at.y*scale))
			pen = mask.LineTo
		}
		mask.ClosePath()
	}
	mask.Draw(canvas, bounds, image.NewUniform(paint), image.Point{})
}

func drawLabels(canvas *image.RGBA) error {
	typeface, err := opentype.Parse(goregular.TTF)
	if err != nil {
		return err
	}
	face, err := opentype.NewFace(typeface, &opentype.FaceOptions{Size: labelSize, DPI: 72})
	if err != nil {
		return err
	}
	defer face.Close()
	for _, l := range labels() {
		(&font.Drawer{Dst: canvas, Src: image.White, Face: face, Dot: fixed.P(l.at.X, l.at.Y)}).DrawString(l.text)
	}
	return nil
}
