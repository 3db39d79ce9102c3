package diagram

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/image/draw"

	"github.com/chessmill/chessmill/board"
)

// A picture is a board in a file of its own, with a transparent margin at the
// left and bottom for its labels. These sizes are in pixels.
const (
	pictureSquare = 60
	margin        = 23
	pictureSize   = margin + 8*pictureSquare
	labelSize     = 22
	labelBaseline = 18 // below the label's top

	maxPieceImage = 4096
)

// A Picture is a position to be written as an image file.
type Picture struct {
	Position *board.Position
	// Images stand in for the drawn pieces, where they are not nil.
	Images [board.NoPiece]image.Image
}

// squareBounds returns the pixels of a square in a picture.
func squareBounds(s board.Square) image.Rectangle {
	return image.Rect(0, 0, pictureSquare, pictureSquare).Add(image.Pt(margin+pictureSquare*s.File(), pictureSquare*(7-s.Rank())))
}

func squareGray(s board.Square) color.Gray {
	return [2]color.Gray{{Y: 0x66}, {Y: 0xcc}}[(s.File()+s.Rank())%2]
}

// A label names a rank or a file. Its place is the left end of its baseline.
type label struct {
	text string
	at   image.Point
}

func labels() (all []label) {
	for i := range 8 {
		offset := margin + pictureSquare*i
		all = append(all,
			label{"87654321"[i : i+1], image.Pt(0, offset+labelBaseline)},
			label{"abcdefgh"[i : i+1], image.Pt(offset, 8*pictureSquare+labelBaseline)})
	}
	return all
}

// LoadImages reads those of {white,black}/{pawn,knight,bishop,rook,queen,king}.png
// that a folder holds, and returns their number.
func (p *Picture) LoadImages(dir string) (found int, err error) {
	roles := [...]string{"pawn", "knight", "bishop", "rook", "queen", "king"}
	for piece := range board.NoPiece {
		path := filepath.Join(dir, strings.ToLower(piece.Color().String()), roles[piece.Role()]+".png")
		data, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return found, err
		}
		p.Images[piece], err = decodePiece(data)
		if err != nil {
			return found, fmt.Errorf("%s: %w; replace it with a PNG of 60 × 60 pixels, or remove it", path, err)
		}
		found++
	}
	return found, nil
}

// decodePiece scales an image of another size to the square's.
func decodePiece(data []byte) (image.Image, error) {
	config, err := png.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	if max(config.Width, config.Height) > maxPieceImage {
		return nil, fmt.Errorf("%d × %d pixels is too large", config.Width, config.Height)
	}
	piece, err := png.Decode(bytes.NewReader(data))
	square := image.Rect(0, 0, pictureSquare, pictureSquare)
	if err != nil || piece.Bounds() == square {
		return piece, err
	}
	scaled := image.NewRGBA(square)
	draw.CatmullRom.Scale(scaled, square, piece, piece.Bounds(), draw.Src, nil)
	return scaled, nil
}

// WriteSVG writes the picture as SVG, with the layout of WritePNG.
func (p *Picture) WriteSVG(w io.Writer) error {
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[1]d" viewBox="0 0 %[1]d %[1]d">`+"\n", pictureSize)
	fmt.Fprintf(&svg, "<title>%s</title>\n", p.Position.FEN())
	for s := range board.NoSquare {
		at := squareBounds(s).Min
		box := fmt.Sprintf(`x="%d" y="%d" width="%[3]d" height="%[3]d"`, at.X, at.Y, pictureSquare)
		fmt.Fprintf(&svg, `<rect %s fill="%s"/>`, box, hex(squareGray(s)))
		switch piece := p.Position.PieceAt(s); {
		case piece == board.NoPiece:
		case p.Images[piece] == nil:
			place := fmt.Sprintf(`transform="translate(%d %d) scale(%g)"`, at.X, at.Y, float64(pictureSquare)/squareSize)
			writePiece(&svg, piece, place)
		default:
			var data bytes.Buffer
			if err := png.Encode(&data, p.Images[piece]); err != nil {
				return err
			}
			fmt.Fprintf(&svg, `<image %s href="data:image/png;base64,%s"/>`, box, base64.StdEncoding.EncodeToString(data.Bytes()))
		}
		svg.WriteByte('\n')
	}
	for _, l := range labels() {
		fmt.Fprintf(&svg, `<text x="%d" y="%d" font-family="sans-serif" font-size="%d" fill="#fff">%s</text>`+"\n", l.at.X, l.at.Y, labelSize, l.text)
	}
	_, err := io.WriteString(w, svg.String()+"</svg>\n")
	return err
}
