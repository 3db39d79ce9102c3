package feed

import (
	"bytes"
	"errors"

	"github.com/chessmill/chessmill/internal/formats"
)

// unknownBinary stands for a file that no format has claimed and that is no text.
// Tried as PGN it would give faults that mean nothing, or a game by chance.
var unknownBinary = formats.Format{
	Name: "unknown binary",
	Open: func(s formats.Stream, _ formats.Options) (formats.Reader, error) {
		return nil, s.Explain(errors.New("this is a binary file in no format that chessmill knows, " +
			"or its first bytes are damaged; --input-format says how to read a file"))
	},
}

// isBinary looks for control characters, which are a tenth of random bytes.
func isBinary(text []byte) bool {
	controls := bytes.Count(text, []byte("\uffff")) // numbers may begin like UTF-16, and −1 reads so
	for _, b := range text {
		if b < '\t' || b > '\r' && b < ' ' {
			controls++
		}
	}
	return controls > 1+len(text)/32
}
