package feed

import (
	"bytes"
	"errors"

	"github.com/chessmill/chessmill/internal/formats"
)

// unknownBinary is the format of a file that is not text and that no other format
// recognises. Opening it fails at once: read as PGN, it would give meaningless faults,
// or a game by chance.
var unknownBinary = formats.Format{
	Name: "unknown binary",
	Open: func(s formats.Stream, _ formats.Options) (formats.Reader, error) {
		return nil, s.Explain(errors.New("this is a binary file in no format that chessmill knows, " +
			"or its first bytes are damaged; --input-format says how to read a file"))
	},
}

// isBinary reports whether text has too many control characters to be text. About a
// tenth of random bytes are such characters.
func isBinary(text []byte) bool {
	controls := bytes.Count(text, []byte("\uffff")) // binary data can begin like UTF-16, and −1 then decodes to U+FFFF
	for _, b := range text {
		if b < '\t' || b > '\r' && b < ' ' {
			controls++
		}
	}
	return controls > 1+len(text)/32
}
