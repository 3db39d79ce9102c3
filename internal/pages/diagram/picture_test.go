package diagram

import (
	"bytes"
	"encoding/xml"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func pixels(t *testing.T, p *Picture) *image.NRGBA {
	var file bytes.Buffer
	check(t, p.WritePNG(&file))
	decoded, err := png.Decode(&file)
	check(t, err)
	return decoded.(*image.NRGBA)
}

func TestPNGLayout(t *testing.T) {
	got := pixels(t, &Picture{Position: new(board.Start())})
	if got.Bounds() != image.Rect(0, 0, 503, 503) {
		t.Fatalf("bounds %v", got.Bounds())
	}
	gray := func(y uint8) color.NRGBA { return color.NRGBA{y, y, y, 0xff} }
	for at, want := range map[image.Point]color.NRGBA{
		{22, 0}: {}, {23, 0}: gray(0xcc), {82, 59}: gray(0xcc), {83, 0}: gray(0x66), {23, 479}: gray(0x66),
		{502, 479}: gray(0xcc), {502, 480}: {}, {53, 450}: gray(0xff), {53, 30}: gray(0x3a),
	} {
		if got.NRGBAAt(at.X, at.Y) != want {
			t.Errorf("pixel %v is %v, want %v", at, got.NRGBAAt(at.X, at.Y), want)
		}
	}

	ink := map[image.Point]int{} // by the top left corner of each label
	for y := range 503 {
		for x := range 503 {
			if c := got.NRGBAAt(x, y); x < 23 && c.A > 0 && y%60 >= 23 && y%60 < 46 {
				ink[image.Pt(0, y/60*60+23)]++
			} else if y >= 480 && c.A > 0 && x >= 23 && (x-23)%60 < 23 {
				ink[image.Pt((x-23)/60*60+23, 480)]++
			} else if (x < 23 || y >= 480) && c.A > 0 {
				t.Fatalf("pixel %d, %d of the margin is %v", x, y, c)
			}
		}
	}
	if len(ink) != 16 {
		t.Errorf("labels at %v", ink)
	}
}

func TestOwnImagesAreBlendedAndScaled(t *testing.T) {
	dir := t.TempDir()
	check(t, os.Mkdir(filepath.Join(dir, "black"), 0o777))
	for name, size := range map[string]int{"rook.png": 60, "bishop.png": 128} {
		halfRed := image.NewNRGBA(image.Rect(0, 0, size, size))
		draw.Draw(halfRed, halfRed.Bounds(), image.NewUniform(color.NRGBA{R: 0xff, A: 0x80}), image.Point{}, draw.Src)
		var file bytes.Buffer
		check(t, png.Encode(&file, halfRed))
		check(t, os.WriteFile(filepath.Join(dir, "black", name), file.Bytes(), 0o666))
	}
	p := &Picture{Position: new(board.Start())}
	if found, err := p.LoadImages(dir); found != 2 || err != nil {
		t.Fatalf("found %d images, %v", found, err)
	}
	for _, x := range []int{23, 202} { // a8 and c8
		if c := pixels(t, p).NRGBAAt(x, 59); c.R < 0xe4 || c.R > 0xe6 || c.G < 0x65 || c.G > 0x66 || c.A != 0xff {
			t.Errorf("pixel %d, 59 is %v, want red over light gray", x, c)
		}
	}

	var file bytes.Buffer
	check(t, p.WriteSVG(&file))
	var svg struct {
		Squares []struct{} `xml:"rect"`
		Drawn   []struct{} `xml:"g"`
		Images  []struct{} `xml:"image"`
	}
	check(t, xml.Unmarshal(file.Bytes(), &svg))
	if len(svg.Squares) != 64 || len(svg.Drawn) != 28 || len(svg.Images) != 4 {
		t.Errorf("%d squares, %d drawn pieces and %d images", len(svg.Squares), len(svg.Drawn), len(svg.Images))
	}

	check(t, os.WriteFile(filepath.Join(dir, "black", "king.png"), []byte("text"), 0o666))
	if _, err := p.LoadImages(dir); err == nil || !strings.Contains(err.Error(), "king.png") {
		t.Errorf("got %v", err)
	}
}
