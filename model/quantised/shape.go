package quantised

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/model/features"
)

// A Shape is all that an engine must know of a file and the file does not say.
type Shape struct {
	Hidden        int    `json:"hidden"`
	Activation    string `json:"activation"` // screlu or crelu
	QA            int    `json:"qa"`
	QB            int    `json:"qb"`
	Scale         int    `json:"scale"`
	OutputBuckets int    `json:"output_buckets"`
	Mirrored      bool   `json:"mirrored"`
	KingBuckets   []int  `json:"king_buckets"`
}

// ExampleShape is the least that ParseShape takes.
const ExampleShape = `{"hidden": 256, "activation": "screlu"}`

// Shape returns the constants that go with n's file.
func (n *Net) Shape() Shape {
	activation := "crelu"
	if n.Squared {
		activation = "screlu"
	}
	return Shape{
		Hidden: n.Hidden, Activation: activation, QA: n.QA, QB: n.QB, Scale: n.Scale,
		OutputBuckets: n.Features.Buckets(), Mirrored: n.Features.Kings.Mirrored(), KingBuckets: n.Features.Kings,
	}
}

// needlessPoint matches the end of 400.0, as trainers keep their scale.
var needlessPoint = regexp.MustCompile(`\.0+([\s,\]}])`)

// ParseShape reads a Shape's JSON. What it leaves out is as most engines have
// it. A key that is not known is refused, as it may change how the file is read.
func ParseShape(text []byte) (Shape, error) {
	s := Shape{QA: DefaultQA, QB: DefaultQB, Scale: DefaultScale, OutputBuckets: 1}
	if len(bytes.TrimSpace(text)) == 0 {
		return s, fmt.Errorf("it is empty, but a shape is like %s", ExampleShape)
	}
	text = needlessPoint.ReplaceAll(text, []byte("$1"))
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&s); err != nil {
		return s, fmt.Errorf("%w; a shape is like %s, and may have qa, qb, scale, output_buckets, mirrored and king_buckets", err, ExampleShape)
	}
	if len(bytes.Trim(text[decoder.InputOffset():], " \t\r\n\x00\x1a")) > 0 {
		return s, errors.New("there is more after the shape's closing brace")
	}
	_, err := s.empty()
	return s, err
}

// empty returns a network of this shape that has no weights yet.
func (s Shape) empty() (*Net, error) {
	n := &Net{Hidden: s.Hidden, QA: s.QA, QB: s.QB, Scale: s.Scale}
	switch strings.ToLower(strings.TrimSpace(s.Activation)) {
	case "screlu":
		n.Squared = true
	case "crelu", "clipped_relu":
	default:
		return nil, fmt.Errorf(`"activation" is %q, but must be "screlu" or "crelu"`, s.Activation)
	}
	if most := MaxFileSize / (2 * features.PieceSquares); s.Hidden < 1 || s.Hidden > most {
		return nil, fmt.Errorf(`"hidden" is %d, but must be from 1 to %d`, s.Hidden, most)
	}
	kings, err := s.kings()
	if err != nil {
		return nil, err
	}
	input := encode.Input{Encoding: encode.Encoding{Flip: true}}
	n.Features, err = features.NewPerspective(features.PerspectiveName(kings, s.OutputBuckets), input)
	return n, cmp.Or(err, n.CheckConstants())
}

func (s Shape) kings() (features.Kings, error) {
	kings := features.Kings(s.KingBuckets)
	switch err := kings.Validate(); {
	case err != nil:
		return nil, err
	case s.Mirrored == kings.Mirrored():
		return kings, nil
	case !s.Mirrored:
		return nil, errors.New(`a table of 32 king buckets needs "mirrored": true`)
	case len(kings) == 0:
		return features.ParseKings("mirror")
	}
	// Many engines that mirror spell out both halves of the board.
	var half features.Kings
	for square, bucket := range kings {
		if bucket != kings[square^7] {
			return nil, errors.New(`with "mirrored": true, give the 32 king buckets of files a to d, or 64 that are symmetric`)
		}
		if square%8 < 4 {
			half = append(half, bucket)
		}
	}
	return half, nil
}

// dimensions are what decides a file's size.
type dimensions struct{ hidden, kings, outputs int64 }

func (n *Net) dimensions() dimensions {
	return dimensions{int64(n.Hidden), int64(n.Features.Kings.Count()), int64(n.Features.Buckets())}
}

func (d dimensions) String() string {
	return fmt.Sprintf("hidden %d, king buckets %d, output buckets %d", d.hidden, d.kings, d.outputs)
}

// size returns the bytes before the padding.
func (d dimensions) size() int64 {
	return 2 * (d.hidden*(features.PieceSquares*d.kings+1+2*d.outputs) + d.outputs)
}

func (d dimensions) padded() int64 { return (d.size() + alignment - 1) / alignment * alignment }

func (d dimensions) fits(size int64) bool { return size == d.size() || size == d.padded() }

// alternatives returns the likeliest dimensions of a file that does not have d.
// Of the many that fit by chance, it keeps those that are near d or usual.
func (d dimensions) alternatives(size int64) []string {
	var found []dimensions
	for kings := int64(1); kings <= features.MaxKingBuckets; kings++ {
		for outputs := int64(1); outputs <= features.MaxOutputBuckets; outputs++ {
			other := dimensions{(size/2 - outputs) / (features.PieceSquares*kings + 1 + 2*outputs), kings, outputs}
			usual := other.hidden%16 == 0 && outputs&(outputs-1) == 0
			if other.hidden > 0 && other.fits(size) && (usual || d.differences(other) == 1) {
				found = append(found, other)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b dimensions) int { return d.differences(a) - d.differences(b) })
	var names []string
	for _, other := range found[:min(len(found), 3)] {
		names = append(names, other.String())
	}
	return names
}

func (d dimensions) differences(other dimensions) (count int) {
	for _, differs := range []bool{d.hidden != other.hidden, d.kings != other.kings, d.outputs != other.outputs} {
		if differs {
			count++
		}
	}
	return count
}
